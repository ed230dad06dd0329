"""The model's table, given as its text, checked against a real reading of the chart."""

from concurrent.futures import Future

import pytest
from matplotlib.figure import Figure

import gallery
from simplot import ExtractionError
from simplot.checking.merging import checked, merged
from simplot.futures import settle
from simplot.geometry.reader import GeometryReader
from simplot.geometry.reading import Doubt, Survey
from simplot.hints.evidence import Evidence
from simplot.parsing.parser import parse_table
from simplot.settings import Settings

NAMES = ["Price of a\nseason ticket", "Comfort", "Punctuality", "Cleanliness"]
VALUES = [-40, 25, 70, 55]
TRUE_ROWS = [
    [name.replace("\n", " "), pytest.approx(v, abs=0.6)]
    for name, v in zip(NAMES, VALUES, strict=True)
]


@pytest.fixture(scope="module")
def survey_of():
    reader = GeometryReader(Settings(device="cpu"))

    def survey(printed=False):
        figure = Figure((7.5, 4.5), dpi=100, layout="constrained")
        axes = figure.add_subplot(ylabel="Change in millions")
        bars = axes.bar(NAMES, VALUES)
        axes.margins(y=0.15)
        if printed:
            axes.bar_label(bars, padding=3)
        return reader.read(gallery.rendered(figure).convert("RGB"), {})

    return survey


def written(*rows):
    return parse_table(" <0x0A> ".join(["TITLE | ", "Label | Change", *rows]))


def test_measured_values_replace_the_models_guesses(survey_of):
    model = written(
        "Price of a | 0", "season ticket | 0", "Comfort | 31", "Punctuallty | 7000", "Speed | 12"
    )
    table = checked(model, survey_of())
    assert (table.rows, table.unit, table.raw) == (TRUE_ROWS, "millions", model.raw)


def test_the_model_fills_in_what_was_not_read_and_is_named_for_it(survey_of):
    survey = survey_of()
    reading = survey.reading
    reading.rows[1] = reading.rows[1]._replace(string="", texts=())
    reading.series[0].data[3] = None
    reading.doubt(Doubt.STRAY_INK)
    table = checked(written("Comfort | 26", "Punctuality | 69", "Cleanliness | 55"), survey)
    assert table.rows == TRUE_ROWS
    assert not table.verified
    assert table.warnings[-1] == 'Some values are the model\'s, and are unchecked: "Cleanliness".'


def test_a_row_that_only_the_model_found_is_kept_if_the_chart_names_it(survey_of):
    survey = survey_of()
    del survey.reading.rows[3], survey.reading.series[0].data[3]
    survey.reading.doubt(Doubt.STRAY_INK)
    table = checked(written("Comfort | 26", "Cleanliness | 55", "Invented | 3"), survey)
    assert table.rows == TRUE_ROWS


def test_the_model_gives_the_layout_where_it_has_more_of_the_printed_values(survey_of):
    survey = survey_of(printed=True)
    survey.reading.series[0].data[1:] = [None] * 3
    survey.reading.doubt(Doubt.STRAY_VALUE)
    rows = "Price of a season ticket | 40", "Comfort | 25", "Punctuality | 70", "Cleanlines | 55"
    table = checked(written(*rows, "Invented | 3", "Comfort | 25"), survey)
    assert table.rows == TRUE_ROWS
    assert {warning.split(":")[0] for warning in table.warnings} >= {
        "Rows that are not on the chart were removed",
        "Rows that the model repeated were removed",
        "Some values could not be matched to a mark",
    }


def test_with_no_measurement_the_labels_are_still_mended_and_the_table_says_so():
    evidence = Evidence(texts=("Seats on the early train", "2019", "Zürich"))
    survey = Survey(lines=["Seats on the", "early train"], evidence=evidence)
    table = checked(
        written("Seats on the | 4", "early train | 4", "2018 | 5", "Zürrich | 6"), survey
    )
    assert table.rows == [["Seats on the early train", 4], ["2018", 5], ["Zürich", 6]]
    assert "unchecked" in table.warnings[0]


def test_a_model_that_fails_leaves_the_measurement(survey_of):
    failed = settle(Future(), ExtractionError("no table"))
    assert merged(failed, survey_of()).rows == TRUE_ROWS
    with pytest.raises(ExtractionError):
        merged(failed, Survey())
