"""Tells running text and captions from the labels of a chart."""

from collections.abc import Callable
from typing import NamedTuple

import numpy as np

from simplot.documents.captions import is_caption
from simplot.documents.pdf.edges import box_around, sizes
from simplot.documents.pdf.layout import Layout
from simplot.documents.pdf.sheet import Edges, Flags
from simplot.geometry.shapes import Box

# In heights of a line, which holds about two letters in each.
_LONG_LINE = 12
_FULL_LINE = 35
_WIDEST_LEADING = 2.2  # double spacing
_TIGHT_LEADING = 0.9


class Block(NamedTuple):
    box: Box
    lines: list[int]
    is_prose: bool


def blocks_of(layout: Layout) -> list[Block]:
    """Long lines that follow one another, each run with its short last line."""
    lines, (width, height) = layout.lines, sizes(layout.lines)
    free, blocks = layout.is_text & (height > layout.unit / 3), []
    for first in sorted(np.flatnonzero(width > _LONG_LINE * height), key=lambda n: lines[n, 1]):
        if free[first]:
            run = _run_from(int(first), lines, free, _WIDEST_LEADING)
            widths = width[run] / np.median(height[run])
            is_prose = len(run) > 3 or (len(run) == 3 and np.median(widths) > _FULL_LINE)
            blocks.append(Block(box_around(lines[run]), run, bool(is_prose)))
    return blocks


def captions_near(
    layout: Layout, plots: list[Box], read: Callable[[Box], str]
) -> list[tuple[Box, list[int]]]:
    """Each with its lines. A caption's number may stand on a line of its own."""
    lines, found = layout.lines, []
    free = layout.is_text.copy()
    width, height = sizes(lines)
    for first in sorted(np.flatnonzero(width > 2.5 * height), key=lambda n: lines[n, 1]):
        line = Box.of_edges(lines[first])
        if free[first] and is_caption(read(line)):
            beside = (abs(lines[:, 1] - line.y.low) < layout.unit / 2) & (
                abs(lines[:, 0] - line.x.high - layout.unit) < layout.unit
            )
            run = [*_run_from(int(first), lines, free, _TIGHT_LEADING), *np.flatnonzero(beside)]
            box = box_around(lines[run])
            if not any(plot.holds(box.centre) and plot.holds(line.centre) for plot in plots):
                found.append((box, run))
    return found


def _run_from(first: int, lines: Edges, free: Flags, leading: float) -> list[int]:
    """It ends after a line that leaves room for more, or where the spacing widens."""
    (width, height), (left, top, right, bottom) = sizes(lines), lines.T
    run, pitch = [first], np.inf
    while True:
        last = run[-1]
        free[last], size, below = False, height[last], top - bottom[last]
        is_tight = below < _TIGHT_LEADING * size
        # A first line may be indented, and a title centred.
        is_aligned = abs(left - left[last]) < (4 if last == first else 1) * size
        is_aligned |= is_tight & (abs(left + right - left[last] - right[last]) < 2 * size)
        follows = free & is_aligned & (below > -size / 2) & (below < leading * size)
        follows &= (height > 0.55 * size) & (height < 1.6 * size) & (width > 1.5 * size)
        if not follows.any():
            return run
        line = int(np.flatnonzero(follows)[below[follows].argmin()])
        step, is_number = bottom[line] - bottom[last], last == first and width[last] < 8 * size
        is_full = width[last] > max(_LONG_LINE * size, 0.6 * width[line])
        is_stray = not is_tight[line] and width[line] < _LONG_LINE * size
        if step > pitch + size / 2 or is_stray or not (is_full or is_number):
            return run
        run.append(line)
        pitch = pitch if is_number else min(pitch, step)
