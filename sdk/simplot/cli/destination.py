"""Where `simplot extract` writes: standard output, one file, or a folder."""

import itertools
import os
import sys
from collections.abc import Iterator
from pathlib import Path

from simplot import Table, UsageError
from simplot.formats import writers


class Destination:
    """Wrong options are refused here, before any chart is read."""

    def __init__(self, output: str | None, kind: str | None, several: bool) -> None:
        self._path = path = None if output in (None, "-") else Path(str(output)).expanduser()
        self._several = several
        self._is_folder = path is not None and (
            os.path.isdir(path)
            or str(output).endswith(("/", os.sep))
            or (several and not path.suffix and not os.path.exists(path))
        )
        self._kind = kind or "md"
        if path is None:
            if kind == "xlsx" and sys.stdout.isatty():
                raise UsageError("xlsx is not text; name a file with -o")
        elif self._is_folder:
            self._kind = kind or "csv"
        else:
            self._kind = _format_of_file(path, kind)

    def write(self, tables: Iterator[Table]) -> None:
        if self._path and self._is_folder:
            return self._write_each(tables, self._path)
        # A run in which nothing could be read leaves an earlier file as it was.
        if (first := next(tables, None)) is None:
            return
        several = self._several or first.page is not None
        tables = itertools.chain([first], tables)
        with writers.writing_to(self._path or "standard output"):
            if self._path is None:
                return writers.write(tables, sys.stdout.buffer, self._kind, several)
            self._path.parent.mkdir(parents=True, exist_ok=True)
            with self._path.open("wb") as file:
                writers.write(tables, file, self._kind, several)

    def _write_each(self, tables: Iterator[Table], folder: Path) -> None:
        """Never replaces a file: beside a chart, one of the same name may be its true data."""
        with writers.writing_to(folder):
            folder.mkdir(parents=True, exist_ok=True)
        copies: dict[str, Iterator[int]] = {}
        for table in tables:
            stem = Path(table.source or "chart").stem.strip("<>")
            stem += f"-page{table.page}" if table.page else ""
            for copy in copies.setdefault(stem, itertools.count(1)):
                path = folder / f"{stem}{f'-{copy}' if copy > 1 else ''}.{self._kind}"
                if not os.path.lexists(path):
                    table.save(path)
                    break


def _format_of_file(path: Path, kind: str | None) -> str:
    from simplot.images.formats import SUFFIXES

    named = writers.format_of(path)
    if path.suffix.lower() in SUFFIXES:
        raise UsageError(f"-o names the output, and {path} is the name of an image")
    if kind and named and kind != named:
        raise UsageError(f"--format {kind} does not match the suffix of {path}")
    if chosen := kind or named:
        return chosen
    raise UsageError(f"{path} names no format; add --format, or end it with / for a folder")
