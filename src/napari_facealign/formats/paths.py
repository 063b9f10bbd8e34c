"""Image paths as other systems wrote them, and where those images are here."""

import os
import posixpath
import re
from collections.abc import Iterator
from pathlib import Path

from ..images import is_image
from ..images.find import PHOTO_SUFFIXES, TIFF_SUFFIXES
from ..labels import Instance

STILL_SUFFIXES = PHOTO_SUFFIXES + TIFF_SUFFIXES

_ROOT = re.compile(r"^(file:/*)?([A-Za-z]:(?=/))?/*")
_TAGS = re.compile(r"(.*?)(?:\.frame(\d{1,9}))?(?:\.instance\d+)?", re.DOTALL)


def portable(path: str, folder: Path) -> str:
    """A relative path with forward slashes. A drive or a server is never looked up."""
    path = path.replace("\\", "/")
    if (rootless := _ROOT.sub("", path)) != path:
        path = rootless.removeprefix(_ROOT.sub("", folder.as_posix()) + "/")
    return posixpath.normpath(path) if path else ""


def relative(path: Path, folder: Path) -> str:
    """`path` as seen from `folder`, or whole where it is on another Windows drive."""
    same_drive = path.absolute().drive == folder.drive
    return (os.path.relpath(path, folder) if same_drive else str(path)).replace(os.sep, "/")


def file_stem(instance: Instance, number: int, keep_suffix: bool) -> str:
    """The name of an instance's own label file, such as `clip.frame12.instance1`."""
    stem = "/".join(part for part in _ROOT.sub("", instance.image).split("/") if part != "..")
    if is_image(stem) and not keep_suffix:
        stem = posixpath.splitext(stem)[0]
    frame = f".frame{instance.frame}" if instance.frame else ""
    return (stem or "landmarks") + frame + (f".instance{number}" if number else "")


def split_file_stem(stem: str) -> tuple[str, int]:
    """The image's name and the frame in what `file_stem` made."""
    found = _TAGS.fullmatch(stem)
    assert found is not None
    return found[1], int(found[2] or 0)


def find_image(name: str, folder: Path) -> Path | None:
    """The file that labels in `folder` mean by `name`, which may lack its suffix."""
    suffixes = [""]
    if not is_image(name):
        suffixes = [case(end) for case in (str.lower, str.upper) for end in STILL_SUFFIXES]
    for place in _places(name, folder):
        for suffix in suffixes:
            if os.path.isfile(place + suffix):  # noqa: PTH113 (Path raises on over-long names)
                return Path(place + suffix)
    return None


def _places(name: str, folder: Path) -> Iterator[str]:
    here = f"{folder.as_posix()}/{name}"
    yield here
    yield "/images/".join(here.rsplit("/labels/", 1))  # YOLO's layout
    parts = name.split("/")[-8:]
    for start in range(len(parts)):
        tail = "/".join(parts[start:])
        yield f"{folder}/{tail}"
        yield f"{folder}/images/{tail}"
