"""Tells which series each bar is of, by its look and its place in its row."""

from typing import NamedTuple

import numpy as np
from scipy.optimize import linear_sum_assignment

from simplot.geometry.chart import Chart
from simplot.geometry.legend import Entry
from simplot.geometry.picture import SAME_COLOUR, Floats, distance
from simplot.geometry.shapes import Box, Span
from simplot.geometry.stacks import Bar, look_of

_OUT_OF_ORDER = 6.0  # the distance in colour that one place in the order is worth


class BarSeries(NamedTuple):
    names: list[str]
    looks: Floats
    bars: list[list[Bar | None]]  # [row][series]
    sure: bool


def bar_series(chart: Chart, direction: int, rows: list[list[Bar]]) -> BarSeries:
    """Each row's bars come in the order in which they are drawn."""
    fullest = max(map(len, rows))
    keyed = [
        entry for entry in chart.legend if entry.swatch and not _is_a_line(chart, entry.swatch)
    ]
    keys = np.array([look_of(chart.picture, e.swatch) for e in keyed if e.swatch]).reshape(-1, 7)
    if fullest == 1:  # colours may differ, but they do not make a second column
        looks = np.median([row[0].look for row in rows if row], axis=0)[None]
        name = (
            keyed[0].name
            if len(keyed) == 1 and distance(keys[0, :3], looks[0, :3]) < 2 * SAME_COLOUR
            else ""
        )
        colours = np.array([row[0].look[:3] for row in rows if row])
        shown = len(keyed) < 2 or all(
            distance(colours, key[:3]).min() < SAME_COLOUR for key in keys
        )
        return BarSeries([name], looks, [[row[0] if row else None] for row in rows], shown)
    looks = _usual_looks(rows, fullest)
    for bar in (bar for row in rows for bar in row) if len(keyed) > fullest else ():
        in_legend = distance(keys[:, :3], bar.look[:3]).min() < SAME_COLOUR
        if len(looks) < len(keyed) and in_legend and distance(looks, bar.look).min() > SAME_COLOUR:
            looks = np.vstack([looks, bar.look])
    table, sure = [], True
    for row in rows:
        cells: list[Bar | None] = [None] * len(looks)
        for index, series in _matches([bar.look for bar in row], looks):
            cells[series] = row[index]
            costs = distance(looks[:, :3], row[index].look[:3])
            sure &= bool(costs[series] < costs.min() + SAME_COLOUR / 2)
            sure &= len(row) == len(looks) or bool(
                (costs < costs[series] + SAME_COLOUR / 2).sum() == 1
            )
        table.append(cells)
    if not keyed:
        names = _heads(chart, direction, table, looks)
        return BarSeries(names, looks, table, sure and all(names))
    order = _matches(list(keys), looks)
    names = [keyed[key].name for key, _ in order]
    columns = [series for _, series in order]
    sure &= len(keyed) == len(looks) and all(
        distance(keys, looks[series]).argmin() == key for key, series in order
    )
    columns += [series for series in range(len(looks)) if series not in columns]
    for key in sorted(set(range(len(keyed))) - {key for key, _ in order}):  # too thin to detect
        names.insert(key, keyed[key].name)
        columns.insert(key, len(looks))
        looks, table = np.vstack([looks, keys[key]]), [[*row, None] for row in table]
    names += [""] * (len(columns) - len(names))
    return BarSeries(names, looks[columns], [[row[c] for c in columns] for row in table], sure)


def _is_a_line(chart: Chart, swatch: Box) -> bool:
    """A line's swatch has no ink along its top, where a bar's has its fill or its outline."""
    if swatch.x.length < 1.5 * swatch.y.length:
        return False
    top = chart.picture.patch(
        Box(swatch.x.grown(-1), Span(swatch.y.low - 2, swatch.y.low + swatch.y.length / 4))
    )
    return bool(np.median(distance(top, chart.picture.paper).max(axis=0)) < SAME_COLOUR / 2)


def _usual_looks(rows: list[list[Bar]], fullest: int) -> Floats:
    """Those of the row, or the median of the rows, that the others fit best."""
    full = [np.array([bar.look for bar in row]) for row in rows if len(row) == fullest]
    every = np.array([bar.look for row in rows for bar in row])[:, None]
    options = [np.median(full, axis=0), *full[:20]]
    return min(options, key=lambda looks: float(distance(every, looks).min(axis=1).sum()))


def _matches(found: list[Floats], looks: Floats) -> list[tuple[int, int]]:
    if not found:
        return []
    places = np.abs(np.subtract.outer(np.arange(len(found)), np.arange(len(looks))))
    costs = distance(np.array(found)[:, None], looks) + _OUT_OF_ORDER * places
    return list(zip(*(side.tolist() for side in linear_sum_assignment(costs)), strict=True))


def _heads(chart: Chart, direction: int, table: list[list[Bar | None]], looks: Floats) -> list[str]:
    """Names with no swatch stand in the order of the series, each by its own bars."""
    entries: list[Entry] = sorted(
        chart.direct_labels, key=lambda entry: entry.box[direction].middle
    )
    names = [""] * len(looks)
    if not entries:
        return names
    middles = np.array([[bar.along.middle if bar else np.nan for bar in row] for row in table])
    places = np.nanmedian(middles, axis=0)
    heads = [entry.box[direction].middle for entry in entries]
    for entry, series in zip(
        *linear_sum_assignment(np.subtract.outer(heads, places) ** 2), strict=True
    ):
        names[series] = entries[entry].name
    return names
