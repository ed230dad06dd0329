"""Parts a page into lines of text and shapes.

It works on pixels, so that a scan, a picture and a drawing are all treated alike.
"""

import math
from typing import Any, NamedTuple

import cv2
import numpy as np
from numpy.typing import NDArray

from simplot.documents.pdf.edges import box_around, sizes
from simplot.documents.pdf.sheet import Edges, Flags, Sheet
from simplot.geometry.shapes import Box

Grey = NDArray[np.uint8]

_PAGE_AREA = 800_000  # pixels; the small print of a letter-size page then keeps its letters apart
_LONGEST_SIDE = 8000
_TALLEST_LETTER = 20  # pixels at that size
_USUAL_LINE = 10
_FEWEST_LINES = 4  # a scan may have a stamp or a page number as text
_FAINTEST_EDGE = 9  # of 255; a pale panel or grid line has more
_MOST_SHAPES = 400  # the largest are kept


class Shape(NamedTuple):
    box: Box
    is_closed: bool  # it runs along all four sides of its box
    has_axes: bool  # or at least along the left and the foot


class Layout(NamedTuple):
    """In points."""

    lines: Edges  # with specks, such as markers, that cannot be told from a letter
    is_text: Flags  # of each line: it is the file's own text, or the file has none to go by
    runs: Edges  # of the file's own text, before they are joined
    specks: Edges
    shapes: list[Shape]
    inserts: list[Box]
    pictures: list[Box]
    backdrop: Box | None  # a picture that covers the page
    unit: float  # the usual height of a line


def layout_of(sheet: Sheet) -> Layout:
    scale = min(math.sqrt(_PAGE_AREA / sheet.box.area), _LONGEST_SIDE / max(sheet.box.edges))
    # With a margin, so that what fills it has an edge.
    drawn = box_around(sheet.drawn).within(sheet.box).grown(3 / scale)
    grey, corner = sheet.render_graphics(drawn, scale), np.tile(drawn.edges[:2], 2)
    letters = _letters(grey)
    shapes = [
        Shape(Box.of_edges(edges / scale + corner), all(sides), sides[1] and sides[2])
        for edges, sides in _shapes(grey, letters)
    ]
    runs, specks = _runs(sheet.characters * scale), letters + corner * scale
    lines, is_text = _lines(runs, specks, sheet.box, scale)
    is_text |= is_text.sum() < _FEWEST_LINES
    width, height = sizes(lines)
    wordy = height[is_text & (width > 1.5 * height) & (height > 3)]
    unit = np.median(wordy) if len(wordy) else _USUAL_LINE
    pictures = [picture.box.within(sheet.box) for picture in sheet.pictures]
    backdrop = next(filter(sheet.is_covered_by, pictures), None)
    return Layout(
        lines / scale,
        is_text,
        runs / scale,
        specks / scale,
        shapes,
        sheet.inserts,
        pictures,
        backdrop,
        float(unit) / scale,
    )


def _runs(characters: Edges) -> Edges:
    """Joins those that follow closely. One string of a file may hold all of an axis' labels."""
    if not len(characters):
        return characters
    before, after, longest = characters[:-1], characters[1:], sizes(characters).max(axis=0)
    apart = np.maximum(before[:, :2], after[:, :2]) - np.minimum(before[:, 2:], after[:, 2:])
    reach = 0.9 * np.maximum(np.maximum(longest[:-1], longest[1:]), np.median(longest))
    starts = np.flatnonzero(np.r_[True, (apart.max(axis=1) > reach) | (apart.min(axis=1) > 1)])
    lows, highs = np.minimum.reduceat(characters, starts), np.maximum.reduceat(characters, starts)
    return np.hstack([lows[:, :2], highs[:, 2:]])


