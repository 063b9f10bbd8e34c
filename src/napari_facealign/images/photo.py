"""JPEG, PNG, BMP, PGM and WebP, through Pillow."""

import warnings
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

import numpy as np
from PIL import Image, UnidentifiedImageError

from .info import MAX_PIXELS, ImageInfo, Pixels, check_frame, check_size
from .pixels import ORIENTATION_TAG, displayed_size, flatten_alpha, upright

# Pillow goes by content, not by name, and some of its other readers start outside programs.
_FORMATS = ("JPEG", "PNG", "BMP", "PPM", "WEBP", "GIF")
_BAND_PIXELS = 250_000

# Pillow warns from 89 million pixels, which a scan may well have. `check_size` is the guard here.
warnings.filterwarnings("ignore", category=Image.DecompressionBombWarning)


def info(path: Path, frame: int) -> ImageInfo:
    check_frame(frame, 1)
    with _open(path) as image:
        return ImageInfo(*displayed_size(*image.size, _orientation(image)))


def read(path: Path, frame: int) -> Pixels:
    check_frame(frame, 1)
    with _open(path) as image:
        orientation = _orientation(image)
        return upright(_decode(image), orientation)


@contextmanager
def _open(path: Path) -> Iterator[Image.Image]:
    try:
        with Image.open(path, formats=_FORMATS) as image:
            check_size(*image.size)
            yield image
    except UnidentifiedImageError:
        raise ValueError("it is damaged, or not a JPEG, PNG, BMP, PGM, WebP or TIFF") from None
    except Image.DecompressionBombError:
        raise ValueError(f"it is past the limit of {MAX_PIXELS:,} pixels") from None


def _orientation(image: Image.Image) -> object:
    # The base method reads only the header; the PNG one would decode every pixel first.
    return Image.Image.getexif(image).get(ORIENTATION_TAG)


def _decode(image: Image.Image) -> Pixels:
    """Band by band, since Pillow keeps the interpreter from the window while it copies pixels."""
    width, height = image.size
    rows = max(1, _BAND_PIXELS // width)
    bands = (image.crop((0, top, width, min(top + rows, height))) for top in range(0, height, rows))
    pixels = np.concatenate([_array(band) for band in bands])
    if pixels.ndim == 3 and image.has_transparency_data:
        return flatten_alpha(pixels[..., :-1], pixels[..., -1])
    return pixels


def _array(image: Image.Image) -> Pixels:
    if image.mode == "I":  # how Pillow opens a 16-bit PGM
        return np.asarray(image).astype(np.uint16)
    if image.mode.startswith(("I", "F")):
        return np.asarray(image)
    mode = "L" if image.mode in ("1", "L", "LA") else "RGB"
    mode += "A" * image.has_transparency_data
    return np.asarray(image if image.mode == mode else image.convert(mode))
