"""Puts together each figure of a page, with its caption."""

from collections.abc import Callable
from typing import NamedTuple

import numpy as np

from simplot.documents.pdf.edges import edges_of, inside, overlapping
from simplot.documents.pdf.growing import grown
from simplot.documents.pdf.layout import Layout
from simplot.documents.pdf.plots import Graphics, frame_of, graphics_of
from simplot.documents.pdf.prose import blocks_of, captions_near
from simplot.documents.pdf.sharing import Loan, legends_of, loans_to
from simplot.documents.pdf.sheet import Flags
from simplot.geometry.shapes import Box, Span

_CAPTION_REACH = 7  # heights of a line

_LONGEST_CAPTION = 8  # lines, with its notes
_SMALLEST_PICTURE = 60  # points a side


class Figure(NamedTuple):
    box: Box
    caption: Box | None
    loans: list[Loan]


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
    graphics = graphics._replace(partings=layout.lines[is_apart])
    legends = legends_of(layout, graphics.plots) if graphics.plots else []
    # A title of several lines is taken whole, and so is a legend.
    wholes = [block.box for block in blocks if not is_apart[block.lines].any()] + graphics.others
    pieces = np.concatenate([layout.lines[~is_apart], edges_of(wholes)])
    for legend in legends:
        pieces = pieces[~overlapping(pieces, legend)]
    pieces = np.concatenate([pieces, edges_of(legends if len(graphics.plots) == 1 else [])])
    obstacles = np.concatenate([graphics.partings, edges_of(graphics.tables)])
    boxes = grown(graphics, pieces, obstacles, layout.unit) if graphics.plots else []
    by_plot = dict(zip(graphics.plots, boxes, strict=True))
    for picture in pictures:
        boxes = _with_picture(boxes, picture, graphics, picture == layout.backdrop)
    figures = []
    for box in boxes:
        plot = next((plot for plot in by_plot if by_plot[plot] == box), None)
        box = _with_its_frame(box, boxes, graphics, layout)
        caption = _caption_of(box, boxes, [caption for caption, _ in captions], layout.unit)
        is_untitled = plot is not None and box.y.low > plot.y.low - 1.5 * layout.unit
        if caption and is_untitled and caption.y.middle < box.y.low:
            larger = Box.enclosing([box, caption])
            box = larger if overlapping(edges_of(boxes), larger).sum() == 1 else box
        loans = (
            loans_to(plot, by_plot | {plot: box}, graphics, legends, layout.unit) if plot else []
        )
        figures.append(Figure(box, caption, loans))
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
    if sum(all(scales) and picture.encloses(plot) for plot, scales in graphics.scales.items()) > 1:
        return boxes
    if is_the_page and (graphics.tables or len(parts) != 1 or parts[0].area < picture.area / 4):
        return boxes
    return [box for box in boxes if box not in parts] + [Box.enclosing([picture, *parts])]


def _with_its_frame(box: Box, boxes: list[Box], graphics: Graphics, layout: Layout) -> Box:
    """All that a frame holds belongs to its one chart, unless it frames a page or a slide."""
    frame = frame_of(box, graphics.frames)
    if not frame or inside(edges_of(boxes + graphics.tables), frame).sum() > 1:
        return box
    if frame.area > 3 * box.area or inside(graphics.partings, frame).sum() > _LONGEST_CAPTION:
        return box
    return Box.enclosing([box, *map(Box.of_edges, layout.lines[inside(layout.lines, frame)])])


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
