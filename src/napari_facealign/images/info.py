"""What every image reader returns, and the limits that they share."""

from dataclasses import dataclass
from typing import Any

from numpy.typing import NDArray

from ..labels import FaceAlignError

Pixels = NDArray[Any]  # (H, W) grey or (H, W, 3) colour

MAX_PIXELS = 170_000_000
MAX_FRAMES = 2_000_000  # 18 hours of video
MAX_BYTES = 1_400_000_000  # of one decoded frame, with all its channels


class ImageError(FaceAlignError):
    """An image that is absent, damaged or past a limit."""


@dataclass(frozen=True)
class ImageInfo:
    """The size of an image as displayed, and what else its header says."""

    width: int
    height: int
    frames: int = 1
    scale: float | None = None  # millimetres per pixel


def check_size(width: int, height: int, bytes_per_pixel: int = 1) -> None:
    """Refuse a frame from its header, before any memory is spent on it."""
    if width < 1 or height < 1:
        raise ValueError("it has no pixels")
    if width * height > MAX_PIXELS:
        raise ValueError(f"{width} x {height} is past the limit of {MAX_PIXELS:,} pixels")
    if width * height * bytes_per_pixel > MAX_BYTES:
        raise ValueError(f"one frame is past the limit of {MAX_BYTES:,} bytes")


def check_frame(frame: int, frames: int) -> None:
    if frames > MAX_FRAMES:
        raise ValueError(f"{frames:,} frames is past the limit of {MAX_FRAMES:,}")
    if not 0 <= frame < frames:
        raise ValueError(f"it has no frame {frame}; its last is {frames - 1}")
