"""The file formats that are read, and what counts as a page in them."""

import io
from collections.abc import Iterator
from contextlib import contextmanager

from PIL import ExifTags, Image, UnidentifiedImageError

from simplot.errors import InputError
from simplot.settings import MAX_PIXELS

MAX_PAGES = 10_000

# Listed, because some of Pillow's other readers start programs such as Ghostscript.
_FORMATS = {
    "PNG": [".png", ".apng"],
    "JPEG": [".jpg", ".jpeg", ".jpe", ".jfif"],
    "WEBP": [".webp"],
    "TIFF": [".tif", ".tiff"],
    "GIF": [".gif"],
    "BMP": [".bmp"],
    "AVIF": [".avif"],
    "JPEG2000": [".jp2", ".j2k"],
    "PPM": [".pbm", ".pgm", ".ppm", ".pnm"],
}
NAMES = ", ".join(_FORMATS)
# Pictures that are not read still count in a folder, so that they fail and are not passed over.
_UNREAD_SUFFIXES = [".pdf", ".svg", ".eps", ".emf", ".wmf", ".heic", ".heif", ".jxl"]
_UNREAD_SUFFIXES += [".tga", ".pcx", ".psd"]
SUFFIXES = frozenset(_UNREAD_SUFFIXES).union(*_FORMATS.values())

_TIFF_THUMBNAIL = 1  # a bit of the NewSubfileType tag


@contextmanager
def decoding() -> Iterator[None]:
    """Pillow's readers raise errors of many kinds on a damaged file."""
    try:
        yield
    except InputError:
        raise
    except Image.DecompressionBombError as error:
        raise InputError(f"the image is over the limit of {_megapixels(MAX_PIXELS)}") from error
    except Exception as error:
        raise InputError(f"the image is truncated or damaged: {error}") from error


def open_image(data: bytes) -> Image.Image:
    """Reads the header alone."""
    try:
        return Image.open(io.BytesIO(data), formats=list(_FORMATS))
    except UnidentifiedImageError:
        head = data[:1024]
        if kind := "PDF" if b"%PDF-" in head else "SVG" if b"<svg" in head else None:
            raise InputError(f"{kind} files are not read; save the chart as a PNG") from None
        raise InputError(f"the file is damaged, or is not one of {NAMES}") from None


def page_indices(image: Image.Image) -> list[int]:
    """The frames that are pages, as opposed to previews of another frame."""
    count = getattr(image, "n_frames", 1)
    if count == 1 or image.format == "MPO":  # a camera's JPEG, followed by previews or depth maps
        return [0]
    if count > MAX_PAGES:
        raise InputError(f"the file has {count:,} pages, over the limit of {MAX_PAGES:,}")
    if image.format != "TIFF":
        return list(range(count))
    position, indices = image.tell(), []
    for index in range(count):
        image.seek(index)
        if not image.getexif().get(ExifTags.Base.NewSubfileType, 0) & _TIFF_THUMBNAIL:
            indices.append(index)
    image.seek(position)
    return indices or [0]


def snapshot(image: Image.Image) -> Image.Image:
    """The current frame, decoded, and detached from its file."""
    check_size(*image.size)
    return image.copy()


def check_size(width: int, height: int, limit: int = MAX_PIXELS) -> None:
    if width * height > limit:
        raise InputError(f"the image is {width} x {height}, over the limit of {_megapixels(limit)}")


def _megapixels(pixels: int) -> str:
    return f"{pixels / 10**6:g} megapixels"
