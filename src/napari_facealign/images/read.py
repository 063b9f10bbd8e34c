"""Read any supported image, with one kind of error for all that can go wrong."""

import os
import struct
from collections.abc import Iterator
from contextlib import contextmanager
from functools import cache
from importlib import import_module
from pathlib import Path
from typing import Protocol, cast

from .find import VIDEO_SUFFIXES
from .info import ImageError, ImageInfo, Pixels
from .pixels import standard

# What Pillow, tifffile and their codecs raise on damaged files.
_DECODER_ERRORS = (
    ArithmeticError,
    AssertionError,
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
    def info(self, path: Path, frame: int) -> ImageInfo: ...
    def read(self, path: Path, frame: int) -> Pixels: ...


def read_image(path: str | os.PathLike[str], frame: int = 0) -> Pixels:
    """One frame as displayed: (H, W) or (H, W, 3), finite, at the file's own bit depth."""
    with _reader(file := Path(path)) as reader:
        return standard(reader.read(file, frame))


def image_info(path: str | os.PathLike[str], frame: int = 0) -> ImageInfo:
    """A frame's size and scale and the file's frame count, without decoding the pixels."""
    with _reader(file := Path(path)) as reader:
        return reader.info(file, frame)


@contextmanager
def _reader(path: Path) -> Iterator[_Reader]:
    try:
        yield _module(_kind(path))
    except MemoryError as error:
        raise ImageError(f"Cannot read {path}: there is not enough memory.") from error
    except _DECODER_ERRORS as error:
        cause = getattr(error, "strerror", None) or error
        raise ImageError(f"Cannot read {path}: {cause}.") from error


@cache
def _module(kind: str) -> _Reader:
    return cast(_Reader, import_module(f".{kind}", __package__))


def _kind(path: Path) -> str:
    """The module that reads a file. Each is slow to import, so it loads only when needed."""
    if path.suffix.lower() in VIDEO_SUFFIXES:
        return "video"
    with path.open("rb", buffering=0) as file:
        start = file.read(2)
    if not start:
        raise ValueError("the file is empty")
    return "tiff" if start in (b"II", b"MM") else "photo"
