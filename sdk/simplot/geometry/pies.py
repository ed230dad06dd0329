"""Reads pies and donuts."""

import math
import re
from typing import NamedTuple

import numpy as np
from scipy.optimize import linear_sum_assignment

from simplot.geometry.chart import Chart
from simplot.geometry.figures import figure
from simplot.geometry.labels import Label, joined, paragraphs
from simplot.geometry.maps import Role
from simplot.geometry.picture import SAME_COLOUR, distance
from simplot.geometry.printed import agreeing, scale_by_labels, take_printed
from simplot.geometry.reading import Datum, Doubt, Reading, Series
from simplot.geometry.shapes import Box, Text, chains
from simplot.geometry.slices import Pie, Slice, find_slices
from simplot.geometry.stacks import look_of

_LABELS = Role.VALUE, Role.LEGEND, Role.X_TICK, Role.Y_TICK
_LEADERS = "-—–•·. "  # what OCR makes of the line from a label to its slice
_AMOUNT = r"[$€£]?\d+(?:[.,]\d+| \d{3})* ?"
_ENDS_WITH_AMOUNT = re.compile(rf"(?P<name>.*?)[\s:,;(]*(?P<amount>(?<![\d.]){_AMOUNT}%?)\)?")
_STARTS_WITH_SHARE = re.compile(rf"(?P<amount>{_AMOUNT}%)[\s:,;]*(?P<name>.*)")


class _Caption(NamedTuple):
    texts: list[Text]
    name: str
    amount: Text | None

    @property
    def box(self) -> Box:
        return Box.enclosing(text.box for text in self.texts)


def read_pie(chart: Chart, pie: Pie) -> Reading:
    slices = find_slices(chart.picture, pie)
    resolution = 100 * chart.picture.grain / (2 * math.pi * 0.8 * pie.outer)
    data = []
    for piece in slices:
        tip = pie.point(piece.middle, max(0.7 * pie.outer, (pie.inner + pie.outer) / 2))
        data.append(Datum(100 * piece.share, resolution, Box.around([tip]), tip, slack=3))
    reading = Reading("pie", [], [Series("", [*data])])
    if not pie.round or not slices:
        reading.doubt(Doubt.STRAY_INK)
    names = _legend_names(chart, slices, reading)
    owned: list[list[Text]] = [[] for _ in slices]
    captions = _captions(chart, pie)
    amounts = [
        (c.amount, data[i])
        for c, i in _assigned([c for c in captions if c.amount], pie, slices, data)
        if c.amount
    ]
    owner_of = {amount: data.index(datum) for amount, datum in amounts}
    for caption in captions:
        if caption.amount in owner_of and caption.name:
            names[owner_of[caption.amount]] = names[owner_of[caption.amount]] or caption.name
            owned[owner_of[caption.amount]] = caption.texts
    unnamed = [index for index, name in enumerate(names) if not name]
    bare = [caption for caption in captions if not caption.amount]
    for caption, index in _assigned(bare, pie, [slices[i] for i in unnamed], []):
        names[unnamed[index]], owned[unnamed[index]] = caption.name, caption.texts
    reading.rows = [
        Label(n, s.middle, (*texts,)) for n, s, texts in zip(names, slices, owned, strict=True)
    ]
    reading.used |= {text for c in captions if c.amount in owner_of for text in c.texts}
    in_percent = all(agreeing(text.string, datum) for text, datum in amounts)
    if in_percent or not scale_by_labels(amounts, data):
        reading.unit = "%"
    take_printed(reading, amounts)
    for caption in captions:
        beside = caption.box.distance(pie.centre) < pie.outer + 5 * chart.height
        if not (set(caption.texts) <= reading.used or caption.texts in owned) and (
            beside or "%" in joined(caption.texts)
        ):
            reading.doubt(Doubt.UNMARKED, joined(caption.texts))
    return reading


