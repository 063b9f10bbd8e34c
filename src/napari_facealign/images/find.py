"""List the images under a folder without opening them."""

import os
import re
from pathlib import Path

from .info import ImageError

PHOTO_SUFFIXES = (".jpg", ".jpeg", ".jfif", ".png", ".bmp", ".pgm", ".ppm", ".pbm", ".webp")
TIFF_SUFFIXES = (".tif", ".tiff")
VIDEO_SUFFIXES = (".mp4", ".m4v", ".mov", ".avi", ".mkv", ".webm")
_SUFFIXES = PHOTO_SUFFIXES + TIFF_SUFFIXES + VIDEO_SUFFIXES

# Thumbnails and deleted files, kept by Synology, QNAP and Windows drives and by macOS zips.
_SYSTEM_FOLDERS = {"@eaDir", "#recycle", "@Recycle", "$RECYCLE.BIN", "__MACOSX"}
_DIGITS = re.compile(r"([0-9]+)")


def is_image(name: str) -> bool:
    """Whether a file of this name is one that we read."""
    return name.lower().endswith(_SUFFIXES)


def may_have_frames(name: str) -> bool:
    """Whether a file of this name can be a stack or a video."""
    return name.lower().endswith(TIFF_SUFFIXES + VIDEO_SUFFIXES)


def natural_key(name: str) -> str:
    """A sort key that ignores case, puts 2 before 10 and keeps a folder's files together."""
    parts = _DIGITS.split(name.casefold().replace("/", "\1"))
    parts[1::2] = [number.zfill(20) for number in parts[1::2]]
    return f"{''.join(parts)}\0{name}"


def find_images(folder: str | os.PathLike[str]) -> list[str]:
    """Relative paths, with forward slashes and in natural order. Hidden files are left out."""
    found: list[str] = []
    try:
        _collect(Path(folder), "", (Path(folder).resolve(),), found)
    except OSError as error:
        raise ImageError(f"Cannot list {error.filename or folder}: {error.strerror}.") from error
    return sorted(found, key=natural_key)


def _collect(folder: Path, prefix: str, above: tuple[Path, ...], found: list[str]) -> None:
    """`above` holds the real places of this folder and its parents, to catch links that loop."""
    with os.scandir(folder) as entries:
        for entry in entries:
            if entry.name.startswith(".") or entry.name in _SYSTEM_FOLDERS:
                continue
            if entry.is_dir():
                real = above[-1] / entry.name
                if entry.is_symlink():
                    real = real.resolve()
                    if real.is_relative_to(above[0]) or any(p.is_relative_to(real) for p in above):
                        continue
                try:
                    _collect(Path(entry), f"{prefix}{entry.name}/", (*above, real), found)
                except PermissionError:  # such as lost+found at the top of a drive
                    continue
            elif is_image(entry.name):
                found.append(prefix + entry.name)
