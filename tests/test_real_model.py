import io

import pytest
from matplotlib.figure import Figure
from PIL import Image
from transformers import AutoTokenizer

import reference
from contenders import MODEL, REVISION
from simplot import Simplot

pytestmark = pytest.mark.weights


@pytest.fixture(scope="module")
def deplot():
    with Simplot(device="cpu") as client:
        yield client


def line_chart(values):
    figure, buffer = Figure(figsize=(9, 4)), io.BytesIO()
    axes = figure.subplots()
    axes.plot([str(2001 + n) for n in range(len(values))], values, marker="o")
    axes.set(xlabel="Year", ylabel="Rate", ylim=(0, 10))
    figure.savefig(buffer)
    return buffer


def test_the_example_chart(deplot, example_chart):
    table = deplot.extract(example_chart)
    assert table.columns == ["Year", "Online", "Stores"]
    assert table.rows == [
        ["2021", 42, 95],
        ["2022", 58, 91],
        ["2023", 71, 88],
        ["2024", 86, 79],
        ["2025", 104, 74],
    ]
    assert table.confidence > 0.8
    assert not table.warnings


def test_a_flat_line_is_read_to_its_end(deplot):
    table = deplot.extract(line_chart([6] * 15))
    assert [label for label, _ in table.rows] == [str(year) for year in range(2001, 2016)]
    assert [value for _, value in table.rows] == pytest.approx([6] * 15, abs=0.2)


def test_a_batch_equals_single_calls(deplot, example_chart):
    charts = [example_chart, line_chart([2, 7, 4, 9]), line_chart([5, 3, 8, 1, 6, 2])]
    assert list(deplot.extract_many(charts)) == [deplot.extract(chart) for chart in charts]


def test_exact_gives_the_tokens_of_transformers(example_chart):
    image = Image.open(example_chart).convert("RGB")
    tokens = reference.generate(MODEL, image, 2048, 512, REVISION)
    expected = AutoTokenizer.from_pretrained(MODEL, revision=REVISION).decode(tokens)
    with Simplot(exact=True, device="cpu") as client:
        assert client.extract(image).raw == expected.strip()
