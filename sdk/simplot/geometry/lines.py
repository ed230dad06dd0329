"""Reads line charts."""

import math
from collections.abc import Iterator
from statistics import fmean, median

import numpy as np
from scipy.optimize import linear_sum_assignment

from simplot.geometry.axis import Axis
from simplot.geometry.chart import Chart
from simplot.geometry.figures import figure
from simplot.geometry.inks import distinct_inks, ink_distance
from simplot.geometry.labels import Label, anchors, categories
from simplot.geometry.picture import SAME_COLOUR, Floats, distance
from simplot.geometry.printed import pairs, read_labels
from simplot.geometry.reading import Datum, Doubt, Reading, Series
from simplot.geometry.rows import rows_at
from simplot.geometry.scales import axis_of
from simplot.geometry.shapes import Box, Span, Text, X, Y, chains
from simplot.geometry.strokes import Strokes
from simplot.geometry.tracing import Trace, Tracer

_STRAIGHT = 0.03  # the misfit up to which straight segments are the whole of the lines
_CLOSEST_ROWS = 5.0  # pixels


class LineReader:
    def __init__(self, chart: Chart, strokes: Strokes) -> None:
        self._chart, self._strokes, self._paper = chart, strokes, strokes.paper
        markers = [point for point in chart.scene.markers if chart.covers(point)]
        self._markers = [point for point in markers if strokes.touches(point)]
        self._keyed = [e for e in chart.legend if e.swatch and not _is_block(chart, e.swatch)]
        self._inks = self._find_inks()

    def read(self, rows: list[Label] | None = None) -> Reading:
        """`rows` are those of bars that the lines are drawn over."""
        chart, tracer = self._chart, Tracer(self._strokes, self._markers, self._inks)
        reading = Reading("line", [], [], heading=chart.axis_title(X))
        attempts = []
        for option in [rows] if rows else self._row_options():
            places = [row.place for row in option]
            traces = tracer.trace(places)
            attempts.append(
                (
                    tracer.misfit(places, traces) + self._markers_missed(places, traces),
                    option,
                    traces,
                )
            )
            if attempts[-1][0] < _STRAIGHT:
                break
        if not attempts:
            reading.doubt(Doubt.UNLABELLED)
            return reading
        least = min(misfit for misfit, *_ in attempts)
        misfit, reading.rows, traces = next(a for a in attempts if a[0] < least + _STRAIGHT / 2)
        if misfit >= _STRAIGHT:
            reading.doubt(Doubt.BETWEEN)
        if not _are_on_their_labels(reading.rows, chart.height):
            reading.doubt(Doubt.MISALIGNED)
        places = [row.place for row in reading.rows]
        traces = [
            tracer.refined(places, trace, ink)
            for trace, ink in zip(traces, self._inks, strict=True)
        ]
        if not self._keyed:  # smoothing may pass for a second colour of one line
            kept = [i for i, t in enumerate(traces) if not any(_follows(t, o) for o in traces[:i])]
            traces, self._inks = [traces[i] for i in kept], [self._inks[i] for i in kept]
        names = self._names(places, traces, reading)
        for number, (name, trace, ink) in enumerate(zip(names, traces, self._inks, strict=True)):
            axis = axis_of(chart, Y, name, ink, number + bool(rows), reading)
            data = [
                vertex and self._datum(axis, x, vertex.y)
                for x, vertex in zip(places, trace, strict=True)
            ]
            reading.series.append(Series(name, data, axis))
            if (
                not any(trace)
                or not all(v.sure for v in trace if v)
                or self._has_gaps(places, trace)
            ):
                reading.doubt(Doubt.HIDDEN, *[name] * bool(name))
        if not self._keyed:
            order = [entry.name for entry in chart.direct_labels]
            reading.series.sort(
                key=lambda s: order.index(s.name) if s.name in order else len(order)
            )
        reading.used |= {text for e in chart.direct_labels if e.name in names for text in e.texts}
        self._print_values(reading)
        return reading

    def _find_inks(self) -> list[Floats]:
        colours = self._strokes.colours_at(self._strokes.points, self._paper)
        keys = [self._chart.picture.ink(e.swatch) for e in self._keyed if e.swatch]
        if (
            len(keys) == 1
            and np.median(ink_distance(colours, keys[0], self._paper)) > 1.5 * SAME_COLOUR
        ):
            self._keyed, keys = [], []  # an icon beside a remark
        if keys:
            return keys
        colours = colours[distance(colours, self._paper) > SAME_COLOUR]
        inks = distinct_inks(
            colours, self._paper, least=max(0.03 * len(colours), 2 * self._chart.height)
        )
        return inks or [255 - self._paper]

    def _row_options(self) -> Iterator[list[Label]]:
        """The labels; then finer and finer grids, as a crowded axis skips labels."""
        chart, extent = self._chart, self._strokes.box.x.grown(self._chart.height)
        ordered = sorted(x for x, _ in self._markers)
        marked = [fmean(group) for group in chains(ordered, lambda a, b: b - a < 3)]
        axis = next(iter(chart.axes[X]), None)
        labels = categories(chart.category_texts(X), X, marked or [*self._strokes.box.x])
        labels = _placed(labels, axis, marked)
        if len(labels) < 2:
            return
        yield [label for label in labels if not extent.distance(label.place)] or labels
        origin, step = labels[0].place, median(np.diff([label.place for label in labels]))
        step = (labels[-1].place - origin) / max(
            round((labels[-1].place - origin) / max(step, 1)), 1
        )
        for parts in _subdivisions(axis, step):
            pitch = step / parts
            first, last = (
                math.ceil((extent.low - origin) / pitch),
                math.floor((extent.high - origin) / pitch),
            )
            if pitch >= _CLOSEST_ROWS and last > first:
                yield rows_at([origin + pitch * i for i in range(first, last + 1)], labels, axis)
        if len(marked) > 2:
            yield rows_at(marked, labels, axis)

    def _markers_missed(self, places: list[float], traces: list[Trace]) -> float:
        """A marker between two rows is a row, unless it is only where two lines cross."""
        heights = np.array([[vertex.y if vertex else np.nan for vertex in t] for t in traces])
        missed = sum(
            sum(abs(np.interp(x, places, line) - y) < 5 for line in heights) < 2
            for x, y in self._markers
            if np.abs(np.subtract(places, x)).min() > 4
        )
        return float(missed / len(self._markers) / 3) if missed > 1 else 0

    def _has_gaps(self, places: list[float], trace: Trace) -> bool:
        """Whether a point may lie under a label, or a line only bridges a row that has none."""
        known = [(x, vertex.y) for x, vertex in zip(places, trace, strict=True) if vertex]
        marked = [(x, v.y) for x, v in zip(places, trace, strict=True) if v and v.marked]
        reach = Span(known[0][0], known[-1][0]).grown(1.5 * median(np.diff(places).tolist() or [0]))
        for x, vertex in zip(places, trace, strict=True):
            point = x, float(np.interp(x, *np.transpose(known)))
            covered = any(t.box.grown(t.height).holds(point) for t in self._chart.scene.texts)
            if not vertex and covered and not reach.distance(x):
                return True
            if vertex and not (vertex.marked or covered) and len(marked) > 0.7 * len(known):
                between = marked[0][0] < x < marked[-1][0]
                if between and abs(np.interp(x, *np.transpose(marked)) - vertex.y) < 1:
                    return True
        return False

    def _names(self, places: list[float], traces: list[Trace], reading: Reading) -> list[str]:
        """A name with no swatch has its line's colour, or stands nearest to it."""
        chart, inks = self._chart, self._inks
        if any(
            ink_distance(a, b, self._paper) < SAME_COLOUR / 2
            for i, a in enumerate(inks)
            for b in inks[:i]
        ):
            reading.doubt(Doubt.SERIES)
        if self._keyed:
            return [entry.name for entry in self._keyed]
        entries, names = chart.direct_labels, [""] * len(traces)
        costs = np.zeros((len(entries), len(traces)))
        for row, entry in enumerate(entries):
            colour = chart.picture.ink(entry.box)
            for column, (trace, ink) in enumerate(zip(traces, inks, strict=True)):
                gaps = [
                    entry.box.distance((x, v.y)) for x, v in zip(places, trace, strict=True) if v
                ]
                unlike = min(float(ink_distance(colour, ink, self._paper)) / SAME_COLOUR, 3)
                costs[row, column] = min(gaps, default=1e3) / chart.height + 2 * unlike
        for row, column in zip(*linear_sum_assignment(costs), strict=True):
            names[column] = entries[row].name if costs[row, column] < 12 else ""
        beside = self._strokes.box.x.grown(2 * chart.height)
        lineless = any(
            entry.name not in names and len(entry.name) > 2 and entry.box.x.gap(beside) < 0
            for entry in entries
            if any(names) and entry in chart.legend
        )
        if lineless or (len(traces) > 1 and not all(names)):
            reading.doubt(Doubt.SERIES)
        return names

    def _datum(self, axis: Axis | None, x: float, y: float) -> Datum:
        datum = self._chart.datum(axis, Y, Box(Span(x, x), Span(y, y)), (x, y))
        datum.slack += 0.5  # a line has a width, where a bar has an edge
        return datum

    def _print_values(self, reading: Reading) -> None:
        texts = [text for text in self._chart.value_texts if figure(text.string)]
        data = reading.data
        if not self._chart.axes[Y] and not _scale_by_labels(texts, data):
            return reading.doubt(Doubt.NO_SCALE)
        read_labels(reading, self._chart.value_texts)


