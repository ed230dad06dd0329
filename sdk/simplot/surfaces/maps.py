"""What the surface network takes and gives. Its training script makes the same maps.

A point of a surface is (u, v, h). u and v run from -1 to 1 over the ground, from its nearest corner
to the right and to the left. h is the height above the mean, as it is seen, in pixels.
"""

from enum import IntEnum

import numpy as np
from numpy.typing import NDArray
from PIL import Image

SIZE = 256  # pixels a side
STRIDE = 4  # pixels in a cell of the points' maps
HEIGHT_UNIT = SIZE / 4

_DARK = 100  # of 255


class Channel(IntEnum):
    """A tick's label has the point on the axis that it names."""

    U = 0
    V = 1
    H = 2
    # Seen square on, either of two corners may be the nearest. These go by the nearest side.
    ACROSS = 3
    AWAY = 4
    ERROR = 5  # 3 more than the logarithm of that to be expected
    # Half of the unit normal, to the right, away and up. Lines and shading show it on the spot.
    RIGHTWARD = 6
    BACKWARD = 7
    UPWARD = 8


class Verdict(IntEnum):
    """Logits, of the whole picture."""

    IS_SURFACE = 0
    IS_SQUARE_ON = 1


def paper_of(pixels: NDArray[np.uint8]) -> NDArray[np.uint8]:
    rim = np.concatenate([pixels[0], pixels[-1], pixels[:, 0], pixels[:, -1]])
    return np.asarray(np.median(rim, axis=0), np.uint8)


def network_input(
    image: Image.Image, paper: NDArray[np.uint8], left: float, top: float, side: float
) -> NDArray[np.uint8]:
    """A square of the image, which may reach past its edges, as ink on black."""
    zoom = SIZE / side
    canvas = Image.new("RGB", (SIZE, SIZE), tuple(paper.tolist()))
    ends = np.array([(0, 0), image.size]) - (left, top)
    start, end = np.ceil(ends[0] * zoom).clip(0, SIZE), np.floor(ends[1] * zoom).clip(0, SIZE)
    box = (np.array([start, end]) / zoom + (left, top)).clip(0, image.size).ravel().tolist()
    size = np.maximum(end - start, 1).astype(int).tolist()
    part = image.resize(size, Image.Resampling.BILINEAR, box, reducing_gap=3)
    canvas.paste(part, start.astype(int).tolist())
    return np.asarray(canvas) if paper.mean() < _DARK else ~np.asarray(canvas)
