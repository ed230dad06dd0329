"""The decoder's markup: cells are split by `|`, and rows by a newline written as a byte token."""

import re

TITLE = "TITLE"
CELL_BREAK = "|"
NEWLINE = "<0x0A>"

# A newline with no space beside it is one that the chart itself has, in a wrapped label.
_ROW_BREAK = re.compile(r" \n|\n(?= |$)")
_BYTES = re.compile(r"(?:<0x[0-9A-F]{2}>)+")


def is_break(piece: str) -> bool:
    return CELL_BREAK in piece or NEWLINE in piece


def without_last_cell(raw: str) -> str:
    return raw[: max(raw.rfind(CELL_BREAK), raw.rfind(NEWLINE), 0)]


def split_lines(raw: str) -> list[list[str]]:
    """The cells of each line that holds any text."""
    text = _BYTES.sub(_decode, raw)
    lines = (
        [" ".join(cell.split()) for cell in line.split(CELL_BREAK)]
        for line in _ROW_BREAK.split(text)
    )
    return [line for line in lines if any(line)]


def _decode(tokens: re.Match[str]) -> str:
    digits = tokens[0].replace("<0x", "").replace(">", "")
    return bytes.fromhex(digits).decode(errors="replace")
