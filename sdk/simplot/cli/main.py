"""The command group."""

import logging
from typing import Any

import click

from simplot import SimplotError, UsageError, __version__
from simplot.cli.ask import ask
from simplot.cli.bench import bench
from simplot.cli.describe import describe
from simplot.cli.evaluate import evaluate
from simplot.cli.export import export
from simplot.cli.extract import extract
from simplot.cli.fetch import fetch
from simplot.cli.serve import serve
from simplot.formats.text import printable


class _Group(click.Group):
    def invoke(self, ctx: click.Context) -> Any:
        try:
            return super().invoke(ctx)
        except UsageError as error:
            raise click.UsageError(printable(str(error))) from error
        except BrokenPipeError:  # click ends quietly
            raise
        except (SimplotError, OSError) as error:
            raise click.ClickException(printable(str(error))) from error


@click.group(
    cls=_Group,
    commands=[extract, ask, describe, evaluate, fetch, export, bench, serve],
    context_settings={"help_option_names": ["-h", "--help"], "max_content_width": 100},
)
@click.version_option(__version__, prog_name="simplot")
def main() -> None:
    """Turn chart images into their data tables."""
    logging.basicConfig(format="%(message)s")
