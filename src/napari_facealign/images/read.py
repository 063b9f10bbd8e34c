"""Read any supported image, with one kind of error for all that can go wrong."""

import os
import struct
from collections.abc import Iterator
from contextlib import contextmanager
from importlib import import_module
from pathlib import Path
from typing import Protocol, cast

from .find import TIFF_SUFFIXES, VIDEO_SUFFIXES
from .info import ImageError, ImageInfo, Pixels
from .pixels import standard

# What Pillow, tifffile and their codecs raise on damaged files.
_DECODER_ERRORS = (
    ArithmeticError,
    EOFError,
    LookupError,
    OSError,
    RuntimeError,
    SyntaxError,
    TypeError,
    ValueError,
    struct.error,
)


class _Reader(Protocol):
    def info(self, path: Path) -> ImageInfo: ...
    def read(self, path: Path, frame: int) -> Pixels: ...


def read_image(path: str | os.PathLike[str], frame: int = 0) -> Pixels:
    """One frame as displayed: (H, W) or (H, W, 3), finite, at the file's own bit depth."""
    with _reader(Path(path)) as reader:
        return standard(reader.read(Path(path), frame))


def image_info(path: str | os.PathLike[str]) -> ImageInfo:
    """Size, frame count and scale, without decoding the pixels."""
    with _reader(Path(path)) as reader:
        return reader.info(Path(path))


@contextmanager
def _reader(path: Path) -> Iterator[_Reader]:
    suffix = path.suffix.lower()
    name = "tiff" if suffix in TIFF_SUFFIXES else "video" if suffix in VIDEO_SUFFIXES else "photo"
    try:
        yield cast(_Reader, import_module(f".{name}", __package__))
    except _DECODER_ERRORS as error:
        cause = getattr(error, "strerror", None) or error
        raise ImageError(f"Cannot read {path}: {cause}.") from error
