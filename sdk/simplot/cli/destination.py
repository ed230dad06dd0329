"""Where `simplot extract` writes: standard output, one file, or a folder."""

import itertools
import os
import sys
from collections.abc import Iterator, Sequence
from contextlib import ExitStack, suppress
from pathlib import Path

from simplot import Table
from simplot.cli.output import output_format, output_path
from simplot.formats import writers
from simplot.settings import user_path


class Destination:
    """Wrong options are refused here, before any chart is read."""

    def __init__(self, output: str | None, kind: str | None, inputs: Sequence[str]) -> None:
        self._path = path = output_path(output)
        self._inputs, self._root = inputs, _common_folder(inputs)
        self._is_folder = path is not None and (
            os.path.isdir(path)
            or str(output).endswith(("/", os.sep))
            or (_are_several(inputs) and not path.suffix and not os.path.exists(path))
        )
        if self._is_folder:
            self._kind = kind or "csv"
        else:
            remedy = "end it with / for a folder"
            self._kind = output_format(path, kind, writers.FORMATS, inputs, remedy)

    def write(self, tables: Iterator[Table]) -> None:
        if self._path and self._is_folder:
            return self._write_each(tables, self._path)
        # A run in which nothing could be read leaves an earlier file as it was.
        if (first := next(tables, None)) is None:
            return
        tables, several = as_one_or_several(itertools.chain([first], tables), self._inputs)
        parts = writers.encode(tables, self._kind, several)
        with writers.writing_to(self._path or "standard output"), ExitStack() as stack:
            file = None if self._path else sys.stdout.buffer
            if self._path and not self._path.is_fifo():
                self._path.parent.mkdir(parents=True, exist_ok=True)
                self._path.open("ab").close()  # fails now, though a workbook is written last
            for part in parts:
                file = file or stack.enter_context(open(str(self._path), "wb"))
                file.write(part)
                file.flush()

    def with_overlays(self, tables: Iterator[Table], folder: str) -> Iterator[Table]:
        """Draws each table's overlay as it passes."""
        from simplot.images.folders import OVERLAY_SUFFIX

        for table, path in self._new_paths(tables, user_path(folder), OVERLAY_SUFFIX):
            if vars(table)["backdrop"]:  # an Office chart has no picture
                with writers.writing_to(path):
                    path.parent.mkdir(parents=True, exist_ok=True)
                    table.overlay().save(path)
            yield table

    def _write_each(self, tables: Iterator[Table], folder: Path) -> None:
        for table, path in self._new_paths(tables, folder, f".{self._kind}"):
            table.save(path)

    def _new_paths(
        self, tables: Iterator[Table], folder: Path, ending: str
    ) -> Iterator[tuple[Table, Path]]:
        """Never that of a file: beside a chart, one of the same name may be its true data."""
        with writers.writing_to(folder):
            folder.mkdir(parents=True, exist_ok=True)
        copies: dict[Path, Iterator[int]] = {}
        for table in tables:
            stem = folder / self._stem(table)
            for copy in copies.setdefault(stem, itertools.count(1)):
                path = Path(f"{stem}{f'-{copy}' if copy > 1 else ''}{ending}")
                if not os.path.lexists(path):
                    yield table, path
                    break

    def _stem(self, table: Table) -> Path:
        """Keeps the image's place below the folder that holds all of the inputs."""
        source = _absolute(table.source or "stdin")
        inside = self._root and source.is_relative_to(self._root)
        place = source.relative_to(self._root) if self._root and inside else Path(source.name)
        page = f"-page{table.page}" if table.page else ""
        return place.with_name(place.stem.strip("<>") + page)


def as_one_or_several(
    tables: Iterator[Table], inputs: Sequence[str]
) -> tuple[Iterator[Table], bool]:
    """The same tables, and whether each needs its name. A Word file's charts have no page."""
    if _are_several(inputs):
        return tables, True
    seen = list(itertools.islice(tables, 1))
    has_pages = any(table.page for table in seen)
    seen += [] if has_pages else itertools.islice(tables, 1)
    return itertools.chain(seen, tables), has_pages or len(seen) > 1


def _are_several(inputs: Sequence[str]) -> bool:
    return len(inputs) > 1 or os.path.isdir(user_path(inputs[0]))


def _absolute(path: str) -> Path:
    return Path(os.path.abspath(user_path(path)))


def _common_folder(inputs: Sequence[str]) -> Path | None:
    """None for files whose names tell them apart."""
    paths = [_absolute(name) for name in inputs if name != "-"]
    if not any(map(os.path.isdir, paths)) and len({path.stem for path in paths}) == len(paths):
        return None
    with suppress(ValueError):  # on different drives
        return Path(os.path.commonpath([p if os.path.isdir(p) else p.parent for p in paths]))
    return None
