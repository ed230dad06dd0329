"""Mends the labels that a reader got wrong, where the chart's text shows which name was meant."""

from collections.abc import Sequence
from dataclasses import replace

from rapidfuzz.distance import Indel

from simplot.hints.evidence import Evidence
from simplot.hints.matching import GUESSED, MONTHS, WEEKDAYS, key, outline, paired, words
from simplot.names import Names
from simplot.parsing.problems import Problems, quote
from simplot.table import Table

_ALIKE = 0.7  # the least likeness of a name and its misreading


def respelt(table: Table, names: Names, evidence: Evidence) -> Table:
    if not any(names):
        return table
    labels = [*table.columns[1:], *(str(row[0]) for row in table.rows)]
    problems, series = Problems(), len(table.columns) - 1
    spellings = _last_series(names.columns, labels[:series], evidence)
    spellings |= _spellings(names.rows + names.columns, labels, evidence)
    if not spellings:
        return table
    for place, name in spellings.items():
        problems.add(GUESSED, f"{quote(name)} for {quote(labels[place])}")
    rows = [
        [spellings.get(n, label), *cells] for n, (label, *cells) in enumerate(table.rows, series)
    ]
    columns = [table.columns[0], *(spellings.get(n, labels[n]) for n in range(series))]
    warnings = [*problems.warnings(), *table.warnings]
    return replace(table, columns=columns, rows=rows, verified=False, warnings=warnings)


def _spellings(names: Sequence[str], labels: list[str], evidence: Evidence) -> dict[int, str]:
    """A label that is not printed is a misreading, and so is one made of two names."""
    printed, keys = set(map(outline, evidence.texts)), set(map(key, names))
    pairs = paired(names, labels).labels
    left = {place: key(labels[place]) for place in set(range(len(labels))) - {*pairs.values()}}
    candidates = []
    for name in (name for index, name in enumerate(names) if index not in pairs):
        for place, label in left.items():
            is_misread = outline(name) in printed and outline(labels[place]) not in printed
            likeness = Indel.normalized_similarity(key(name), label)
            runs_on = label.startswith(key(name)) and label.removeprefix(key(name)) in keys
            # An axis need not print every year, so other digits are another label.
            is_its = is_misread and likeness >= _ALIKE and _numbers(name) == _numbers(labels[place])
            if is_its or (runs_on and not _numbers(name)):
                candidates.append((likeness, place, name))
    spellings: dict[int, str] = {}
    for _, place, name in sorted(candidates, reverse=True):
        if name not in spellings.values():
            spellings.setdefault(place, name)
    return spellings


def _last_series(names: Sequence[str], own: list[str], evidence: Evidence) -> dict[int, str]:
    """If all but one of the series have their names, that has the last, if it is printed."""
    pairs = paired(names, own).labels
    if not (pairs and len(names) == len(own) == len(pairs) + 1):
        return {}
    (name,) = (name for index, name in enumerate(names) if index not in pairs)
    (place,) = set(range(len(own))) - {*pairs.values()}
    is_printed = key(name) in map(key, evidence.texts) and not _numbers(name)
    return {place: name} if is_printed and name not in evidence.own.rows else {}


def _numbers(text: str) -> list[str]:
    """With the times, such as months, that an axis skips too."""
    return [word for word in words(text) if not word.isalpha() or word in (*MONTHS, *WEEKDAYS)]