def _follows(trace: Trace, other: Trace) -> bool:
    together = [bool(b and abs(a.y - b.y) < 3) for a, b in zip(trace, other, strict=True) if a]
    return sum(together) >= 0.7 * len(together)


def _is_block(chart: Chart, swatch: Box) -> bool:
    """A bar's swatch, in a chart that has bars as well."""
    colour = np.median(chart.picture.patch(swatch), axis=(0, 1))
    return any(
        min(bar.x.length, bar.y.length) > chart.height
        and distance(np.median(chart.picture.patch(bar)[::4, ::4], axis=(0, 1)), colour)
        < SAME_COLOUR / 2
        and distance(colour, chart.picture.paper) > SAME_COLOUR
        for bar in chart.scene.bars
    )


def _are_on_their_labels(rows: list[Label], height: float) -> bool:
    """On an axis of dates, the points need not fall on the ticks."""
    labelled = [row for row in rows if row.texts]
    places = np.array([row.place for row in labelled])
    centres = [Box.enclosing(text.box for text in row.texts).x.middle for row in labelled]
    return not labelled or any(
        np.ptp(places - anchor) < 0.7 * height and abs(np.median(places - anchor)) < height
        for anchor in [centres, *anchors([row.texts[0] for row in labelled], X)]
    )


