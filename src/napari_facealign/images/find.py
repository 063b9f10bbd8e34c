"""List the images under a folder without opening them."""

import os
import re
from contextlib import suppress
from pathlib import Path

from .info import ImageError

Listing = dict[str, os.DirEntry[str]]  # by relative path, with forward slashes

PHOTO_SUFFIXES = (".jpg", ".jpeg", ".jfif", ".png", ".bmp", ".pgm", ".ppm", ".pbm", ".webp")
TIFF_SUFFIXES = (".tif", ".tiff")
VIDEO_SUFFIXES = (".mp4", ".m4v", ".mov", ".avi", ".mkv", ".webm")
_FRAME_SUFFIXES = TIFF_SUFFIXES + VIDEO_SUFFIXES
_SUFFIXES = PHOTO_SUFFIXES + _FRAME_SUFFIXES

# Thumbnails and deleted files, kept by Synology, QNAP and Windows drives and by macOS zips.
_SYSTEM_FOLDERS = {"@eaDir", "#recycle", "@Recycle", "$RECYCLE.BIN", "__MACOSX"}
_DIGITS = re.compile(r"([0-9]+)")


def is_image(name: str) -> bool:
    """Whether a file of this name is one that we read."""
    return name.lower().endswith(_SUFFIXES)


def may_have_frames(name: str) -> bool:
    """Whether a file of this name can be a stack or a video."""
    return name.lower().endswith(_FRAME_SUFFIXES)


def natural_key(name: str) -> str:
    """A sort key that ignores case, puts 2 before 10 and keeps a folder's files together."""
    parts = _DIGITS.split(name.casefold().replace("/", "\1"))
    parts[1::2] = [number.zfill(20) for number in parts[1::2]]
    return f"{''.join(parts)}\0{name}"


def find_images(folder: str | os.PathLike[str]) -> list[str]:
    """Relative paths, with forward slashes and in natural order."""
    return sorted(list_images(folder), key=natural_key)


def list_images(folder: str | os.PathLike[str]) -> Listing:
    """The images in no order. Hidden files are left out."""
    found: Listing = {}
    try:
        _collect(Path(folder), "", (Path(folder).resolve(),), found)
    except OSError as error:
        raise ImageError(f"Cannot list {error.filename or folder}: {error.strerror}.") from error
    return found


def _collect(folder: Path, prefix: str, above: tuple[Path, ...], found: Listing) -> None:
    """`above` holds the real places of this folder and its parents, to catch links that loop."""
    with os.scandir(folder) as entries:
        for entry in entries:
            name = entry.name
            if name[0] == "." or name in _SYSTEM_FOLDERS:
                continue
            if entry.is_dir():
                # Such as lost+found at the top of a drive, or a folder that was just removed.
                with suppress(PermissionError, FileNotFoundError):
                    if real := _real_place(entry, above):
                        _collect(Path(entry), f"{prefix}{name}/", (*above, real), found)
            elif is_image(name):
                found[prefix + name] = entry


def _real_place(folder: os.DirEntry[str], above: tuple[Path, ...]) -> Path | None:
    """None for a link to what is listed anyway."""
    place = above[-1] / folder.name
    # A Windows junction is a link, but not a symbolic one.
    if folder.is_symlink() or getattr(folder.stat(follow_symlinks=False), "st_reparse_tag", None):
        target = place.resolve()
        listed = target.is_relative_to(above[0]) or any(p.is_relative_to(target) for p in above)
        return None if listed and target != place else target
    return place
