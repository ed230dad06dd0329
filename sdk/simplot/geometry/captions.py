"""The labels on and around a pie."""

import math
import re
from typing import NamedTuple

from simplot.geometry.chart import Chart
from simplot.geometry.labels import joined, paragraphs
from simplot.geometry.maps import LABEL_ROLES, Role
from simplot.geometry.shapes import Box, Text, chains
from simplot.geometry.slices import Pie

_LEADERS = "-—–•·. "  # what OCR makes of the line from a label to its slice
_AMOUNT = r"[$€£]?\d+(?:[.,]\d+| \d{3})* ?"
_ENDS_WITH_AMOUNT = re.compile(rf"(?P<name>.*?)[\s:,;(]*(?P<amount>(?<![\d.]){_AMOUNT}%?)\)?")
_STARTS_WITH_SHARE = re.compile(rf"(?P<amount>{_AMOUNT}%)[\s:,;]*(?P<name>.*)")


class Caption(NamedTuple):
    texts: list[Text]
    name: str
    amount: Text | None

    @property
    def box(self) -> Box:
        return Box.enclosing(text.box for text in self.texts)


def find_captions(chart: Chart, pie: Pie) -> list[Caption]:
    """The labels on and around the pie, each with its name apart from its amount."""
    keyed = chart.keyed_texts
    texts = [
        text
        for text in chart.scene.texts
        if (text.role in LABEL_ROLES or pie.inner < math.dist(text.centre, pie.centre) < pie.outer)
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
                captions.append(Caption(sources, match["name"].strip(_LEADERS), amount))
            else:
                captions.append(Caption(sources, string.strip(_LEADERS), None))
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
