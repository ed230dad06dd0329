"""Writes files so that a kill at any moment leaves the old or the new."""

import os
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

from safetensors import SafetensorError

from simplot import OutputError
from simplot.formats.writers import writing_to

_PARTIAL = ".partial"


def claim(folder: Path, marker: str) -> None:
    """The folder must be new, or empty, or one that the same command wrote its `marker` in."""
    with writing_to(folder):
        folder.mkdir(parents=True, exist_ok=True)
        others = [path for path in folder.iterdir() if not path.name.startswith(".")]
    if others and not (folder / marker).exists():
        raise OutputError("the folder is not empty", str(folder))


@contextmanager
def replacing(path: Path) -> Iterator[Path]:
    """Gives a file to fill, which then takes the path's place."""
    partial = path.with_name(f".{path.name}{_PARTIAL}")
    try:
        yield partial
        with partial.open("rb+") as file:
            os.fsync(file.fileno())
        partial.replace(path)
    except (OSError, RuntimeError, SafetensorError) as error:  # torch reports a full disk so
        raise OutputError(f"cannot be written: {error}", str(path)) from error
    finally:
        partial.unlink(missing_ok=True)


def write(path: Path, data: bytes) -> None:
    """A file that holds it already keeps its time, by which built models are cached."""
    if not (path.exists() and path.read_bytes() == data):
        with replacing(path) as file:
            file.write_bytes(data)
