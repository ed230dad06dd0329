"""Scores the readers beside `exact=True`, or any other options, on charts with known tables."""

import argparse
import json
import time
from collections import Counter, defaultdict
from dataclasses import asdict, replace
from itertools import compress
from pathlib import Path

import numpy as np
from tqdm import tqdm

from rightness import is_right
from simplot import Simplot, Table
from simplot.scoring import LabelledChart, Scores, labelled_charts, mean_scores, score

# Percent of ChartQA's test split. A sample of it is weighted back to these.
CHARTQA_SOURCES = {"two_col": 63, "multi_col": 18, "owid": 9, "pew": 8, "oecd": 2}
CONFIDENCE_BANDS = (0, 0.8, 0.9, 0.97)


def chartqa_source(name: str) -> str:
    for source in "two_col", "multi_col", "oecd":
        if name.lower().startswith(source):
            return source
    return "owid" if len(name) > 10 else "pew"  # both are numbers, of different lengths


def chartqa_weights(charts: list[LabelledChart]) -> list[float]:
    sources = [chartqa_source(chart.image.stem) for chart in charts]
    counts = Counter(sources)
    return [CHARTQA_SOURCES[source] / counts[source] for source in sources]


def read_all(charts: list[LabelledChart], options: dict[str, object]) -> tuple[list, float]:
    with Simplot(**options).load() as client:
        started = time.perf_counter()
        results = client.extract_many([chart.image for chart in charts], on_error="return")
        progress = tqdm(results, total=len(charts), disable=None)
        tables = [result if isinstance(result, Table) else None for result in progress]
        return tables, (time.perf_counter() - started) / len(charts)


def by_confidence(tables: list[Table | None], scores: list[Scores]) -> list[list]:
    bands = defaultdict(list)
    for table, scored in zip(tables, scores, strict=True):
        confidence = table.confidence if table else 0
        bands[max(low for low in CONFIDENCE_BANDS if low <= confidence)].append(scored)
    return [
        [f"from {low}", len(bands[low]), f"{mean_scores(bands[low]).rd_f1:.1f}"]
        for low in sorted(bands, reverse=True)
    ]


def part_of(charts: list[LabelledChart], part: str) -> list[LabelledChart]:
    """`1,2/3` is the second and third of every three, in the order of their file names."""
    places, _, period = part.partition("/")
    ordered = sorted(charts, key=lambda chart: chart.image.name)
    return [c for n, c in enumerate(ordered) if str(n % int(period)) in places.split(",")]


def labelled_part(folder: Path, part: str) -> list[LabelledChart]:
    charts = labelled_charts(folder)
    for chart in charts:
        if not isinstance(chart, LabelledChart):
            raise chart
    return part_of(charts, part)


def as_labelled(table: Table | None, truth: Table) -> Table | None:
    """With its percentages as fractions, if that is how the set stores them."""
    if not table or table.unit != "%":
        return table
    rows = [[label, *(v and v / 100 for v in values)] for label, *values in table.rows]
    return max(table, replace(table, rows=rows), key=lambda option: score(option, truth).value_f1)


def groupings(charts: list[LabelledChart], chartqa: bool) -> dict[str, list[float]]:
    """The weight of each chart in each row of the report."""
    groups = {"all": [1.0] * len(charts)}
    if chartqa:
        groups["by source"] = chartqa_weights(charts)
    scatter = [float(chart.truth.kind == "scatter") for chart in charts]
    if 0 < sum(scatter) < len(charts):
        groups |= {"scatter": scatter, "others": [1 - weight for weight in scatter]}
    return groups


def parse_arguments(default_options: list[str]) -> argparse.Namespace:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("folder", type=Path, help="holds png/ and tables/")
    parser.add_argument("--part", default="0/1", help="such as 1,2/3: two of every three charts")
    parser.add_argument("--chartqa", action="store_true", help="also weight by ChartQA's sources")
    parser.add_argument("--fractions", action="store_true", help="50%% may be labelled as 0.5")
    parser.add_argument(
        "--options",
        nargs="+",
        default=default_options,
        help="JSON arguments of each Simplot to score",
    )
    parser.add_argument("--output", type=Path, default=Path("build/benchmarks"))
    return parser.parse_args()


def main(default_options: list[str], report: str) -> None:
    arguments = parse_arguments(default_options)
    charts, rows, read = labelled_part(arguments.folder, arguments.part), [], {}
    for options in arguments.options:
        tables, seconds = read_all(charts, json.loads(options))
        read[options] = [table and asdict(table) for table in tables]
        if arguments.fractions:
            tables = [as_labelled(t, chart.truth) for t, chart in zip(tables, charts, strict=True)]
        scores = [score(table, chart.truth) for table, chart in zip(tables, charts, strict=True)]
        first = next(iter(read.values()))
        same = sum(
            bool(a and b and a["raw"] and a["raw"] == b["raw"])
            for a, b in zip(first, read[options], strict=True)
        )
        verified = [bool(table and table.verified) for table in tables]
        for name, weights in groupings(charts, arguments.chartqa).items():
            figures = [*mean_scores(scores, weights), 100 * np.average(verified, weights=weights)]
            rows.append([options, name, *(f"{x:.2f}" for x in [*figures, seconds]), same])
    arguments.output.mkdir(parents=True, exist_ok=True)
    (arguments.output / report).write_text(json.dumps(read))
    columns = ["Options", "Charts", "RD-F1", "RMS-F1", "Value F1", "Verified %", "s a chart"]
    print(Table([*columns, "Text as first"], rows, f"{len(charts)} charts"))
    print(Table(["Confidence", "Charts", "RD-F1"], by_confidence(tables, scores), options))
    checked = list(compress(zip(tables, charts, strict=True), verified))
    differing = [chart.image.stem for table, chart in checked if not is_right(table, chart.truth)]
    print(
        f"Of {len(checked)} verified tables, {len(differing)} differ from their labels:", *differing
    )


if __name__ == "__main__":
    main(['{"exact": true}', '{"reader": "model"}', '{"reader": "auto"}'], "accuracy.json")
