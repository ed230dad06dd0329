"""Grows each plot to take in the labels, legend and title around it."""

import numpy as np
from numpy.typing import NDArray

from simplot.documents.pdf.edges import edges_of, gaps, inside, overlapping
from simplot.documents.pdf.plots import Graphics, frame_of
from simplot.documents.pdf.sheet import Edges
from simplot.geometry.shapes import Box, Y

# In heights of a line, across and down.
_REACH = np.array([4.5, 3.2])  # from what the figure has so far
_FARTHEST = np.array([30, 12])  # from its plot


def grown(graphics: Graphics, pieces: Edges, obstacles: Edges, unit: float) -> list[Box]:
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
    distances = np.array([_distances(pieces, box, box, unit) for box in boxes])
    while (left := np.where(is_open, distances, np.inf)).min(initial=np.inf) < 1:
        index, piece = divmod(int(left.argmin()), len(pieces))
        plot = graphics.plots[index]
        larger = Box.enclosing([boxes[index], Box.of_edges(pieces[piece])])
        others = edges_of(boxes)[~overlapping(edges_of(boxes), boxes[index])]
        is_open[index, piece] = False
        if _is_the_pages_text(Box.of_edges(pieces[piece]), boxes[index], plot, unit):
            continue
        if not overlapping(np.concatenate([bounds[index], others]), larger.grown(-unit / 4)).any():
            boxes[index], distances[index] = larger, _distances(pieces, larger, plot, unit)
            is_open[:, inside(pieces, larger)] = False
    return boxes


def _is_the_pages_text(piece: Box, box: Box, plot: Box, unit: float) -> bool:
    """It starts at the page's margin, after a space. Above a title, it is in smaller type."""
    is_long = piece.x.length > 12 * unit and piece.x.low < box.x.low + unit / 2
    is_above_a_title = piece.y.high < box.y.low - unit and box.y.low < plot.y.low - unit
    is_a_sentence = piece.x.length > 30 * unit and piece.y.length < 1.25 * unit
    return is_long and (piece.y.low > box.y.high + unit or (is_above_a_title and is_a_sentence))


def _distances(pieces: Edges, box: Box, plot: Box, unit: float) -> NDArray[np.float64]:
    """Within reach below 1. A title that is centred above its plot may stand far from it."""
    apart = gaps(pieces, box)
    is_centred = abs(pieces[:, 0] + pieces[:, 2] - 2 * plot.x.middle) < unit
    apart[Y] /= np.where(is_centred & (pieces[:, 3] < plot.y.low), 3, 1)
    return np.asarray((apart.T / (_REACH * unit)).max(axis=1))
