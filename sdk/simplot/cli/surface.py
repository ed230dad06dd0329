"""`simplot surface`."""

from typing import TYPE_CHECKING

import click

from simplot.cli.options import OPTIONS, image_input, with_client
from simplot.cli.output import opened, output_format, output_path
from simplot.cli.report import Report
from simplot.errors import UsageError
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
@click.option("--timeout", type=float, help="Seconds to look through a document.")
@with_client(unused=OPTIONS.keys() - {"device", "threads"})
def surface(
    client: "Simplot",
    quiet: bool,
    image: str,
    page: int | None,
    kind: str | None,
    output: str | None,
    draw: str | None,
    timeout: float | None,
) -> None:
    """Recover the grid z(x, y) of a 3D surface plot.

    IMAGE is an image, a document, or - for standard input.
    """
    path, picture = output_path(output), draw and user_path(draw)
    kind = output_format(path, kind, SURFACE_FORMATS, [image])
    if picture and (
        picture.suffix.lower() != ".png" or picture.resolve() == user_path(image).resolve()
    ):
        raise UsageError("--draw names a PNG file other than the plot")
    found = client.extract_surface(image_input(image), page=page, timeout=timeout)
    Report(quiet).warnings(found)
    with opened(path) as file:
        file.write(found.encode(kind))
    if picture:
        with opened(picture) as file:
            found.draw().save(file, "PNG")
