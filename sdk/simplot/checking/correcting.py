"""Corrects the model's table where the measurement is sure."""

from dataclasses import replace

from simplot.checking.alignment import Alignment
from simplot.checking.labels import is_printed
from simplot.checking.measured import mark
from simplot.geometry.reading import Survey
from simplot.parsing.problems import Problems, quote
from simplot.table import Cell, Table


def corrected(alignment: Alignment, survey: Survey, problems: Problems) -> Table:
    """For a chart whose values are printed: one that is not among them is in doubt."""
    reading, written = survey.reading, alignment.table
    assert reading
    numbers = set(map(abs, survey.numbers))
    rows: list[list[Cell]] = []
    marks = []
    for index, (label, *values) in enumerate(written.rows):
        place, name = alignment.rows.get(index), quote(str(label))
        on_chart = any(isinstance(value, int | float) and abs(value) in numbers for value in values)
        if (
            place is None
            and not on_chart
            and not is_printed(str(label), survey.labels + survey.lines)
        ):
            problems.add("Rows that are not on the chart were removed", name)
            continue
        for column, value in enumerate(values):
            series = alignment.columns.get(column)
            datum = None if place is None or series is None else reading.series[series].data[place]
            is_known = isinstance(value, int | float) and abs(value) in numbers
            if datum and datum.printed and (not is_known or value == -datum.cell):
                values[column] = datum.cell
            if datum and datum.printed and values[column] == datum.cell:
                marks.append(mark(reading, len(rows), column + 1, datum.mark))
            elif value is not None:
                problems.add("Some values could not be matched to a mark", name)
        rows.append([label, *values])
    return replace(
        written,
        rows=rows,
        title=reading.title or written.title,
        unit=reading.unit or written.unit,
        warnings=[*written.warnings, *problems.warnings()],
        marks=marks,
    )
