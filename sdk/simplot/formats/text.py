"""A table as CSV, Markdown or HTML."""

import csv
import io
import re
from collections.abc import Iterable, Sequence
from decimal import Decimal
from html import escape
from typing import TYPE_CHECKING

if TYPE_CHECKING:
    from simplot.table import Cell, Table

# What starts a formula, also after a semicolon or tab: some locales split cells there instead.
_FORMULA_START = re.compile(r"(^|[;\t\r\n])(?=[\s\"]*[-+=@＝＋－＠])")
_SIGNED_NUMBER = re.compile(r"[-+]\d[\d.,]*%?|-")
# Marks that act anywhere in a line. An underscore inside a word does not.
_MARKDOWN_MARK = re.compile(r"[\\`*\[\]<>|~$]|&(?=#?\w+;)|(?<![^\W_])_|_(?![^\W_])")
_CONTROL = re.compile(r"[\x00-\x1f\x7f-\x9f\u2028\u2029]")


def plain(cell: "Cell") -> str:
    """A number has no exponent, and a missing value is empty."""
    if isinstance(cell, float):
        return format(Decimal(repr(cell)), "f")
    return "" if cell is None else str(cell)


def printable(text: str) -> str:
    """On one line, and with nothing that a terminal would obey."""
    return _CONTROL.sub(" ", text)


def csv_lines(rows: Iterable[Sequence["Cell"]]) -> str:
    buffer = io.StringIO()
    csv.writer(buffer, lineterminator="\n").writerows([_csv_cell(c) for c in row] for row in rows)
    return buffer.getvalue()


def markdown(table: "Table") -> str:
    grid = [[markdown_text(plain(cell)) for cell in row] for row in table.rows]
    grid.insert(0, [markdown_text(name) for name in table.columns])
    widths = [max(3, *map(len, column)) for column in zip(*grid, strict=True)]
    grid.insert(1, ["-" * widths[0], *("-" * (width - 1) + ":" for width in widths[1:])])
    lines = []
    for label, *values in grid:
        cells = [label.ljust(widths[0]), *map(str.rjust, values, widths[1:])]
        lines.append(f"| {' | '.join(cells)} |\n")
    caption = _caption(table)
    return (f"**{markdown_text(caption)}**\n\n" if caption else "") + "".join(lines)


def markdown_text(text: str) -> str:
    return _MARKDOWN_MARK.sub(r"\\\g<0>", printable(text))


def html(table: "Table") -> str:
    def line(tag: str, cells: Sequence["Cell"]) -> str:
        return "".join(f"<{tag}>{escape(plain(cell))}</{tag}>" for cell in cells)

    body = "".join(f"<tr>{line('td', row)}</tr>" for row in table.rows)
    notes = [f"Confidence {table.confidence:.2f}", *table.warnings]
    return (
        # The classes keep a notebook from typesetting what stands between two dollar signs.
        '<div class="tex2jax_ignore mathjax_ignore">'
        f"<table>{line('caption', [_caption(table)])}"
        f"<thead><tr>{line('th', table.columns)}</tr></thead><tbody>{body}</tbody></table>"
        f"<ul>{line('li', notes)}</ul></div>"
    )


def _csv_cell(cell: "Cell") -> str:
    if isinstance(cell, str) and not _SIGNED_NUMBER.fullmatch(cell):
        return _FORMULA_START.sub(r"\1'", cell)
    return plain(cell)


def _caption(table: "Table") -> str:
    if table.title and table.unit:
        return f"{table.title} ({table.unit})"
    return table.title or (f"Values in {table.unit}" if table.unit else "")
