"""Put the image paths of many label files on one footing."""

import posixpath
from dataclasses import dataclass, field
from pathlib import Path

from ..images import is_image
from ..labels import Instance
from .paths import ImageFinder, portable, split_file_stem
from .registry import Format


@dataclass
class Places:
    """A path that leads to an image under `root` is counted from there. Others are tidied."""

    folder: str  # holds all the label files; like `root`, whole and with forward slashes
    root: str
    alone: bool  # one file is read for its own sake, so it need not be about any image
    finder: ImageFinder = field(default_factory=ImageFinder)

    def settle(self, file: Path, kind: Format, instances: list[Instance]) -> dict[str, str]:
        """Rewrite the paths of one file's instances, and return the new one for each old one."""
        here = file.parent.as_posix()
        names = {instance.image for instance in instances}
        stem, frame = split_file_stem(file.stem)
        if kind.file_per != "set":
            paths = {name: self._own_image(name, stem, here) for name in names}
            for instance in instances:
                instance.frame = instance.frame or frame
        else:
            base = here if self._counts_from(here, kind, names) else self.root
            paths = {name: self._under_root(name, base) or portable(name) for name in names}
        # A table of bare points belongs to the image that it is named after, if there is one.
        bare = kind.name == "napari" or (kind.file_per == "set" and len(instances) == 1)
        if "" in names and bare and not instances[0].identity:
            unattached = self.alone and not self.finder.beside(stem, here)
            paths[""] = "" if unattached else self._own_image("", stem, here)
        for instance in instances:
            instance.image = paths[instance.image]
        return paths

    def _under_root(self, name: str, base: str) -> str | None:
        path = posixpath.normpath(posixpath.join(base, name.replace("\\", "/")))
        top = self.root.rstrip("/") + "/"
        path = name.replace("\\", "/") if name[1:2] == ":" else path  # a Windows drive
        return path.removeprefix(top) if name and path.startswith(top) else None

    def _counts_from(self, here: str, kind: Format, names: set[str]) -> bool:
        """Whether a file counts its paths from its own folder rather than from the root."""
        if here == self.root:
            return True
        sample = [portable(name) for name in sorted(names)[:: len(names) // 500 + 1]]
        own, top = (
            sum(bool(self.finder.at(f"{base}/{name}")) for name in sample)
            for base in (here, self.root)
        )
        return own > top or (own == top > 0 and kind.name in ("tps", "dlib"))

    def _own_image(self, name: str, stem: str, here: str) -> str:
        """The image of a one-image file, whose own name also finds one that was converted."""
        found = name and self.finder.beside(portable(name), here)
        if found := found or self.finder.beside(stem, here):
            if path := self._under_root(found, here):
                return path
        elif name[:1] in ("/", "\\") or name[1:2] == ":":
            return self._under_root(name, here) or portable(name)
        prefix = here[len(self.folder) :].lstrip("/")
        own = stem if not name or is_image(stem) else portable(name)
        return posixpath.normpath(posixpath.join(prefix, own))
