"""The options that every command shares with `Simplot(...)`."""

import functools
import logging
import sys
from collections.abc import Callable
from typing import Any, BinaryIO

import click

from simplot.settings import CHOICES, DEFAULT_MODEL


def _choice(name: str, description: str) -> Any:
    return click.option(f"--{name}", type=click.Choice(CHOICES[name]), help=description)


def _headers(_context: Any, _option: Any, lines: tuple[str, ...]) -> dict[str, str]:
    if not all(":" in line for line in lines):
        raise click.BadParameter("expected NAME:VALUE")
    return {name.strip(): value.strip() for name, value in (line.split(":", 1) for line in lines)}


def _quiet(_context: Any, _option: Any, quiet: bool) -> bool:
    logging.getLogger("simplot").setLevel(logging.WARNING if quiet else logging.INFO)
    return quiet


QUIET = click.option("-q", "--quiet", is_flag=True, callback=_quiet, help="Show no progress.")
OPTIONS = {
    "model": click.option("--model", help=f"Hub name, folder or file.  [default: {DEFAULT_MODEL}]"),
    "reader": _choice("reader", "What reads the chart."),
    "exact": click.option("--exact", is_flag=True, help="Run the plain fp32 reference."),
    "device": click.option("--device", help="auto, cpu, cuda or cuda:N."),
    "backend": _choice("backend", "What runs the model."),
    "precision": _choice("precision", "The model's number format."),
    "max_patches": click.option("--max-patches", type=int, help="Patches an image is cut into."),
    "max_tokens": click.option("--max-tokens", type=int, help="Longest output for one chart."),
    "threads": click.option("--threads", type=int, help="CPU threads for the model."),
    "slots": click.option("--slots", type=int, help="Charts that are decoded together."),
    "cache_dir": click.option("--cache-dir", type=click.Path(), help="Where models are kept."),
    "offline": click.option("--offline", is_flag=True, default=None, help="Never download."),
    "url": click.option("--url", help="A Triton server that does the work."),
    "headers": click.option(
        "--header",
        "headers",
        multiple=True,
        metavar="NAME:VALUE",
        callback=_headers,
        help="Sent to that server with each request.",
    ),
    "ca_file": click.option("--ca-file", help="Certificates to trust for that server."),
    "retry_for": click.option("--retry-for", type=float, help="Seconds to wait for that server."),
    # The key has no flag, since other users of a machine can read a command line.
    "lmm": click.option("--lmm-url", "lmm", help="An OpenAI-compatible endpoint."),
    "lmm_model": click.option("--lmm-model", help="The model to use there."),
    "lmm_timeout": click.option("--lmm-timeout", type=float, help="Seconds for one reply."),
    "lmm_max_tokens": click.option("--lmm-max-tokens", type=int, help="Longest reply."),
    "lmm_concurrency": click.option("--lmm-concurrency", type=int, help="Requests at one time."),
}


def image_input(argument: str) -> str | BinaryIO:
    return sys.stdin.buffer if argument == "-" else argument


def with_client(command: Callable[..., None]) -> Callable[..., None]:
    """Add the options, and pass the command a `client` made from them, and `quiet`."""

    @functools.wraps(command)
    def run(quiet: bool, **arguments: Any) -> None:
        from simplot import Simplot

        given = {name: value for name in OPTIONS if (value := arguments.pop(name)) is not None}
        with Simplot(**given, progress=not quiet) as client:
            command(client=client, quiet=quiet, **arguments)

    decorated: Any = QUIET(run)
    for option in reversed(OPTIONS.values()):
        decorated = option(decorated)
    return decorated  # type: ignore[no-any-return]
