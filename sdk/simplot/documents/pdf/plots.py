"""Groups a page's shapes, and tells those that may be a plot from frames and tables."""

from typing import NamedTuple

import numpy as np

from simplot.documents.pdf.edges import edges_of, gaps, inside, overlapping, sizes
from simplot.documents.pdf.layout import Layout
from simplot.documents.pdf.sheet import Edges, Flags
from simplot.geometry.shapes import Box, Span, X, Y, oriented

# In heights of a line.
_SMALLEST_PLOT = 4
_WIDEST_GAP = 7  # between the bars or the grid lines of one plot
_LABEL_REACH = 3

_TEXT_COVER = 0.2  # of a plot; text covers more of a table or of a box of notes
_GRID_COVER = 0.03  # from this, text that stands in rows and columns makes a table


class Graphics(NamedTuple):
    plots: list[Box]
    frames: list[Box]  # from the smallest
    tables: list[Box]
    others: list[Box]  # such as a legend's samples
    scales: dict[Box, tuple[bool, bool]]  # whether each plot has one at its left, and at its foot
    partings: Edges  # the prose and captions, which no figure reaches across


def graphics_of(layout: Layout, is_prose: Flags) -> Graphics:
    page = _Page(layout, is_prose)
    frames = [shape.box for shape in layout.shapes if shape.is_closed and page.is_frame(shape.box)]
    frames.sort(key=_area)
    found = Graphics([], frames, [], [], {}, layout.lines[is_prose])
    by_frame: dict[Box | None, list[Box]] = {}
    for box in (shape.box for shape in layout.shapes if shape.box not in frames):
        by_frame.setdefault(frame_of(box, frames), []).append(box)
    for frame in *frames, None:
        if frame and not inside(edges_of(found.plots), frame).any() and page.is_grid(frame):
            found.tables.append(frame)
        groups = page.grouped(by_frame.get(frame, []))
        # What stands in the cells of a table, or between grid lines, is not a plot by itself.
        for box in groups:
            is_large = min(box.x.length, box.y.length) > _SMALLEST_PLOT * layout.unit
            is_table = is_large and page.is_table(box)
            is_plot = is_large and not is_table and page.has_labels(box)
            (found.tables if is_table else found.plots if is_plot else found.others).append(box)
        # Its axes may touch it, and so be one shape with it.
        if frame and not inside(edges_of(found.plots + found.tables), frame).any():
            is_large = min(frame.x.length, frame.y.length) > 2 * _SMALLEST_PLOT * layout.unit
            is_plot = is_large and not page.is_table(frame) and page.has_labels(frame)
            (found.plots if is_plot else found.others).append(frame)
    return found._replace(scales={plot: page.scales(plot) for plot in found.plots})


def frame_of(box: Box, frames: list[Box]) -> Box | None:
    return next((frame for frame in frames if frame != box and frame.encloses(box)), None)


def _area(box: Box) -> float:
    return box.area


