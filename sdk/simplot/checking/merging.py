"""Decides, cell by cell, between the measurement and the model."""

from concurrent.futures import Future
from dataclasses import replace

from simplot.checking.alignment import MOSTLY_AGREES, Alignment, align
from simplot.checking.completing import completed
from simplot.checking.correcting import OUT_OF_PLACE, corrected
from simplot.checking.labels import with_printed_labels
from simplot.checking.measured import measured_table
from simplot.errors import ExtractionError, ModelFailedError
from simplot.geometry.reading import Doubt, Reading, Survey
from simplot.parsing.problems import Problems
from simplot.table import Table

_LAYOUT_UNSURE = OUT_OF_PLACE | {Doubt.SERIES, Doubt.UNLABELLED, Doubt.UNMARKED}
_UNCHECKED = "The values could not be measured, so they are the model's and are unchecked."
# Shares of the printed values: more than the measurement has, or all but a few.
_CLEAR_LEAD, _NEARLY_ALL = 0.2, 0.85


def needs_no_model(measured: Table) -> bool:
    """The model invents the points of a scatter plot, so it has nothing to add to one."""
    return measured.verified or measured.kind == "scatter"


def merged(outcome: Future[Table], survey: Survey) -> Table:
    try:
        return checked(outcome.result(), survey)
    except ExtractionError as error:
        if survey.reading is None:
            raise
        table = measured_table(survey.reading)
        if isinstance(error, ModelFailedError):
            table.warnings.append(f"{error.WARNING}{error.reason}.")
        return table


def checked(written: Table, survey: Survey) -> Table:
    """The table that explains more of the chart gives the layout, and the other mends it."""
    problems, reading = Problems(), survey.reading
    table = with_printed_labels(written, survey.labels, survey.lines, problems)
    if reading is None:
        return replace(table, warnings=[_UNCHECKED, *table.warnings, *problems.warnings()])
    alignment = align(table, reading)
    if _has_the_better_layout(alignment, reading, survey):
        return corrected(alignment, survey, problems)
    return replace(completed(alignment, survey), raw=written.raw, timings=written.timings)


def _has_the_better_layout(alignment: Alignment, reading: Reading, survey: Survey) -> bool:
    """Whether the model has. It is good with printed values, and poor at measuring."""
    written, printed = _printed_in(alignment.table, survey), len(survey.numbers)
    lead = written - _printed_in(measured_table(reading), survey)
    doubts = set(reading.doubts)
    has_nearly_all = written > max(_NEARLY_ALL * printed, 3)
    if lead > max(_CLEAR_LEAD * printed, 1) or (has_nearly_all and doubts & _LAYOUT_UNSURE):
        return True
    extra_series = Doubt.SERIES in doubts and len(reading.series) >= len(alignment.table.columns)
    agrees = lead >= 0 and alignment.agreement > MOSTLY_AGREES
    return agrees and bool(doubts & OUT_OF_PLACE or extra_series)


def _printed_in(table: Table, survey: Survey) -> int:
    """How many of the values that are printed on the chart the table has."""
    cells = {abs(cell) for row in table.rows for cell in row[1:] if isinstance(cell, int | float)}
    return sum(abs(number) in cells for number in survey.numbers)