def _letters(grey: Grey) -> Edges:
    """Those that are drawn or scanned."""
    light = grey if np.median(grey[::8, ::8]) > 100 else ~grey
    paper = cv2.morphologyEx(light, cv2.MORPH_CLOSE, np.ones((7, 7), np.uint8))  # or a cell's shade
    ink = light < cv2.convertScaleAbs(paper, alpha=0.72)
    edges, areas, _ = _components(ink)
    width, height = sizes(edges)
    filled, longest = areas / (width * height), np.maximum(width, height)
    is_small = longest < _TALLEST_LETTER / 2
    # Blurred letters run together. Unlike a bar or a rule, they neither fill their box nor ring it.
    is_word = (np.minimum(width, height) < _TALLEST_LETTER) & (filled > 0.22) & (filled < 0.85)
    is_word &= longest < np.minimum(8 * np.minimum(width, height), 4 * _TALLEST_LETTER)
    return np.asarray(edges[is_small | is_word])


def _shapes(grey: Grey, letters: Edges) -> list[tuple[Edges, list[bool]]]:
    contrast = cv2.morphologyEx(grey, cv2.MORPH_GRADIENT, np.ones((2, 2), np.uint8))
    outlines = contrast > _FAINTEST_EDGE + 3.5 * np.median(contrast[::8, ::8])  # above the noise
    for left, top, right, bottom in np.add(letters, [-2, -2, 3, 3]).clip(0).astype(int).tolist():
        outlines[top:bottom, left:right] = False
    edges, _, labels = _components(outlines)
    longest = sizes(edges).max(axis=0)
    largest = [n for n in np.argsort(-longest, kind="stable")[:_MOST_SHAPES] if longest[n] > 6]
    return [
        (edges[n], _sides_followed(labels[Box.of_edges(edges[n]).pixels], n + 1)) for n in largest
    ]


def _sides_followed(labels: NDArray[np.int32], label: int) -> list[bool]:
    """The top, the foot, the left and the right. A scan may be a little askew."""
    rim = 4 + max(labels.shape) // 40
    sides = labels[:rim], labels[-rim:], labels[:, :rim].T, labels[:, -rim:].T
    return [bool((side == label).any(axis=0).mean() > 0.9) for side in sides]


def _lines(runs: Edges, letters: Edges, page: Box, scale: float) -> tuple[Edges, Flags]:
    """Joins the pieces that stand side by side, as words do. Flags the lines that hold a run."""
    mask = np.zeros([math.ceil(span.length * scale) + 1 for span in page[::-1]], bool)
    limits = np.tile(mask.shape[::-1], 2) - 1
    runs = runs[(runs[:, :2] < limits[:2]).all(axis=1) & (runs[:, 2:] > 0).all(axis=1)]
    pieces = np.concatenate([runs, letters])
    height = pieces[:, 3] - pieces[:, 1]
    is_upright = height > np.maximum(2 * (pieces[:, 2] - pieces[:, 0]), _TALLEST_LETTER)
    # A small letter reaches across a space as far as a tall one does.
    tall = (
        np.percentile(height[height > 3], 85)
        if len(runs) < _FEWEST_LINES < (height > 3).sum()
        else 6
    )
    beside = np.where(is_upright, 0, 0.45 * np.minimum(np.maximum(height, tall), _TALLEST_LETTER))
    inset = 0.25 * height.clip(0, _TALLEST_LETTER)
    cores = (pieces + np.column_stack([-beside, inset, beside, -inset])).clip(0, limits).astype(int)
    for left, top, right, bottom in cores.tolist():
        mask[top : bottom + 1, left : right + 1] = True
    count, labels = cv2.connectedComponents(mask.view(np.uint8), connectivity=4)
    lines = np.tile([np.inf, np.inf, -np.inf, -np.inf], (count - 1, 1))
    owners = labels[cores[:, 1], cores[:, 0]] - 1
    np.minimum.at(lines[:, :2], owners, pieces[:, :2])
    np.maximum.at(lines[:, 2:], owners, pieces[:, 2:])
    is_kept = sizes(lines).max(axis=0) > 2.5
    return lines[is_kept], np.isin(np.flatnonzero(is_kept), owners[: len(runs)])


def _components(mask: NDArray[np.bool_]) -> tuple[Edges, NDArray[Any], NDArray[Any]]:
    """Their edges and areas, and a map of their numbers from 1."""
    _, labels, stats, _ = cv2.connectedComponentsWithStats(mask.view(np.uint8))
    corners = stats[1:, :2].astype(float)
    return np.hstack([corners, corners + stats[1:, 2:4]]), stats[1:, 4], labels
