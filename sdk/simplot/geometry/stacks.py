"""Arranges the detected rectangles into stacks of bars that stand on a baseline."""

from dataclasses import dataclass
from statistics import fmean, median

import numpy as np

from simplot.geometry.chart import Chart
from simplot.geometry.picture import SAME_COLOUR, Floats, Picture, distance
from simplot.geometry.segments import Column
from simplot.geometry.shapes import Box, Span, X, Y, chains, oriented
from simplot.geometry.strokes import Strokes

TOUCHING = 3.5  # pixels between bars that are drawn with a seam or an outline


@dataclass(eq=False)
class Bar:
    across: Span
    along: Span  # the value axis
    look: Floats


Stack = list[Bar]


def look_of(picture: Picture, box: Box) -> Floats:
    """A fill's colour, and how busy it is in four directions, which tells hatchings apart."""
    patch = picture.patch(Box(*(span.grown(-min(2.5, span.length / 4)) for span in box)))
    patch = patch[:200, :200]
    grey, busy = patch.mean(axis=2), [0.0] * 4
    if min(grey.shape) > 2:
        corner = grey[:-1, :-1]
        pairs = (corner, grey[1:, :-1]), (corner, grey[:-1, 1:]), (corner, grey[1:, 1:])
        busy = [float(abs(a - b).mean()) for a, b in (*pairs, (grey[1:, :-1], grey[:-1, 1:]))]
    return np.array([*np.median(patch[::2, ::2], axis=(0, 1)), *np.multiply(busy, 0.4)], np.float32)


def is_plain(look: Floats) -> bool:
    return bool(look[3:].max() < SAME_COLOUR / 2)


def find_stacks(chart: Chart, strokes: Strokes) -> tuple[int, list[Stack]]:
    """The direction in which the bars grow, and the stacks in order across it."""
    boxes = [
        box for box in chart.scene.bars if _could_be_bar(chart, box) and not strokes.covers(box)
    ]
    if not boxes:
        return Y, []
    direction = max((Y, X), key=lambda option: _regularity(chart, boxes, option))
    thickness = _usual_thickness(boxes, direction)
    boxes = [box for box in boxes if (box[1 - direction].length + 1) / (thickness + 1) > 0.6]
    bars = sorted(
        (measured_bar(chart.picture, box, direction) for box in boxes),
        key=lambda b: b.across.middle,
    )
    stacks = chains(bars, lambda a, b: b.across.middle - a.across.middle < 0.4 * thickness)
    return direction, [_recut(chart, direction, _without_breaks(stack)) for stack in stacks]


def commonest_end(stacks: list[Stack], nearest_to: float) -> float:
    """Where most bars start."""
    ends = np.array([end for stack in stacks for bar in stack for end in bar.along])
    owners = [np.array([end for bar in stack for end in bar.along]) for stack in stacks]
    sharers = sum((np.abs(np.subtract.outer(ends, own)) < 2).any(axis=1) for own in owners)
    best = ends[np.lexsort([np.abs(ends - nearest_to), -np.asarray(sharers)])[0]]
    return float(np.median(ends[np.abs(ends - best) < 2]))


def standing(stacks: list[Stack]) -> list[Stack]:
    """Those that share a baseline. Rectangles that were seen in other things do not."""
    base = commonest_end(stacks, 0) if stacks else 0
    found = [stack for stack in stacks if min(bar.along.distance(base) for bar in stack) < TOUCHING]
    return found if len(found) > min(1, len(stacks) - 1) and len(found) >= len(stacks) / 2 else []


def _could_be_bar(chart: Chart, box: Box) -> bool:
    around, own = chart.scene.text_boxes, np.array(box)
    in_text = ((around[..., 0] <= own[:, 0]) & (own[:, 1] <= around[..., 1])).all(axis=1).any()
    return not in_text and chart.covers(box.centre) and _is_drawn(chart.picture, box)


def _is_drawn(picture: Picture, box: Box) -> bool:
    """A bar stands out from what is around it, or else has an outline all round."""
    fill = np.median(picture.patch(box.grown(-2))[::2, ::2], axis=(0, 1))
    rims, surroundings = [], []
    for direction in X, Y:
        across = box[1 - direction].grown(-1.5)
        for end, outwards in zip(box[direction], (-1, 1), strict=True):
            strip = picture.strip(direction, Span(end - 3, end + 3), across)[:, ::2]
            contrast = distance(strip, fill)
            rims.append(np.quantile(contrast.max(axis=0), 0.3))
            beyond = picture.strip(
                direction, Span.of([end + 3 * outwards, end + 4 * outwards]), across
            )
            surroundings.append(np.median(distance(beyond, fill)))
    if (
        distance(fill, picture.paper) > SAME_COLOUR / 2
        and sorted(surroundings)[-2] > SAME_COLOUR / 3
    ):
        return bool(sorted(rims)[1] > SAME_COLOUR / 3)
    return bool(sorted(rims)[1] > 2 * SAME_COLOUR and sorted(rims)[0] > 0.4 * sorted(rims)[2])


def _usual_thickness(boxes: list[Box], direction: int) -> float:
    """That which covers most of the bars' area, as specks are many."""
    ordered = sorted(boxes, key=lambda box: box[1 - direction].length)
    weights = np.cumsum([(box.x.length * box.y.length) ** 0.5 for box in ordered])
    return ordered[int(np.searchsorted(weights, weights[-1] / 2))][1 - direction].length


def _regularity(chart: Chart, boxes: list[Box], direction: int) -> float:
    """Bars are equally thick, share a baseline, and grow along a numeric axis."""
    thickness = _usual_thickness(boxes, direction)
    alike = fmean(
        abs(box[1 - direction].length - thickness) < 2 + 0.05 * thickness for box in boxes
    )
    starts = np.array([box[direction][direction == Y] for box in boxes])
    shared = (np.abs(np.subtract.outer(starts, starts)) < 2).mean(axis=1).max()
    return float(alike + 0.4 * shared + 0.5 * bool(chart.axes[direction]))


def measured_bar(picture: Picture, box: Box, direction: int) -> Bar:
    across, along = box[1 - direction], box[direction]
    inner, reach = across.grown(-min(2, across.length / 4)), min(2.0, along.length / 2)
    ends = Span.of(picture.edge(direction, end, inner, reach) for end in along)
    return Bar(across, ends, look_of(picture, box))


def _recut(chart: Chart, direction: int, stack: Stack) -> Stack:
    across = max(stack, key=lambda bar: bar.across.length * bar.along.length**0.1).across
    if across.length < 8:  # too thin to have an inside
        return stack
    spans = Column(chart.scene, direction, across).segments([bar.along for bar in stack])
    boxes = (Box(*oriented(direction, span.grown(1), across)) for span in spans or ())
    return [measured_bar(chart.picture, box, direction) for box in boxes] or stack


def _without_breaks(stack: Stack) -> Stack:
    """A grid line or a label may cut a bar in two."""

    def is_one(a: Bar, b: Bar) -> bool:
        gap = a.along.gap(b.along)
        return gap < -TOUCHING or (
            gap < 3 * TOUCHING
            and bool(distance(a.look[:3], b.look[:3]) < 8)
            and bool(distance(a.look, b.look) < 14)
        )

    return [
        Bar(
            Span(*(median(ends) for ends in zip(*(part.across for part in parts), strict=True))),
            Span.of(end for part in parts for end in part.along),
            max(parts, key=lambda part: part.along.length).look,
        )
        for parts in chains(sorted(stack, key=lambda bar: bar.along.low), is_one)
    ]
