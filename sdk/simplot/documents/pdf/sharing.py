"""Finds what a plot needs and does not have beside it: a far legend, or a neighbour's labels."""

from typing import NamedTuple

import numpy as np

from simplot.documents.pdf.edges import edges_of, gaps, inside, overlapping, sizes
from simplot.documents.pdf.layout import Layout
from simplot.documents.pdf.plots import Graphics, frame_of
from simplot.geometry.shapes import Box, Span, X, Y

# In heights of a line.
_LEGEND_REACH = 30
_ENTRY_GAP = 4


class Loan(NamedTuple):
    """A part of the page that is drawn beside a figure."""

    box: Box
    shift: complex


def legends_of(layout: Layout, plots: list[Box]) -> list[Box]:
    """Two or more entries outside any plot, each a sample and then a text."""
    unit, entries = layout.unit, []
    marks = np.concatenate([layout.specks, edges_of([shape.box for shape in layout.shapes])])
    width, height = sizes(marks)
    marks = marks[(width > 0.55 * unit) & (width < 5 * unit) & (height < 1.8 * unit)]
    is_free = ~np.any([overlapping(layout.runs, plot) for plot in plots], axis=0)
    for text in map(Box.of_edges, layout.runs[is_free]):
        is_level = abs((marks[:, 1] + marks[:, 3]) / 2 - text.y.middle) < unit / 2
        samples = marks[is_level & (abs(text.x.low - marks[:, 2] - 0.8 * unit) < unit)]
        if len(samples) and text.x.length < 25 * unit:
            entries.append(Box.enclosing([text, *map(Box.of_edges, samples)]))
    groups: list[list[Box]] = []
    for entry in entries:
        near = [
            g for g in groups if max(map(Span.gap, entry, Box.enclosing(g))) < _ENTRY_GAP * unit
        ]
        groups = [g for g in groups if g not in near] + [[entry, *(e for g in near for e in g)]]
    boxes = [Box.enclosing(group).grown(unit / 4) for group in groups if len(group) > 1]
    return [box for box in boxes if not overlapping(edges_of(plots), box).any()]


def loans_to(
    plot: Box, figures: dict[Box, Box], graphics: Graphics, legends: list[Box], unit: float
) -> list[Loan]:
    """`figures` has each plot's box with its labels."""
    own, loans = figures[plot], []
    alike = [other for other in graphics.plots if _are_panels(plot, other, graphics, unit)]
    for direction, side in (X, 0), (Y, 1):  # the scale at the left, and that at the foot
        lenders = [
            other
            for other in alike
            if graphics.scales[other][side]
            and abs(other[1 - direction].middle - plot[1 - direction].middle) < unit
            and (other[direction].low < plot[direction].low) == (direction == X)
        ]
        if lenders and not graphics.scales[plot][side]:
            lender = min(lenders, key=lambda other: other[direction].gap(plot[direction]))
            loans.append(_labels_of(lender, figures[lender], own, direction, unit))
    shared = [legend for legend in legends if _nearest(legend, graphics, unit) in alike]
    theirs = [legend for legend in shared if _nearest(legend, graphics, unit) == plot]
    owners = {_nearest(legend, graphics, unit) for legend in shared}
    for legend in theirs or (shared if len(owners) == 1 else []):
        right = max([own.x.high, *(loan.box.x.high + loan.shift.real for loan in loans)])
        beside = complex(right + unit - legend.x.low, plot.y.middle - legend.y.middle)
        foot = max([own.y.high, *(loan.box.y.high + loan.shift.imag for loan in loans)])
        below = complex(plot.x.middle - legend.x.middle, foot + unit - legend.y.low)
        if not own.grown(unit / 2).encloses(legend):
            loans.append(Loan(legend, below if legend.y.length < 2.5 * unit else beside))
    return loans


def _are_panels(a: Box, b: Box, graphics: Graphics, unit: float) -> bool:
    is_alike = all(abs(p.length - q.length) < 1.5 * unit for p, q in zip(a, b, strict=True))
    is_in_line = any(abs(p.middle - q.middle) < unit for p, q in zip(a, b, strict=True))
    between = Box.enclosing([a, b])
    is_parted = inside(graphics.partings, between.grown(_ENTRY_GAP * unit)).any()
    is_framed_alike = frame_of(a, graphics.frames) == frame_of(b, graphics.frames)
    return a == b or (is_alike and is_in_line and is_framed_alike and not is_parted)


def _labels_of(lender: Box, its_figure: Box, own: Box, direction: int, unit: float) -> Loan:
    if direction == X:
        labels = Box(
            Span(its_figure.x.low, lender.x.low),
            Span(lender.y.low - unit, lender.y.high + unit / 2),
        )
        return Loan(labels, own.x.low - lender.x.low)
    labels = Box(
        Span(lender.x.low - unit, its_figure.x.high), Span(lender.y.high, its_figure.y.high)
    )
    return Loan(labels, 1j * (own.y.high - lender.y.high))


def _nearest(legend: Box, graphics: Graphics, unit: float) -> Box | None:
    """With no prose or caption between them, and no frame but the legend's own."""
    apart = gaps(edges_of(graphics.plots), legend).max(axis=0)
    plot, frame = (
        graphics.plots[apart.argmin()],
        frame_of(graphics.plots[apart.argmin()], graphics.frames),
    )
    is_parted = overlapping(graphics.partings, Box.enclosing([plot, legend])).any()
    is_near = apart.min() < _LEGEND_REACH * unit and (frame is None or frame.encloses(legend))
    return plot if is_near and not is_parted else None
