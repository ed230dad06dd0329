"""Brings any pixel format to the 8-bit RGB that a viewer would show."""

from typing import Any

import numpy as np
from numpy.typing import NDArray
from PIL import ExifTags, Image, ImageFilter, ImageOps, ImageStat

from simplot.errors import InputError
from simplot.images.formats import check_size

MIN_SIDE = 32  # pixels; less cannot hold a mark and its label
MAX_ASPECT = 40  # a longer strip is scaled to too few rows of patches

_BLANK_CONTRAST = 8  # of 255: what compression noise leaves on a flat colour
_LIGHT_INK = 200  # of 255: too pale to read on white
_BACKDROP_SAMPLE = 1024  # pixels a side


def to_rgb(image: Image.Image) -> Image.Image:
    """Decode an image that nobody else holds, and refuse one that cannot be a chart."""
    _check_shape(*image.size)
    image.load()
    if image.getexif().get(ExifTags.Base.Orientation, 1) != 1:
        ImageOps.exif_transpose(image, in_place=True)
    if image.mode.startswith(("I", "F")):
        image = Image.fromarray(_to_bytes(np.asarray(image)))
    if image.has_transparency_data:
        image = _flatten(image.convert("LA") if image.mode == "La" else image)
    if image.mode != "RGB":
        image = image.convert("RGB")
    ranges: Any = image.getextrema()
    if all(high - low <= _BLANK_CONTRAST for low, high in ranges):
        raise InputError("the image is blank")
    return image


def from_array(array: NDArray[Any]) -> Image.Image:
    """[height, width], or with a last axis of grey, grey and alpha, RGB or RGBA."""
    if array.ndim == 3 and array.shape[2] == 1:
        array = array[..., 0]
    if array.dtype.kind not in "biuf" or array.ndim < 2 or array.shape[2:] not in _CHANNELS:
        raise InputError(
            f"expected numbers of shape (height, width) or (height, width, 1 to 4), not "
            f"{array.dtype} of shape {array.shape}"
        )
    _check_shape(array.shape[1], array.shape[0])
    return Image.fromarray(np.array(array) if array.dtype == np.uint8 else _to_bytes(array))


_CHANNELS = [(), (2,), (3,), (4,)]


def _check_shape(width: int, height: int) -> None:
    check_size(width, height)
    short, long = sorted([width, height])
    if short < MIN_SIDE:
        raise InputError(f"the image is {width} x {height}; a side must be at least {MIN_SIDE}")
    if long > MAX_ASPECT * short:
        raise InputError(
            f"the image is {width} x {height}; a side may be at most {MAX_ASPECT} times the other"
        )


def _to_bytes(values: NDArray[Any]) -> NDArray[np.uint8]:
    """White is the smallest bit depth that holds the values, since files often use fewer bits."""
    low, high = float(values.min()), float(values.max())
    if not np.isfinite([low, high]).all():
        raise InputError("the image holds values that are not finite")
    # Resampling overshoots, so a float image may run a little past either end of its range.
    slack = 1.25 if values.dtype.kind == "f" else 1
    white = next((2**bits - 1 for bits in (1, 8, 10, 12, 14, 16) if high < 2**bits * slack), high)
    black = low if low < white * (1 - slack) else 0  # signed, or standardised
    if black:
        white = max(high, black + 1e-9)
    scaled = np.subtract(values, black, dtype=np.float32)
    scaled *= 255 / (white - black)
    return np.asarray(np.rint(scaled, out=scaled).clip(0, 255, out=scaled), np.uint8)


def _flatten(image: Image.Image) -> Image.Image:
    image = image if image.mode == "RGBA" else image.convert("RGBA")
    page = Image.new("RGB", image.size, _backdrop(image))
    page.paste(image, mask=image)
    return page


def _backdrop(image: Image.Image) -> str:
    """White, unless the chart was drawn for a dark page: its fine strokes are then pale."""
    if image.getchannel("A").getextrema()[0] == 255:
        return "white"
    sample = image.reduce(-(-max(image.size) // _BACKDROP_SAMPLE))
    ink = sample.getchannel("A").point(lambda alpha: 255 * (alpha > 64))
    # Text and axes vanish when the ink is eroded and regrown. Bars and panels do not.
    areas = ink.filter(ImageFilter.BoxBlur(3)).point(lambda level: 255 * (level == 255))
    areas = areas.filter(ImageFilter.BoxBlur(5)).point(lambda level: 255 * (level > 0))
    ink.paste(0, mask=areas)
    strokes = ImageStat.Stat(sample.convert("L"), ink).h
    pale, dark = sum(strokes[_LIGHT_INK:]), sum(strokes[:128])
    # Pale grid lines outweigh dark text, so dark strokes must be all but absent.
    return "black" if dark < pale / 20 else "white"
