"""Scores the tuned path beside `exact=True`, or any other options, on charts with known tables."""

import argparse
import json
import time
from collections import Counter, defaultdict
from pathlib import Path

from tqdm import tqdm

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


def main(default_options: list[str], report: str) -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("folder", type=Path, help="holds png/ and tables/")
    parser.add_argument("--chartqa", action="store_true", help="also weight by ChartQA's sources")
    parser.add_argument(
        "--options",
        nargs="+",
        default=default_options,
        help="JSON arguments of each Simplot to score",
    )
    parser.add_argument("--output", type=Path, default=Path("build/benchmarks"))
    arguments = parser.parse_args()
    charts = labelled_charts(arguments.folder)
    for chart in charts:
        if not isinstance(chart, LabelledChart):
            raise chart
    weightings = {"each chart": None}
    if arguments.chartqa:
        weightings["by source"] = chartqa_weights(charts)
    rows, read = [], {}
    for options in arguments.options:
        tables, seconds = read_all(charts, json.loads(options))
        read[options] = [table and vars(table) for table in tables]
        scores = [score(table, chart.truth) for table, chart in zip(tables, charts, strict=True)]
        first = next(iter(read.values()))
        same = sum(
            bool(a and b and a["raw"] == b["raw"])
            for a, b in zip(first, read[options], strict=True)
        )
        for name, weights in weightings.items():
            figures = [*mean_scores(scores, weights), seconds]
            rows.append([options, name, *(f"{figure:.2f}" for figure in figures), same])
    arguments.output.mkdir(parents=True, exist_ok=True)
    (arguments.output / report).write_text(json.dumps(read))
    columns = ["Options", "Weighted", "RD-F1", "RMS-F1", "Value F1", "s a chart", "Text as first"]
    print(Table(columns, rows, f"{len(charts)} charts"))
    print(Table(["Confidence", "Charts", "RD-F1"], by_confidence(tables, scores), options))


if __name__ == "__main__":
    main(['{"exact": true}', '{"reader": "model"}'], "accuracy.json")
