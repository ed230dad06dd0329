"""Corrects the model's table where the measurement is sure."""

from dataclasses import replace

from simplot.checking.alignment import ESTIMATE_ERROR, IDENTICAL, SAME_TEXT, Alignment, likeness
from simplot.checking.labels import is_printed
from simplot.checking.measured import mark
from simplot.geometry.reading import Datum, Doubt, Reading, Survey
from simplot.parsing.problems import Problems, quote
from simplot.table import Cell, Table

OUT_OF_PLACE = {Doubt.FLOATING, Doubt.MISALIGNED}  # marks may be in the wrong cells
MODELS_LAYOUT = "The rows and series are the model's, since the measurement left doubts"


def corrected(alignment: Alignment, survey: Survey, problems: Problems) -> Table:
    reading, written = survey.reading, alignment.table
    assert reading
    numbers, texts = set(map(abs, survey.numbers)), survey.labels + survey.lines
    rows: list[list[Cell]] = []
    marks = []
    for index, (label, *values) in enumerate(written.rows):
        place, name = alignment.rows.get(index), quote(str(label))
        printed = [isinstance(value, int | float) and abs(value) in numbers for value in values]
        if place is None and not any(printed) and not is_printed(str(label), texts):
            problems.add("Rows that are not on the chart were removed", name)
            continue
        for column, value in enumerate(values):
            series, datum = alignment.columns.get(column), None
            if place is not None:
                datum = _mark_of(value, printed[column], reading, place, series)
            if datum:
                values[column] = value if printed[column] and not datum.printed else datum.cell
                marks.append(mark(reading, len(rows), column + 1, datum.mark))
            elif value is not None:
                problems.add("Some values could not be matched to a mark", name)
        rows.append([label, *values])
    problems.add(MODELS_LAYOUT)
    return replace(
        written,
        columns=[written.columns[0], *_series_names(alignment, reading)],
        rows=rows,
        title=reading.title or written.title,
        unit=reading.unit or written.unit,
        kind=reading.kind,
        warnings=[*written.warnings, *problems.warnings()],
        marks=marks,
    )


def _series_names(alignment: Alignment, reading: Reading) -> list[str]:
    """The model hands out a legend's names by place, and the measurement by colour."""
    names = alignment.table.columns[1:]
    for ours, theirs in alignment.columns.items():
        scores = likeness(names, [reading.series[theirs].name])[:, 0]
        if reading.series[theirs].named and scores.max() > IDENTICAL and scores[ours] < SAME_TEXT:
            other = int(scores.argmax())
            names[ours], names[other] = names[other], names[ours]
    return names


def _mark_of(
    value: Cell, on_chart: bool, reading: Reading, row: int, series: int | None
) -> Datum | None:
    """That in the cell's place, if it is sure to belong there. Else a near one in the row."""
    own = None if series is None else reading.series[series].data[row]
    if own and own.printed and (not on_chart or value in (own.cell, -own.cell)):
        return own
    if own and not on_chart and not set(reading.doubts) & {*OUT_OF_PLACE, Doubt.SERIES}:
        return own
    if not isinstance(value, int | float):
        return None
    reach = ESTIMATE_ERROR * max(abs(datum.value) for datum in reading.data)
    data = [datum for other in reading.series if (datum := other.data[row])]
    near = [
        datum
        for datum in data
        if abs(datum.value - value) < reach
        and not (on_chart and datum.printed and datum.cell != value)
    ]
    return own if own in near else min(near, key=lambda d: abs(d.value - value), default=None)
