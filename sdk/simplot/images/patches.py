"""Cuts an image into the encoder's patches."""

import math
from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray
from PIL import Image

PATCH_SIDE = 16


@dataclass(frozen=True)
class Patches:
    values: NDArray[np.float32]  # [patches, side * side * 3], never padded
    rows: NDArray[np.int64]  # [patches], counted from 1
    columns: NDArray[np.int64]

    def __len__(self) -> int:
        return len(self.values)


def cut_patches(image: Image.Image, budget: int) -> Patches:
    """Scale an RGB image to the largest grid of at most `budget` patches, and standardise it."""
    scale = math.sqrt(budget * (PATCH_SIDE / image.height) * (PATCH_SIDE / image.width))
    rows, columns = (
        min(max(int(scale * side / PATCH_SIDE), 1), budget) for side in (image.height, image.width)
    )
    size = (columns * PATCH_SIDE, rows * PATCH_SIDE)
    mean, deviation = _statistics(image)
    values = np.empty((rows, columns, PATCH_SIDE, PATCH_SIDE, 3), np.float32)
    for channel in range(3):
        # Resized as floats: rounding to bytes would part from the reference's tokens.
        plane = image.getchannel(channel).convert("F").resize(size, Image.Resampling.BILINEAR)
        grid = np.asarray(plane).reshape(rows, PATCH_SIDE, columns, PATCH_SIDE)
        values[..., channel] = grid.swapaxes(1, 2)
    values -= mean
    values /= deviation
    row, column = np.indices((rows, columns), np.int64).reshape(2, -1) + 1
    return Patches(values.reshape(rows * columns, -1), row, column)


def _statistics(image: Image.Image) -> tuple[float, float]:
    """The mean and deviation over all channels, with no float copy of the image."""
    counts = np.reshape(image.histogram(), (3, 256)).sum(axis=0)
    levels = np.arange(256)
    mean = float(np.average(levels, weights=counts))
    variance = np.average((levels - mean) ** 2, weights=counts)
    return mean, math.sqrt(max(variance, 1 / counts.sum()))
