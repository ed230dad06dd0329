"""Writes one table or many to a file."""

import os
from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import TYPE_CHECKING

from simplot.errors import OutputError, UsageError, describe_place
from simplot.formats import text
from simplot.formats.workbook import Workbook
from simplot.settings import user_path

if TYPE_CHECKING:
    from simplot.table import Table

FORMATS = ("md", "csv", "json", "xlsx")
_LONG_COLUMNS = ["source", "page", "label", "series", "value", "unit", "chart"]


def format_of(path: Path) -> str | None:
    suffix = path.suffix.lower().removeprefix(".")
    return "json" if suffix == "jsonl" else suffix if suffix in FORMATS else None


def format_for(path: Path, asked: str | None, *others: str) -> str:
    """That which was asked for, or which the suffix names. They must agree."""
    named = format_of(path) or next((o for o in others if path.suffix.lower() == f".{o}"), None)
    if asked and named and asked != named:
        raise UsageError(f"--format {asked} does not match the suffix of {path}")
    if chosen := asked or named:
        return chosen
    raise UsageError(
        f"{path} names no format; add --format" + ", or end it with / for a folder" * (not others)
    )


def save(table: "Table", path: str | os.PathLike[str]) -> None:
    path = user_path(path)
    if (kind := format_of(path)) is None:
        raise UsageError(f"{path} must end in .csv, .json, .jsonl, .md or .xlsx")
    write(path, b"".join(encode([table], kind, several=False)))


def write(path: Path, data: bytes) -> None:
    with writing_to(path):
        path.parent.mkdir(parents=True, exist_ok=True)
        path.write_bytes(data)


def encode(tables: Iterable["Table"], kind: str, several: bool) -> Iterator[bytes]:
    """A file's bytes, as soon as each part is known, so that an interrupted run keeps its tables.

    With `several`, each table says where it came from, and CSV has one line for each value.
    """
    if kind != "xlsx":
        for index, table in enumerate(tables):
            yield _as_text(table, kind, several, number=index + 1).encode(errors="replace")
        return
    workbook = Workbook()
    try:
        for table in tables:
            workbook.add(table)
    finally:
        yield workbook.finish()


@contextmanager
def writing_to(path: Path | str) -> Iterator[None]:
    try:
        yield
    except BrokenPipeError:  # the reader has seen enough, which is no fault
        raise
    except OSError as error:
        raise OutputError(f"cannot be written: {error.strerror or error}", str(path)) from error


def _as_text(table: "Table", kind: str, several: bool, number: int) -> str:
    first = number == 1
    if kind == "json":
        return table.to_json() + "\n"
    if not several:
        return table.to_csv() if kind == "csv" else table.to_markdown()
    if kind == "md":
        heading = text.markdown_text(describe_place(table.source, table.page))
        caption = f"{text.markdown_text(table.caption)}\n\n" if table.caption else ""
        return ("" if first else "\n") + f"## {heading}\n\n{caption}{table.to_markdown()}"
    values = [
        [table.source, table.page, label, series, value, table.unit, number]
        for label, *cells in table.rows
        for series, value in zip(table.columns[1:], cells, strict=True)
    ]
    return text.csv_lines([_LONG_COLUMNS, *values] if first else values)
