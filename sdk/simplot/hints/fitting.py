"""Gives a table the caller's rows and series, in the caller's order."""

from collections.abc import Sequence
from dataclasses import replace

from simplot.hints.matching import Pairs, paired, words
from simplot.names import Names
from simplot.parsing.layout import is_placeholder
from simplot.parsing.numbers import parse_number
from simplot.parsing.problems import Problems, quote
from simplot.table import Cell, Table

_ANY_SERIES = ("value", "values", "y", "data", "amount")  # names that suit whatever is drawn
_LONGEST_NAME = 6  # words; where a series is called more, the chart's title stands in for a name
_SHORTEST_WORD = 4  # letters; shorter ones, like "of" and "the", say nothing of a subject


def fitted(table: Table, names: Names) -> Table:
    """A name that the table lacks gets no value."""
    if not any(names):
        return table
    if table.kind != "scatter":
        table = max(table, table.transposed(), key=lambda option: _found(option, names))
    problems, labels, series = Problems(), _labels(table), table.columns[1:]
    rows = _places(names.rows, labels, paired(names.rows, labels), problems)
    columns = _places(names.columns, series, _series(table, names.columns), problems)
    if table.kind == "scatter" and not names.rows:  # the other series' points
        rows = [r for r in rows if any(_cell(table, r, column) is not None for column in columns)]
    body = [[_cell(table, row, column) for column in columns] for row in rows]
    firsts = _first_cells(table, names.rows) or [
        table.rows[row][0] for row in rows if row is not None
    ]
    new_rows = {old: new for new, old in enumerate(rows)}
    new_columns = {-1: 0} | {old: new for new, old in enumerate(columns, 1)}
    marks = [
        mark._replace(row=new_rows[mark.row], column=new_columns[mark.column - 1])
        for mark in table.marks
        if mark.row in new_rows and mark.column - 1 in new_columns
    ]
    return replace(
        table,
        columns=[table.columns[0], *(names.columns or series)],
        rows=[[first, *values] for first, values in zip(firsts, body, strict=True)],
        verified=table.verified and not problems.warnings(),
        warnings=[*problems.warnings(), *table.warnings],
        marks=sorted(marks),
    )


def _labels(table: Table) -> list[str]:
    return [str(row[0]) for row in table.rows]


def _found(table: Table, names: Names) -> int:
    sides = paired(names.rows, _labels(table)), paired(names.columns, table.columns[1:])
    return sum(len(side.labels) for side in sides)


def _cell(table: Table, row: int | None, series: int | None) -> Cell:
    return None if row is None or series is None else table.rows[row][series + 1]


def _first_cells(table: Table, labels: Sequence[str]) -> list[Cell]:
    numbers = [parse_number(label) if table.kind == "scatter" else None for label in labels]
    return [n.value if n else label for n, label in zip(numbers, labels, strict=True)]


def _places(
    names: Sequence[str], labels: list[str], pairs: Pairs, problems: Problems
) -> list[int | None]:
    """The label of each name, or all the labels if there are no names."""
    for index in pairs.guessed:
        guess = f"{quote(names[index])} for {quote(labels[pairs.labels[index]])}"
        problems.add("Names were taken for others on the chart", guess)
    if missing := [name for index, name in enumerate(names) if index not in pairs.labels]:
        problems.add("Names that were not found on the chart have no values", *map(quote, missing))
        taken = set(pairs.labels.values())
        if others := [label for place, label in enumerate(labels) if place not in taken]:
            problems.add("The chart also has", *map(quote, others))
    return [pairs.labels.get(i) for i in range(len(names))] or list(range(len(labels)))


def _series(table: Table, names: Sequence[str]) -> Pairs:
    """The caller may name series that the chart does not, if it names them all."""
    own = table.columns[1:]
    pairs = paired(names, own)
    if pairs.labels or len(names) != len(own):
        return pairs
    if len(own) == 1:
        return Pairs({0: 0}, []) if _suits_only_series(names[0], table) else pairs
    places = list(range(len(own)))
    return Pairs(dict(enumerate(places)), places) if all(map(is_placeholder, own)) else pairs


def _suits_only_series(name: str, table: Table) -> bool:
    own = table.columns[1]
    is_unnamed = (
        is_placeholder(own) or own == "y" or own == table.title or len(words(own)) > _LONGEST_NAME
    )
    subject = set(words(f"{own} {table.title or ''} {table.unit or ''}"))
    telling = [word for word in words(name) if len(word) >= _SHORTEST_WORD] or words(name)
    is_about_it = 2 * sum(word in subject for word in telling) > len(telling)
    return is_unnamed or is_about_it or name.lower() in _ANY_SERIES
