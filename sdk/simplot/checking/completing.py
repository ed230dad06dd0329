"""Fills the gaps in a measured table from the model's."""

from dataclasses import replace
from itertools import product

from simplot.checking.alignment import MOSTLY_AGREES, Alignment
from simplot.checking.labels import is_printed
from simplot.checking.measured import measured_table
from simplot.geometry.reading import Datum, Doubt, Survey
from simplot.parsing.numbers import parse_number
from simplot.parsing.problems import Problems, quote
from simplot.table import Cell, Table

_SCALE_UNSURE = {Doubt.TICKS, Doubt.SECOND_AXIS, Doubt.PANELS, Doubt.DISAGREES}
_MARKS_MISSED = {Doubt.STRAY_INK, Doubt.STRAY_VALUE, Doubt.UNMARKED, Doubt.HIDDEN, Doubt.FLOATING}
_CREDIBLE = 0.3  # agreement; a model that is wrong about what was measured is no better elsewhere
_PRINTED_REACH = 3  # errors of measuring, from a mark to a value that OCR saw on the chart too


def completed(alignment: Alignment, survey: Survey) -> Table:
    reading, written, problems = survey.reading, alignment.table, Problems()
    assert reading
    table = measured_table(reading)
    missed = bool(_MARKS_MISSED & set(reading.doubts)) and alignment.agreement > _CREDIBLE
    rows, columns = _places(table, alignment, survey) if missed else alignment[1:3]
    for ours, theirs in alignment.columns.items():
        if not reading.series[theirs].named:
            table.columns[theirs + 1] = written.columns[ours + 1]
    for ours, theirs in alignment.rows.items():
        if not (reading.rows[theirs].string and reading.rows[theirs].is_legible):
            table.rows[theirs][0] = written.rows[ours][0]
    for (row, place), (column, series) in product(rows.items(), columns.items()):
        value, cells = written.rows[row][column + 1], table.rows[place]
        is_measured = row in alignment.rows and column in alignment.columns
        datum = reading.series[series].data[place] if is_measured else None
        if not isinstance(value, int | float):
            continue
        if datum and _is_its_label(value, datum, survey):
            cells[series + 1] = value
        elif not datum and value and missed:
            cells[series + 1] = value
            problems.add("Some values are the model's, and are unchecked", quote(str(cells[0])))
    if alignment.agreement < MOSTLY_AGREES and _SCALE_UNSURE & set(reading.doubts):
        problems.add("The model read most of the values differently")
    return replace(table, warnings=[*table.warnings, *problems.warnings()])


def _places(
    table: Table, alignment: Alignment, survey: Survey
) -> tuple[dict[int, int], dict[int, int]]:
    """Makes room for the rows and series that only the model found, if the chart names them."""
    written, rows, columns = alignment.table, dict(alignment.rows), dict(alignment.columns)

    def is_new(name: Cell, known: list[str]) -> bool:
        within = any(str(name).lower() in other.lower() for other in known)
        is_printed_alone = is_printed(str(name), survey.labels) and not parse_number(str(name))
        return is_printed_alone and not within and not is_printed(str(name), known)

    names = [*table.columns, *(str(row[0]) for row in table.rows), table.title or ""]
    for column, name in enumerate(written.columns[1:]):
        if column not in columns and is_new(name, names):
            columns[column] = len(table.columns) - 1
            table.columns.append(name)
    for row, (label, *_) in enumerate(written.rows):
        if row not in rows and is_new(label, names + table.columns):
            rows[row] = len(table.rows)
            table.rows.append([label])
    for cells in table.rows:
        cells += [None] * (len(table.columns) - len(cells))
    return rows, columns


def _is_its_label(value: float, datum: Datum, survey: Survey) -> bool:
    """On a chart that prints its values, the model can read one that OCR could not."""
    reach = _PRINTED_REACH if value in survey.numbers else 1 if len(survey.numbers) > 1 else 0
    return (
        not (datum.printed and datum.is_legible) and abs(value - datum.value) < reach * datum.error
    )
