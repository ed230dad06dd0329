"""`simplot eval`."""

import json
from dataclasses import asdict
from typing import TYPE_CHECKING, Any

import click

from simplot import InputError, SimplotError, Table
from simplot.cli.options import with_client
from simplot.cli.report import Report

if TYPE_CHECKING:
    from simplot import Simplot


@click.command("eval")
@click.argument("folder", type=click.Path(exists=True, file_okay=False))
@click.option(
    "--format",
    "kind",
    type=click.Choice(["md", "json"]),
    default="md",
    help="json adds each chart's scores and table.",
)
@with_client
def evaluate(client: "Simplot", quiet: bool, folder: str, kind: str) -> None:
    """Score the reader on charts with known tables.

    FOLDER holds png/NAME.png beside tables/NAME.csv. A chart that fails scores 0. A file with no
    partner, or a table that cannot be read, is left out. All are named, and the exit status is 1.
    """
    from simplot.scoring import labelled_charts, mean_scores, score

    report, charts = Report(quiet), []
    for found in labelled_charts(folder):
        if isinstance(found, InputError):
            report.error(found)
        else:
            charts.append(found)
    if not charts:
        raise InputError("there is no chart to score", folder)

    left_out = report.failures
    tables: dict[str | None, Table] = {}
    results = client.extract_many([chart.image for chart in charts], on_error="return")
    for result in report.progress(results, len(charts)):
        if isinstance(result, SimplotError):
            report.error(result)
        elif result.page:
            report.error(InputError("a file of several pages is not scored", result.source))
        else:
            tables[result.source] = result

    read = [tables.get(str(chart.image)) for chart in charts]
    scores = [score(table, chart.truth) for table, chart in zip(read, charts, strict=True)]
    mean = mean_scores(scores)
    summary: dict[str, Any] = {
        "charts": len(charts),
        "failed": len(charts) - len(tables),
        "left_out": left_out,
    }
    if kind == "json":
        each = [
            {"image": str(chart.image), **scored._asdict(), "table": table and asdict(table)}
            for chart, scored, table in zip(charts, scores, read, strict=True)
        ]
        click.echo(json.dumps(summary | mean._asdict() | {"results": each}))
    else:
        columns = ["Charts", "Failed", "Left out", "RD-F1", "RMS-F1", "Value F1"]
        row = [*summary.values(), *(f"{value:.2f}" for value in mean)]
        click.echo(Table(columns, [row]).to_markdown(), nl=False)
    report.exit()
