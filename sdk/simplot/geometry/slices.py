"""Finds a pie's circle, and cuts it where its colour changes."""

import math
from typing import NamedTuple

import cv2
import numpy as np
from scipy.optimize import nnls

from simplot.geometry.maps import MASK_STRIDE
from simplot.geometry.masks import closed, opened
from simplot.geometry.picture import SAME_COLOUR, Floats, Picture, distance
from simplot.geometry.scene import Scene
from simplot.geometry.shapes import Point, X, Y, chains

_STEPS = 1440  # in a turn
_BLUR = 2  # pixels
_SEAM = 3.5  # pixels; a narrower wedge in the colour of the paper or of no wider one is a seam


class Slice(NamedTuple):
    start: float  # turns, clockwise from the top
    share: float
    colour: Floats

    @property
    def middle(self) -> float:
        return self.start + self.share / 2


class Pie(NamedTuple):
    centre: Point
    outer: float
    inner: float
    round: bool  # and the only one

    def point(self, turn: float, radius: float) -> Point:
        angle = 2 * math.pi * turn
        return self.centre[X] + radius * math.sin(angle), self.centre[Y] - radius * math.cos(angle)

    def turn(self, point: Point) -> float:
        return math.atan2(point[X] - self.centre[X], self.centre[Y] - point[Y]) / (2 * math.pi) % 1


def find_pie(scene: Scene) -> Pie | None:
    mask = opened(closed(scene.pies > 0.5, 5), 5, 5)  # without seams and leader lines
    contours, _ = cv2.findContours(mask.view(np.uint8), cv2.RETR_EXTERNAL, cv2.CHAIN_APPROX_NONE)
    hulls = sorted(map(cv2.convexHull, contours), key=cv2.contourArea, reverse=True)
    if not hulls or cv2.contourArea(hulls[0]) * MASK_STRIDE**2 < (6 * scene.text_height) ** 2:
        return None
    (x, y), radius = cv2.minEnclosingCircle(hulls[0])
    if cv2.contourArea(hulls[0]) < 0.7 * math.pi * radius**2:
        return None
    alone = all(cv2.contourArea(hull) < cv2.contourArea(hulls[0]) / 10 for hull in hulls[1:])
    radii = np.hypot(*(np.argwhere(mask) - [y, x]).T)
    inner = float(np.quantile(radii, 0.01)) * MASK_STRIDE
    pie = Pie(
        ((x + 0.5) * MASK_STRIDE, (y + 0.5) * MASK_STRIDE), radius * MASK_STRIDE, inner, alone
    )
    return _on_rim(scene.picture, _on_rim(scene.picture, pie))


def find_slices(picture: Picture, pie: Pie) -> list[Slice]:
    radii = np.linspace(max(pie.inner + 3, 0.6 * pie.outer), pie.outer - 3, 15)
    colours = np.median(_polar(picture, pie, radii, _STEPS), axis=1)
    first = int(distance(colours, np.roll(colours, 1, axis=0)).argmax())
    colours = np.roll(colours, -first, axis=0)
    changes = distance(colours[1:], colours[:-1])
    runs = chains(range(_STEPS), lambda step, _: bool(changes[step] < SAME_COLOUR / 8))
    step = 2 * math.pi * radii.mean() / _STEPS  # pixels
    wedges = []
    for run in runs:
        colour, width = np.median(colours[run], axis=0), len(run) * step
        if width > _SEAM or (
            width > 1 and distance(colour, picture.paper) > SAME_COLOUR and colour.max() > 60
        ):
            wedges.append((run[0], run[-1] + 1, colour))
    wedges = [
        wedge
        for before, wedge, after in zip(
            wedges[-1:] + wedges, wedges, wedges[1:] + wedges[:1], strict=False
        )
        if (wedge[1] - wedge[0]) * step > _BLUR
        or not _is_a_blend(wedge[2], before[2], after[2], picture.paper)
    ]
    merged = chains(wedges, lambda a, b: bool(distance(a[2], b[2]) < SAME_COLOUR / 2))
    if len(merged) > 2 and distance(merged[0][0][2], merged[-1][-1][2]) < SAME_COLOUR / 2:
        merged[0] = [(start - _STEPS, end - _STEPS, c) for start, end, c in merged.pop()] + merged[
            0
        ]
    if len(merged) < 2:
        return []
    ends = [(group[0][0], group[-1][1]) for group in merged]
    cuts = [(ends[i - 1][1] - (i == 0) * _STEPS + ends[i][0]) / 2 for i in range(len(ends))]
    slices = [
        Slice(
            (start + first) / _STEPS % 1,
            (end - start) / _STEPS,
            max(group, key=lambda w: w[1] - w[0])[2],
        )
        for start, end, group in zip(cuts, [*cuts[1:], cuts[0] + _STEPS], merged, strict=True)
    ]
    return sorted(slices, key=lambda piece: (piece.start + 0.002) % 1)


def _is_a_blend(colour: Floats, a: Floats, b: Floats, paper: Floats) -> bool:
    """Where two smoothed edges meet, the paper shows through."""
    shares, miss = nnls(np.column_stack([a - paper, b - paper]), colour - paper)
    return bool(miss < SAME_COLOUR / 2 and shares.sum() < 1.05)


def _on_rim(picture: Picture, pie: Pie) -> Pie:
    """Fits the circle to where the colour changes most along each ray."""
    radii = pie.outer + np.arange(-12, 6.5, 1.0)
    rays = _polar(picture, pie, radii, 180)
    steps = distance(rays[:, 1:], rays[:, :-1])
    rims, clear = radii[steps.argmax(axis=1)] + 0.5, steps.max(axis=1) > SAME_COLOUR
    angles = (np.arange(180) + 0.5) * 2 * math.pi / 180
    terms = np.column_stack([np.sin(angles), -np.cos(angles), np.ones(180)])
    fitting = clear
    for slack in 4, 2, 1.5:
        if fitting.sum() < 30:
            return pie._replace(round=False)
        dx, dy, radius = np.linalg.lstsq(terms[fitting], rims[fitting], rcond=None)[0].tolist()
        fitting = clear & (abs(terms @ [dx, dy, radius] - rims) < slack)
    centre = pie.centre[X] + dx, pie.centre[Y] + dy
    return Pie(
        centre, radius, min(pie.inner, radius - 7), pie.round and fitting.sum() > 0.7 * clear.sum()
    )


def _polar(picture: Picture, pie: Pie, radii: np.ndarray, steps: int) -> Floats:
    """[turn, radius, RGB]"""
    angles = (np.arange(steps)[:, None] + 0.5) * 2 * math.pi / steps
    xs, ys = pie.centre[X] + radii * np.sin(angles), pie.centre[Y] - radii * np.cos(angles)
    maps = [(places - 0.5).astype(np.float32) for places in (xs, ys)]
    colours = cv2.remap(
        picture.pixels, maps[X], maps[Y], cv2.INTER_LINEAR, None, cv2.BORDER_REPLICATE
    )
    return np.asarray(colours, np.float32)
