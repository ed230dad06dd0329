"""The rows and columns of a sheet that are hidden, which Office leaves out of its charts."""

import re

from openpyxl.utils.cell import range_boundaries

_HIDDEN = re.compile(rb'<(?:\w+:)?(row|col) ([^>]*\bhidden="(?:1|true)"[^>]*)>')


def hidden_points(sheet: bytes, reference: str) -> list[bool]:
    """For each cell of a range in one row or column."""
    rows, columns = set(), set[int]()
    for kind, text in _HIDDEN.findall(sheet):
        given = {name: int(value) for name, value in re.findall(rb'\b(r|min|max)="(\d+)"', text)}
        if kind == b"row":
            rows.add(given.get(b"r"))
        else:
            columns.update(range(given[b"min"], given[b"max"] + 1))
    left, top, right, bottom = range_boundaries(reference)
    return [
        y in rows or x in columns for y in range(top, bottom + 1) for x in range(left, right + 1)
    ]
