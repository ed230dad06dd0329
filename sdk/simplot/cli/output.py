"""What `-o FILE` and `--format` mean, in every command that has them."""

import os
import sys
from collections.abc import Iterable, Iterator, Sequence
from contextlib import contextmanager
from pathlib import Path
from typing import BinaryIO

from simplot.errors import UsageError
from simplot.formats import writers
from simplot.settings import Place, user_path

_BINARY = ("xlsx", "parquet", "npz")


def output_path(output: str | None) -> Path | None:
    """None for standard output."""
    return None if output is None or output == "-" else user_path(output)


def output_format(
    path: Path | None,
    asked: str | None,
    formats: Sequence[str],
    inputs: Iterable[Place],
    remedy: str = "rename it",
) -> str:
    """That which was asked for, or which the suffix names. Standard output gets the first.

    An output that would replace an input, or any other chart, is refused.
    """
    if path is None:
        if asked in _BINARY and sys.stdout.isatty():
            raise UsageError(f"{asked} is not text; name a file with -o")
        return asked or formats[0]
    from simplot.images.folders import ALL_SUFFIXES

    named = writers.format_of(path, [*formats, *writers.FORMATS])
    if path.suffix.lower() in ALL_SUFFIXES and not named:
        raise UsageError(f"-o names the output, and {path} is the name of an image or a document")
    if any(_is_same(path, user_path(name)) for name in inputs if name != "-"):
        raise UsageError(f"-o names the output, and {path} is one of the inputs")
    if asked and named and asked != named:
        raise UsageError(f"--format {asked} does not match the suffix of {path}")
    if (kind := asked or named) and kind in formats:
        return kind
    raise UsageError(f"{path} names none of {', '.join(formats)}; add --format, or {remedy}")


@contextmanager
def opened(path: Path | None) -> Iterator[BinaryIO]:
    """A command that fails leaves an earlier file as it was."""
    with writers.writing_to(path or "standard output"):
        if path is None:
            yield sys.stdout.buffer
            sys.stdout.buffer.flush()
        elif path.exists() and not path.is_file():  # a pipe or a device
            with path.open("wb") as file:
                yield file
        else:
            path.parent.mkdir(parents=True, exist_ok=True)
            with writers.replacing(path.resolve()) as partial, partial.open("wb") as file:
                yield file


def _is_same(path: Path, other: Path) -> bool:
    return os.path.exists(path) and os.path.exists(other) and path.samefile(other)
