"""Paints a surface's faces and lines."""

import math
from collections.abc import Sequence
from typing import Any

import cv2
import numpy as np
from matplotlib import colormaps
from numpy.typing import NDArray

from simplot.surfaces.sight import Camera, Floats, is_hidden, projected, sampled
from simplot_train.dice import Dice
from simplot_train.surfaces.scene import Pixels

_USUAL_MAPS = "viridis jet coolwarm plasma turbo rainbow hot inferno terrain cividis Spectral gray"
_FRACTION_BITS = 4


def any_colour_map(dice: Dice) -> str:
    name = dice.choice(_USUAL_MAPS.split() if dice.chance(0.7) else sorted(colormaps))
    return name if dice.chance(0.85) or name.endswith("_r") else f"{name}_r"


def any_ink(dice: Dice) -> list[int]:
    return dice.choice([[0, 0, 0], [31, 119, 180], [dice.randrange(200) for _ in "rgb"]])


def stroke(pixels: Pixels, lines: Floats, colour: Sequence[float], width: int = 1) -> None:
    """[lines, points, (x, y)]"""
    points = np.round((np.asarray(lines) - 0.5) * 2**_FRACTION_BITS).astype(np.int32)
    cv2.polylines(pixels, list(points), False, colour, width, cv2.LINE_AA, _FRACTION_BITS)


def fill(pixels: Pixels, corners: Floats, colour: Sequence[float]) -> None:
    cv2.fillConvexPoly(pixels, np.round(corners - 0.5).astype(np.int32), colour)


def paint(pixels: Pixels, texture: Pixels, seen: Floats) -> None:
    cv2.copyTo(sampled(texture, seen), (~np.isnan(seen[..., 0])).view(np.uint8), pixels)


def grid_lines(heights: Floats, spacings: Sequence[float], angle: float = 0) -> Floats:
    """[lines, points, 3], NaN past the ground's edge. One spacing gives lines, and two a grid."""
    lines, reach = [], 1.0 if angle == 0 else math.sqrt(2)
    along = np.linspace(-reach, reach, 72)
    for family, spacing in enumerate(spacings):
        across = np.arange(-reach, reach + 1e-6, spacing)[:, None]
        lines.append((across + 1j * along) * np.exp(1j * math.radians(angle + 90 * family)))
    flat = np.concatenate(lines)
    ground = np.dstack([flat.real, flat.imag])
    points = np.dstack([ground, sampled(heights.astype(np.float32), ground)])
    return np.where((abs(ground) < 1.001).all(axis=2, keepdims=True), points, np.nan)


def segments(lines: Floats, camera: Camera, seen: Floats | None) -> Floats:
    """[segments, 2, (x, y)], without those that are hidden if the surface is opaque."""
    is_shown, lines = ~np.isnan(lines[..., 0]), np.nan_to_num(lines)
    if seen is not None:
        is_shown &= ~is_hidden(lines, camera, seen, 0.08)
    places = projected(camera, lines)
    return np.stack([places[:, :-1], places[:, 1:]], axis=2)[is_shown[:, :-1] & is_shown[:, 1:]]


def lit(texture: Pixels, heights: NDArray[Any], dice: Dice) -> Pixels:
    slopes = np.gradient(heights, 2 / len(heights))
    light = dice.uniform(-1, 1), dice.uniform(-1, 1), dice.uniform(0.3, 1.2)
    facing = (light[2] - slopes[0] * light[0] - slopes[1] * light[1]) / np.hypot(
        1, np.hypot(*slopes)
    )
    shade = 1 - dice.uniform(0.3, 0.8) * (1 - facing / math.hypot(*light)).clip(0, 1.2)
    return np.asarray(texture * shade[..., None], np.uint8)