class _Page:
    def __init__(self, layout: Layout, is_prose: Flags) -> None:
        self._lines, self._unit = layout.lines, layout.unit
        self._labels, self._shapes = layout.lines[~is_prose], [s.box for s in layout.shapes]
        self._axes = edges_of([shape.box for shape in layout.shapes if shape.has_axes])
        width, height = sizes(layout.lines)
        is_word = layout.is_text & (width > 1.3 * height)
        is_word &= (height > layout.unit / 2) & (height < 3 * layout.unit)
        self._words, self._texts = layout.lines[is_word], layout.lines[layout.is_text & ~is_prose]

    def is_frame(self, box: Box) -> bool:
        """A frame has the labels inside it. A plot's own border has them outside."""
        if box.y.length < 3 * self._unit or inside(self._lines, box).sum() < 3:
            return False
        if not self._has_scale(box, self._labels):
            return True
        if all(self.scales(box, self._texts)):  # what it encloses may be an inset
            return False
        # Those may be a neighbour's. Markers and dashes can look like labels, so text is preferred.
        labels = self._texts if self._has_scale(box, self._texts) else self._labels
        enclosed = (s for s in self._shapes if box.area > s.area > box.area / 8 and box.encloses(s))
        return any(self._has_scale(shape, labels[inside(labels, box)]) for shape in enclosed)

    def is_table(self, box: Box) -> bool:
        return self._cover(box) > _TEXT_COVER or self.is_grid(box)

    def is_grid(self, box: Box) -> bool:
        cells = self._words[inside(self._words, box.grown(self._unit / 2))][:500]
        if len(cells) < 6 or self._cover(box) < _GRID_COVER:
            return False
        left, _, right, bottom = (abs(edge - edge[:, None]) < self._unit / 3 for edge in cells.T)
        middles = cells[:, 0] + cells[:, 2]
        in_column = left | right | (abs(middles - middles[:, None]) < self._unit / 2)
        is_cell = (in_column.sum(axis=0) > 2) & (bottom.sum(axis=0) > 1)
        return bool(is_cell.mean() > 0.75 and np.ptp(cells[is_cell, 3]) > box.y.length / 2)

    def has_labels(self, box: Box) -> bool:
        return bool(overlapping(self._labels, box.grown(4 * self._unit)).sum() >= 2)

    def grouped(self, boxes: list[Box]) -> list[Box]:
        """Shapes that overlap, or face each other across blank paper, are one."""
        groups: list[Box] = []
        for box in sorted(boxes, key=_area, reverse=True):
            while partner := self._partner(box, groups):
                groups.remove(partner)
                box = Box.enclosing([box, partner])
            groups.append(box)
        return groups

    def _partner(self, box: Box, groups: list[Box]) -> Box | None:
        apart = gaps(edges_of(groups), box)
        facing = (apart.min(axis=0) < 0) & (apart.max(axis=0) < _WIDEST_GAP * self._unit)
        for index in sorted(np.flatnonzero(facing), key=lambda n: apart[:, n].max()):
            if self._are_one(box, groups[index], X if apart[X, index] > apart[Y, index] else Y):
                return groups[index]
        return None

    def _are_one(self, a: Box, b: Box, direction: int) -> bool:
        gap, across = a[direction].gap(b[direction]), 1 - direction
        if gap < self._unit / 2:
            return True
        # Panels have a scale between them: at the foot of the upper, or at the left of the right.
        first, second = sorted((a, b), key=lambda box: box[direction].low)
        is_large = min(span.length for span in (*a, *b)) > _SMALLEST_PLOT * self._unit
        if is_large and self.scales(first if direction == Y else second)[direction]:
            return False
        # Grid lines have both ends in common, and bars at least one. Other rules have none.
        ends = [abs(p - q) < self._unit for p, q in zip(a[across], b[across], strict=True)]
        if is_large and all(ends) and all(map(self._is_a_panel, (a, b))):
            return False
        is_rule = min(a[direction].length, b[direction].length) < self._unit / 2
        if not (all(ends) if is_rule else any(ends)) and gap > 2 * self._unit:
            return False
        start = min(a[direction].high, b[direction].high)
        between = Box(*oriented(direction, Span(start, start + gap), Box.enclosing([a, b])[across]))
        texts = self._words[overlapping(self._words, between)]
        return not (sizes(texts)[X] > 8 * self._unit).any() and len(texts) < (
            3 if direction == X else 30
        )

    def _is_a_panel(self, box: Box) -> bool:
        """It has axes of its own. So has a lone bar, which is narrower."""
        has_axes = (abs(self._axes - box.edges) < self._unit).all(axis=1).any()
        is_wide = min(box.x.length, box.y.length) > 1.5 * _SMALLEST_PLOT * self._unit
        return bool(
            has_axes and is_wide and (any(self.scales(box)) or box.x.length > 12 * self._unit)
        )

    def _has_scale(self, box: Box, labels: Edges) -> bool:
        return any(self.scales(box, labels))

    def scales(self, box: Box, labels: Edges | None = None) -> tuple[bool, bool]:
        """Whether three labels stand in line along its left side, and along its foot."""
        labels = self._labels if labels is None else labels
        labels = labels[sizes(labels)[Y] > self._unit / 3]
        across, down = gaps(labels, box.grown(self._unit / 2))
        left, top, right, bottom = labels.T
        reach = _LABEL_REACH * self._unit
        is_left = (down < 0) & (left < box.x.low) & (abs(box.x.low - right) < reach)
        is_below = (across < 0) & (bottom > box.y.high) & (abs(top - box.y.high) < reach)
        ends = (np.sort(edge) for edge in (right[is_left], left[is_left], top[is_below]))
        lined_up = [bool((end[2:] - end[:-2] < self._unit / 2).any()) for end in ends]
        return any(lined_up[:2]), lined_up[2]

    def _cover(self, box: Box) -> float:
        overlaps = (-gaps(self._words, box)).clip(0)
        return float(overlaps.prod(axis=0).sum() / box.area)
