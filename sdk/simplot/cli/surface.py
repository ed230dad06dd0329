"""`simplot surface`."""

import io
import sys
from pathlib import Path
from typing import TYPE_CHECKING

import click

from simplot.cli.options import image_input, with_client
from simplot.errors import UsageError, describe_place
from simplot.formats import writers
from simplot.formats.text import printable
from simplot.settings import SURFACE_FORMATS, user_path

if TYPE_CHECKING:
    from simplot import Simplot


@click.command()
@click.argument("image")
@click.option("--page", type=int, help="The page of a document that the plot is on.")
@click.option(
    "--format", "kind", type=click.Choice(SURFACE_FORMATS), help="[default: from -o, else csv]"
)
@click.option("-o", "--output", help="A file for the grid.")
@click.option("--draw", metavar="FILE.png", help="Also draw what was recovered beside the plot.")
@with_client
def surface(
    client: "Simplot",
    quiet: bool,
    image: str,
    page: int | None,
    kind: str | None,
    output: str | None,
    draw: str | None,
) -> None:
    """Recover the grid z(x, y) of a 3D surface plot.

    IMAGE is an image, a document, or - for standard input.
    """
    path, picture = (
        None if output in (None, "-") else user_path(str(output)),
        draw and user_path(draw),
    )
    kind = _format(kind, path)
    if picture and (
        picture.suffix.lower() != ".png" or picture.resolve() == user_path(image).resolve()
    ):
        raise UsageError("--draw names a PNG file other than the plot")
    found = client.extract_surface(image_input(image), page=page)
    for warning in found.warnings:
        click.echo(
            printable(f"Warning: {describe_place(found.source, found.page)}: {warning}"), err=True
        )
    if path:
        writers.write(path, found.encode(kind))
    else:
        with writers.writing_to("standard output"):
            sys.stdout.buffer.write(found.encode(kind))
    if picture:
        found.draw().save(file := io.BytesIO(), "PNG")
        writers.write(picture, file.getvalue())


def _format(kind: str | None, path: Path | None) -> str:
    if path is None:
        if kind == "npz" and sys.stdout.isatty():
            raise UsageError("npz is not text; name a file with -o")
        return kind or "csv"
    named = path.suffix.lower()[1:]
    if (named or kind) not in SURFACE_FORMATS or (named and kind not in (None, named)):
        raise UsageError(f"{path} must end in .{kind or 'csv, .json or .npz'}")
    return named or str(kind)
