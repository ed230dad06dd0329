"""Turns the decoder's text into a rectangular table of numbers."""

from collections import Counter

from simplot.errors import ExtractionError
from simplot.parsing.layout import arrange
from simplot.parsing.markup import split_lines
from simplot.parsing.numbers import decimal_mark, is_ambiguous, is_missing, parse_number
from simplot.parsing.problems import Problems, quote
from simplot.table import Cell, Table


def parse_table(raw: str) -> Table:
    """Whatever is repaired or left out is named in the table's warnings."""
    problems = Problems()
    title, columns, lines = arrange(split_lines(raw), problems)
    rows: list[list[Cell]] = [[line[0]] for line in lines]
    units: dict[str, list[str]] = {}  # each unit's columns
    for index, column in enumerate(columns[1:], 1):
        cells = [line[index] for line in lines]
        mark = decimal_mark(cells) or "."
        for row, cell in zip(rows, cells, strict=True):
            number = parse_number(cell, mark)
            row.append(number.value if number else None)
            if not number and not is_missing(cell):
                problems.add("Cells that are not numbers were left empty", quote(cell))
            if number and number.unit:
                units.setdefault(number.unit, []).append(column)
            if mark == "," and is_ambiguous(cell):
                problems.add("Numbers were read with a decimal comma, like others", quote(cell))
    values = sum(value is not None for row in rows for value in row[1:])
    if not values:
        raise ExtractionError(f"the model found no table of numbers; it wrote {quote(raw)}")
    _note_duplicates("Columns share a name", columns[1:], problems)
    _note_duplicates("Rows share a label", [line[0] for line in lines], problems)
    unit = _shared_unit(units, values, problems)
    return Table(columns, rows, title, unit, warnings=problems.warnings(), raw=raw)


def _shared_unit(units: dict[str, list[str]], values: int, problems: Problems) -> str | None:
    """A chart often prints its unit beside some values only, but never on one series only."""
    if not units:
        return None
    (unit, columns), *others = units.items()
    if not others and len(columns) == values:
        return unit
    places = (f"{unit} in {quote(name)}" for unit, names in units.items() for name in names)
    problems.add("Values do not share one unit, and were not converted", *places)
    return None


def _note_duplicates(kind: str, names: list[str], problems: Problems) -> None:
    for name, count in Counter(names).items():
        if count > 1:
            problems.add(kind, quote(name))
