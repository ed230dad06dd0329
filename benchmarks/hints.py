"""Scores each reader with and without the true names, and with them in another order."""

import argparse
import json
import random
import time
from pathlib import Path

from tqdm import tqdm

from accuracy import groupings, labelled_part
from simplot import ExtractionError, InputError, Simplot, Table
from simplot.scoring import LabelledChart, mean_scores, score


def true_names(chart: LabelledChart) -> list[list[str]]:
    sides = [row[0] for row in chart.truth.rows], chart.truth.columns[1:]
    return [[name for name in side if name] or None for side in sides]


def shuffled_names(chart: LabelledChart) -> list[list[str]]:
    return [side and random.Random(0).sample(side, len(side)) for side in true_names(chart)]


NAMES = {"none": lambda chart: [], "true": true_names, "shuffled": shuffled_names}


def read(client: Simplot, chart: LabelledChart, names: list) -> tuple[Table | None, float]:
    started = time.perf_counter()
    try:
        table = client.extract(chart.image, *names)
    except (ExtractionError, InputError):
        table = None
    return table, time.perf_counter() - started


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("folder", type=Path, help="holds png/ and tables/")
    parser.add_argument("--part", default="0/1", help="such as 1,2/3: two of every three charts")
    parser.add_argument("--chartqa", action="store_true", help="also weight by ChartQA's sources")
    parser.add_argument("--names", nargs="+", choices=NAMES, default=["none", "true"])
    parser.add_argument("--options", nargs="+", default=['{"reader": "model"}', "{}"])
    parser.add_argument("--output", type=Path, default=Path("build/benchmarks"))
    arguments = parser.parse_args()
    charts, rows, kept = labelled_part(arguments.folder, arguments.part), [], {}
    for options in arguments.options:
        with Simplot(**json.loads(options)).load() as client:
            # Each chart is read in every way in turn, so that a slow moment costs them alike.
            runs = [
                [read(client, chart, NAMES[way](chart)) for way in arguments.names]
                for chart in tqdm(charts, disable=None)
            ]
        for way, results in zip(arguments.names, zip(*runs, strict=True), strict=True):
            tables, seconds = zip(*results, strict=True)
            kept[f"{options} {way}"] = [table and table.to_json() for table in tables]
            scores = [score(t, chart.truth) for t, chart in zip(tables, charts, strict=True)]
            for group, weights in groupings(charts, arguments.chartqa).items():
                figures = *mean_scores(scores, weights)[:2], sum(seconds) / len(charts)
                rows.append([options, way, group, *(f"{figure:.2f}" for figure in figures)])
    arguments.output.mkdir(parents=True, exist_ok=True)
    (arguments.output / "hints.json").write_text(json.dumps(kept))
    columns = ["Options", "Names", "Charts", "RD-F1", "RMS-F1", "s a chart"]
    print(Table(columns, rows, f"{len(charts)} charts"))


if __name__ == "__main__":
    main()