def _placed(labels: list[Label], axis: Axis | None, marked: list[float]) -> list[Label]:
    """Ticks and markers show a row's place better than its label does."""
    if axis and axis.ruled:
        places = dict(zip(axis.ticks, axis.places, strict=True))
        labels = [label._replace(place=places.get(label.texts[0], label.place)) for label in labels]
    if len(labels) < 2 or not marked:
        return labels
    reach = 0.2 * median(np.diff([label.place for label in labels]))
    nearest = [min(marked, key=lambda x: abs(x - label.place)) for label in labels]
    shifts = [
        x - label.place
        for x, label in zip(nearest, labels, strict=True)
        if abs(x - label.place) < reach
    ]
    if len(shifts) < len(labels) / 2 or (axis and axis.ruled and abs(median(shifts)) > 2):
        return labels
    moved = [label.place + median(shifts) for label in labels]
    return [
        label._replace(place=x if abs(x - place) < 4 else place)
        for label, x, place in zip(labels, nearest, moved, strict=True)
    ]


def _subdivisions(axis: Axis | None, step: float) -> list[int]:
    """Into how many rows the step between labels may be divided."""
    if axis is None or axis.logarithmic:
        return [1, 2, 3, 4]
    worth = abs(axis.slope) * step
    digits = round(worth / 10 ** math.floor(math.log10(worth * 1.01)) * 10)  # 25 for 2.5
    parts = [
        n
        for n in range(1, 51)
        if digits % n == 0 and (digits // n) in (1, 2, 5, 10, 20, 50, digits)
    ]
    if abs(axis.value(axis.places[0]) - 1950) < 150:  # years have no fractions
        return [n for n in parts if worth / n > 0.99] or [1]
    return parts


def _scale_by_labels(texts: list[Text], data: list[Datum]) -> bool:
    """With no axis, heights and printed values lie on one straight line."""
    known = [
        (datum.value, number.value)
        for text, datum in pairs(texts, data, False)
        if (number := figure(text.string))
    ]
    rates = [
        (v - w) / (a - b) for i, (a, v) in enumerate(known) for b, w in known[:i] if abs(a - b) > 10
    ]
    if len(known) < 3 or not rates or (rate := median(rates)) <= 0:
        return False
    offset = median(value - rate * height for height, value in known)
    for datum in data:
        datum.value, datum.resolution = datum.value * rate + offset, datum.resolution * rate
    return True
