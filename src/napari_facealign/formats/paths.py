"""Image paths as other systems wrote them, and where those images are here."""

import os
import posixpath
import re
from contextlib import suppress
from pathlib import Path

from ..images import is_image
from ..labels import Instance

_ROOT = re.compile(r"^(file:/*)?([A-Za-z]:(?=/))?/*")
_TAGS = re.compile(r"(.*?)(?:\.frame(\d{1,9}))?(?:\.instance\d+)?", re.DOTALL)


def portable(path: str) -> str:
    """A relative path with forward slashes. A drive or a server is never looked up."""
    path = _ROOT.sub("", path.replace("\\", "/"))
    return posixpath.normpath(path) if path else ""


def relative(path: Path, folder: Path) -> str:
    """`path` as seen from `folder`, or whole where it is on another Windows drive."""
    same_drive = path.absolute().drive == folder.drive
    return (os.path.relpath(path, folder) if same_drive else str(path)).replace(os.sep, "/")


def file_stem(instance: Instance, number: int, keep_suffix: bool) -> str:
    """The name of an instance's own label file, such as `clip.frame12.instance1`."""
    # On Windows a backslash or a drive would lead the file out of its folder.
    parts = _ROOT.sub("", instance.image).replace(os.path.sep, "/").split("/")
    parts = [part.replace(":", "_") if os.path.splitdrive(part)[0] else part for part in parts]
    stem = "/".join(part for part in parts if part not in ("", ".."))
    if is_image(stem) and not keep_suffix:
        stem = posixpath.splitext(stem)[0]
    frame = f".frame{instance.frame}" if instance.frame else ""
    return (stem or "landmarks") + frame + (f".instance{number}" if number else "")


def split_file_stem(stem: str) -> tuple[str, int]:
    """The image's name and the frame in what `file_stem` made."""
    found = _TAGS.fullmatch(stem)
    assert found is not None
    return found[1], int(found[2] or 0)


class ImageFinder:
    """Looks for images around label files, listing each folder only once."""

    def __init__(self) -> None:
        self._folders: dict[str, dict[str, str]] = {}

    def at(self, path: str) -> str | None:
        """The image with this path, in any letter case and with or without its suffix."""
        folder, _, name = path.rpartition("/")
        if folder not in self._folders:
            names = []
            with suppress(OSError, ValueError):
                names = sorted(filter(is_image, os.listdir(folder or "/")))  # noqa: PTH208
            forms = (lambda n: posixpath.splitext(n)[0].lower(), str.lower, str)
            self._folders[folder] = {form(name): name for form in forms for name in names}
        found = self._folders[folder].get(name) or self._folders[folder].get(name.lower())
        return found and f"{folder}/{found}"

    def beside(self, name: str, folder: str) -> str | None:
        """The image in `folder`, or in its twin under images/ as YOLO lays them out."""
        path = posixpath.normpath(f"{folder}/{name}")
        return self.at(path) or self.at("/images/".join(path.rsplit("/labels/", 1)))

    def near(self, name: str, folder: Path) -> str | None:
        """As `beside`, but also where only the end of the path still holds."""
        if found := self.beside(name, folder.as_posix()):
            return found
        parts = name.split("/")
        tails = ("/".join(parts[start:]) for start in range(len(parts))[-8:])
        places = (f"{folder.as_posix()}{sub}/{tail}" for tail in tails for sub in ("", "/images"))
        return next(filter(None, map(self.at, places)), None)