def _legend_names(chart: Chart, slices: list[Slice], reading: Reading) -> list[str]:
    names = [""] * len(slices)
    keys = [(e.name, look_of(chart.picture, e.swatch)[:3]) for e in chart.legend if e.swatch]
    if keys and slices:
        costs = np.array([[distance(key, piece.colour) for piece in slices] for _, key in keys])
        chosen = linear_sum_assignment(costs)
        for key, index in zip(*chosen, strict=True):
            names[index] = keys[key][0]
        alike = (costs < costs.min(axis=0) + SAME_COLOUR / 2).sum() > len(slices)
        if len(keys) != len(slices) or costs[chosen].max() > 2 * SAME_COLOUR or alike:
            reading.doubt(Doubt.SERIES)
    return names


def _captions(chart: Chart, pie: Pie) -> list[_Caption]:
    """The labels on and around the pie, each with its name apart from its amount."""
    keyed = {text for entry in chart.legend if entry.swatch for text in entry.texts}
    texts = [
        text
        for text in chart.scene.texts
        if (text.role in _LABELS or pie.inner < math.dist(text.centre, pie.centre) < pie.outer)
        and text not in keyed
        and text.confidence > 0.5
        and text.box.distance(pie.centre) < 1.8 * pie.outer
    ]
    texts.sort(key=lambda text: (round(text.centre[1] / text.height), text.centre[0]))
    lines = [_as_one(parts) for parts in chains(texts, _runs_on)]
    captions = []
    for block in paragraphs([line for line, _ in lines]):
        for part in _with_one_amount(block):
            sources = [text for line, parts in lines if line in part for text in parts]
            string = joined(part)
            match = _STARTS_WITH_SHARE.fullmatch(string) or _ENDS_WITH_AMOUNT.fullmatch(string)
            inside = math.dist(part[0].centre, pie.centre) < pie.outer
            if match and (
                "%" in match["amount"]
                or (match["name"] and not keyed and _all_end_in_amounts(lines))
                or (not match["name"] and (inside or keyed))
            ):
                amount = Text(
                    part[0].centre,
                    0,
                    part[0].height,
                    0,
                    Role.VALUE,
                    match["amount"],
                    min(t.confidence for t in part),
                )
                captions.append(_Caption(sources, match["name"].strip(_LEADERS), amount))
            else:
                captions.append(_Caption(sources, string.strip(_LEADERS), None))
    return captions


def _runs_on(a: Text, b: Text) -> bool:
    return (
        a.box.y.gap(b.box.y) < -a.height / 2
        and abs(a.box.x.gap(b.box.x)) < a.height
        and not a.string.endswith("%")
    )


def _as_one(parts: list[Text]) -> tuple[Text, list[Text]]:
    box, confidence = Box.enclosing(part.box for part in parts), min(p.confidence for p in parts)
    return Text(
        box.centre, box.x.length, parts[0].height, 0, Role.VALUE, joined(parts), confidence
    ), parts


def _all_end_in_amounts(lines: list[tuple[Text, list[Text]]]) -> bool:
    return not any("%" in line.string for line, _ in lines)


def _with_one_amount(block: list[Text]) -> list[list[Text]]:
    """The labels of thin slices stand one under another."""
    leads = bool(_STARTS_WITH_SHARE.fullmatch(block[0].string))
    if sum("%" in text.string for text in block) < 2:
        return [block]
    return chains(block, lambda a, b: "%" not in (b if leads else a).string)


def _assigned(
    captions: list[_Caption], pie: Pie, slices: list[Slice], data: list[Datum]
) -> list[tuple[_Caption, int]]:
    """Each caption with the slice that it stands by, and whose share it agrees with."""
    costs = np.zeros((len(captions), len(slices)))
    for row, caption in enumerate(captions):
        x, y = (
            min(max(c, span.low), span.high)
            for c, span in zip(pie.centre, caption.box, strict=True)
        )
        turn = pie.turn((x, y) if math.dist((x, y), pie.centre) > pie.outer else caption.box.centre)
        for column, piece in enumerate(slices):
            away = abs((turn - piece.middle + 0.5) % 1 - 0.5)
            costs[row, column] = (max(away - piece.share / 2, 0) + away / 4) ** 1.2
            if caption.amount and (number := figure(caption.amount.string)) and number.unit == "%":
                costs[row, column] += min(abs(number.value - data[column].value) / 100, 0.1)
    return [
        (captions[row], int(column))
        for row, column in zip(*linear_sum_assignment(costs), strict=True)
    ]
