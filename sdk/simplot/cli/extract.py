"""`simplot extract`."""

import sys
from collections.abc import Iterable, Iterator
from typing import TYPE_CHECKING

import click

from simplot import SimplotError, Table
from simplot.cli.destination import Destination
from simplot.cli.options import with_client
from simplot.cli.report import Report
from simplot.formats.writers import FORMATS

if TYPE_CHECKING:
    from simplot import Simplot


@click.command()
@click.argument("images", metavar="IMAGE...", nargs=-1, required=True)
@click.option("--format", "kind", type=click.Choice(FORMATS), help="[default: from -o, else md]")
@click.option("-o", "--output", help="A file for all tables, or a folder for one file each.")
@click.option(
    "--overlay",
    type=click.Path(file_okay=False),
    metavar="FOLDER",
    help="Also draw what was read on each chart, as a PNG file there.",
)
@click.option("--timeout", type=float, help="Longest wait for one table, in seconds.")
@with_client
def extract(
    client: "Simplot",
    quiet: bool,
    images: tuple[str, ...],
    kind: str | None,
    output: str | None,
    overlay: str | None,
    timeout: float | None,
) -> None:
    """Read the table of each chart.

    IMAGE is a file, a folder, or - for standard input. An input that fails is named on stderr, the
    rest go on, and the exit status is 1.
    """
    from simplot.images.sources import is_folder

    has_folder = any(map(is_folder, images))
    destination = Destination(output, kind, images)
    inputs = [sys.stdin.buffer if image == "-" else image for image in images]
    results = client.extract_many(inputs, on_error="return", timeout=timeout)
    report = Report(quiet)
    tables = _tables(report.progress(results, None if has_folder else len(images)), report)
    destination.write(destination.with_overlays(tables, overlay) if overlay else tables)
    report.exit()


def _tables(results: Iterable[Table | SimplotError], report: Report) -> Iterator[Table]:
    for result in results:
        if isinstance(result, Table):
            report.warnings(result)
            yield result
        else:
            report.error(result)
