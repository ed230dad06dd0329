"""Grows each plot to take in its labels, legend and title, and finds its caption."""

from collections.abc import Callable
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from simplot.documents.pdf.edges import edges_of, gaps, inside, overlapping
from simplot.documents.pdf.layout import Layout
from simplot.documents.pdf.plots import Graphics, frame_of, graphics_of
from simplot.documents.pdf.prose import blocks_of, captions_near
from simplot.documents.pdf.sheet import Edges, Flags
from simplot.geometry.shapes import Box, Span

# In heights of a line, across and down.
_REACH = np.array([4.5, 3.2])  # from what the figure has so far
_FARTHEST = np.array([30, 12])  # from its plot
_CAPTION_REACH = 7

_SMALLEST_PICTURE = 60  # points a side


class Figure(NamedTuple):
    box: Box
    caption: Box | None


def figures_of(layout: Layout, read: Callable[[Box], str]) -> list[Figure]:
    """In reading order. `read` gives the page's text in a box."""
    blocks, is_prose = blocks_of(layout), np.zeros(len(layout.lines), bool)
    for block in blocks:
        is_prose[block.lines] = block.is_prose
    graphics = graphics_of(layout, is_prose)
    pictures = [box for box in layout.pictures if _may_be_a_figure(box, layout, is_prose)]
    if not (graphics.plots or pictures):
        return []
    inserts = [
        box.grown(layout.unit / 2)
        for box in layout.inserts
        if any(box.grown(layout.unit / 2).encloses(plot) for plot in graphics.plots)
    ]
    graphics = graphics._replace(frames=sorted(graphics.frames + inserts, key=lambda b: b.area))
    captions = captions_near(layout, graphics.plots, read)
    is_apart = is_prose.copy()
    for _, lines in captions:
        is_apart[lines] = True
    # A title of several lines is taken whole.
    titles = [block.box for block in blocks if not is_apart[block.lines].any()]
    pieces = np.concatenate([layout.lines[~is_apart], edges_of(titles + graphics.others)])
    obstacles = np.concatenate([layout.lines[is_apart], edges_of(graphics.tables)])
    boxes = _grown(graphics, pieces, obstacles, layout.unit) if graphics.plots else []
    for picture in pictures:
        boxes = _with_picture(boxes, picture, graphics, picture == layout.backdrop)
    figures = [
        _finished(box, boxes, graphics, [caption for caption, _ in captions], layout, is_prose)
        for box in boxes
    ]
    return _in_reading_order(figures)


def _may_be_a_figure(picture: Box, layout: Layout, is_prose: Flags) -> bool:
    """A scan or a background has prose in it, and a logo has hardly any lines."""
    held = inside(layout.lines, picture.grown(layout.unit / 2))
    is_large = min(picture.x.length, picture.y.length) > _SMALLEST_PICTURE
    return bool(
        is_large and held.sum() >= 4 and not overlapping(layout.lines[is_prose], picture).any()
    )


def _with_picture(
    boxes: list[Box], picture: Box, graphics: Graphics, is_the_page: bool
) -> list[Box]:
    """A picture is one figure, unless it has panels, or is the scan of a page with more on it."""
    parts = [box for box in boxes if box.within(picture).area > min(box.area, picture.area) / 2]
    if inside(edges_of(graphics.scaled), picture).sum() > 1:
        return boxes
    if is_the_page and (graphics.tables or len(parts) != 1 or parts[0].area < picture.area / 4):
        return boxes
    return [box for box in boxes if box not in parts] + [Box.enclosing([picture, *parts])]


def _grown(graphics: Graphics, pieces: Edges, obstacles: Edges, unit: float) -> list[Box]:
    """The nearest piece goes first, so that each joins the plot that it belongs to."""
    boxes, bounds = list(graphics.plots), []
    is_open = np.ones((len(boxes), len(pieces)), bool)
    for index, plot in enumerate(boxes):
        is_open[index] = (_FARTHEST * unit > gaps(pieces, plot).T).all(axis=1)
        if frame := frame_of(plot, graphics.frames):
            is_open[index] &= inside(pieces, frame)
        for frame in filter(None, (frame_of(other, graphics.frames) for other in boxes)):
            is_open[index] &= frame.encloses(plot) | ~inside(pieces, frame)
        bounds.append(obstacles[~overlapping(obstacles, plot)])
    for plot in boxes:
        is_open[:, inside(pieces, plot)] = False
    distances = np.array([_distances(pieces, box, unit) for box in boxes])
    while (left := np.where(is_open, distances, np.inf)).min(initial=np.inf) < 1:
        index, piece = divmod(int(left.argmin()), len(pieces))
        larger = Box.enclosing([boxes[index], Box.of_edges(pieces[piece])])
        others = edges_of(boxes)[~overlapping(edges_of(boxes), boxes[index])]
        is_open[index, piece] = False
        if _is_the_text_below(Box.of_edges(pieces[piece]), boxes[index], unit):
            continue
        if not overlapping(np.concatenate([bounds[index], others]), larger.grown(-unit / 4)).any():
            boxes[index], distances[index] = larger, _distances(pieces, larger, unit)
            is_open[:, inside(pieces, larger)] = False
    return boxes


def _is_the_text_below(piece: Box, box: Box, unit: float) -> bool:
    """A page's text goes on from its margin, after a space."""
    is_long = piece.x.length > 12 * unit
    return is_long and piece.y.low > box.y.high + unit and piece.x.low < box.x.low + unit / 2


def _distances(pieces: Edges, box: Box, unit: float) -> NDArray[np.float64]:
    """Within reach below 1."""
    return np.asarray((gaps(pieces, box).T / (_REACH * unit)).max(axis=1))


def _finished(
    box: Box,
    boxes: list[Box],
    graphics: Graphics,
    captions: list[Box],
    layout: Layout,
    is_prose: Flags,
) -> Figure:
    frame = frame_of(box, graphics.frames)
    if frame and inside(edges_of(boxes + graphics.tables), frame).sum() == 1:
        # All that a frame holds belongs to its one chart, unless it frames a page or a slide.
        held = layout.lines[inside(layout.lines, frame) & ~is_prose]
        box = Box.enclosing([box, *map(Box.of_edges, held)]) if frame.area < 3 * box.area else box
    caption = _caption_of(box, boxes, captions, layout.unit)
    if caption and caption.y.middle < box.y.low:  # it serves as the title
        larger = Box.enclosing([box, caption])
        box = larger if overlapping(edges_of(boxes), larger).sum() == 1 else box
    return Figure(box, caption)


def _caption_of(box: Box, boxes: list[Box], captions: list[Box], unit: float) -> Box | None:
    """The nearest above or below. Panels share that of the one which is next to it."""

    def distance(caption: Box, figure: Box) -> float:
        return caption.y.gap(figure.y) + 2 * max(caption.x.gap(figure.x), 0)

    def is_anothers(caption: Box) -> bool:
        return any(
            distance(caption, other) < distance(caption, box) and other.y.gap(box.y) > 0
            for other in boxes
        )

    near = [c for c in captions if distance(c, box) < _CAPTION_REACH * unit]
    return min(near, key=lambda c: (is_anothers(c), distance(c, box)), default=None)


def _in_reading_order(figures: list[Figure]) -> list[Figure]:
    rows: list[tuple[Span, list[Figure]]] = []
    for figure in sorted(figures, key=lambda figure: figure.box.y.low):
        if not rows or rows[-1][0].distance(figure.box.y.middle):
            rows.append((figure.box.y, []))
        rows[-1][1].append(figure)
    return [figure for _, row in rows for figure in sorted(row, key=lambda f: f.box.x.low)]
