"""Make the copies of each labelled image, and put them and their labels on disk."""

import hashlib
import posixpath
import re
import shutil
from collections.abc import Iterator
from contextlib import closing
from dataclasses import dataclass, field, replace
from functools import partial
from itertools import count
from pathlib import Path
from typing import Any

import imagecodecs
import numpy as np
import tifffile
from PIL import Image

from ..augmentation import Recipe, Reshaper, make_copy
from ..formats.paths import ImageFinder, portable
from ..formats.registry import Format
from ..formats.writing import write_staged
from ..images import ImageError, Pixels, is_image, read_image
from ..images.pixels import ORIENTATION_TAG
from ..labels import FaceAlignError, Instance, Labels, Points, Progress, Schema, State
from ..project import ImageKey
from .batch_pools import in_order

Groups = dict[ImageKey, list[Instance]]

_BATCH = 16  # copies in one task, which reads its source once
_BOX_ERROR = 0.07  # of the object's size, on each side
_JPEG = (".jpg", ".jpeg", ".jfif")


@dataclass
class Augmenter:
    """Copies of labelled images. Each depends only on the seed, its source and its number."""

    schema: Schema
    recipe: Recipe
    seed: int
    reshape: Reshaper | None
    rough_boxes: bool = False  # for tools that take the box as an input, from a detector

    def copy(
        self, pixels: Pixels, instances: list[Instance], number: int
    ) -> tuple[Pixels, list[Instance], dict[str, Any]]:
        source = f"{self.seed}\0{instances[0].image}\0{instances[0].frame}\0{number}"
        digest = hashlib.sha256(source.encode(errors="replace")).digest()
        rng = np.random.default_rng(int.from_bytes(digest[:16]))
        shapes = np.array([instance.points for instance in instances])
        copy = make_copy(pixels, shapes, self.schema, self.recipe, rng, self.reshape)
        moved = [
            Instance(
                old.image,
                points,
                np.where(hidden, np.uint8(State.OCCLUDED), old.states[copy.order]),
                curves=tuple(map(copy.warp.points, old.curves)),
                scale=old.scale and old.scale / copy.transform["scale"],
                subject=old.subject,
                box=_rough_box(points, rng) if self.rough_boxes else None,
            )
            for old, points, hidden in zip(instances, copy.shapes, copy.occluded, strict=True)
        ]
        return copy.pixels, moved, copy.transform


def _rough_box(points: Points, rng: np.random.Generator) -> tuple[float, float, float, float]:
    corners = np.array([np.fmin.reduce(points), np.fmax.reduce(points)])
    corners += rng.uniform(-_BOX_ERROR, _BOX_ERROR, (2, 2)) * np.ptp(corners, axis=0)
    (left, top), (right, bottom) = corners.tolist()
    return left, top, max(right - left, 1), max(bottom - top, 1)


@dataclass
class _Written:
    """What one task made."""

    instances: list[Instance] = field(default_factory=list)
    sizes: dict[str, tuple[int, int]] = field(default_factory=dict)
    entries: list[dict[str, Any]] = field(default_factory=list)
    failure: str | None = None


@dataclass
class SetWriter:
    labels: Labels
    augmenter: Augmenter
    format: Format
    copies: int
    jobs: int | None
    progress: Progress | None
    total: int  # of source images
    done: int = 0
    images: int = 0
    notes: dict[str, None] = field(default_factory=dict)
    failures: list[str] = field(default_factory=list)

    def write(self, part: str, groups: Groups, stage: Path, out: Path) -> Iterator[dict[str, Any]]:
        """Write one side of the split into `stage`, giving each image's entry in the manifest."""
        each = 1 if part == "validation" else self.copies + 1
        finder, folder = ImageFinder(), self.labels.folder or Path()
        tasks = (
            (Path(finder.near(key.image, folder) or folder / key.image), stem, groups[key], numbers)
            for key, stem in _stems(groups).items()
            for numbers in (range(n, min(n + _BATCH, each)) for n in range(0, each, _BATCH))
        )
        made = Labels(self.labels.schema, folder=out)
        with closing(in_order(partial(self._make, stage), tasks, self.jobs)) as results:
            for finished, written in enumerate(results, 1):
                made.instances += written.instances
                made.sizes |= written.sizes
                for entry in written.entries:
                    self.images += 1
                    yield entry | {"image": posixpath.join(part, entry["image"])}
                if finished % -(-each // _BATCH) == 0:
                    self.done += 1
                    self.failures += [written.failure] if written.failure else []
                    if self.progress is not None:
                        self.progress(self.done, self.total)
        if not made.instances:
            raise FaceAlignError(f"No labelled image could be read. {self.failures[-1]}")
        name = f"labels{self.format.suffix}" if self.format.file_per == "set" else None
        if self.format.name == "yolo":  # which looks for labels/a.txt beside images/a.jpg
            made.sizes = {
                "labels" + image.removeprefix("images"): size for image, size in made.sizes.items()
            }
            for instance in made.instances:
                instance.image = "labels" + instance.image.removeprefix("images")
        self.notes |= dict.fromkeys(write_staged(made, self.format, stage, out, name))

    def _make(self, stage: Path, task: tuple[Path, str, list[Instance], range]) -> _Written:
        file, stem, instances, numbers = task
        try:
            pixels = read_image(file, instances[0].frame)
        except ImageError as error:
            return _Written(failure=str(error))
        written, suffix = _Written(), _suffix(file, pixels)
        (stage / stem).parent.mkdir(parents=True, exist_ok=True)
        for number in numbers:
            if number:
                name = f"{stem}_copy{number:0{len(str(self.copies))}}{suffix}"
                picture, moved, transform = self.augmenter.copy(pixels, instances, number)
            else:
                name, picture, transform = stem + suffix, pixels, None
                moved = [replace(one, frame=0, box=None, confidence=None) for one in instances]
            if not number and suffix == ".jpg" and _is_upright_jpeg(file):
                shutil.copyfile(file, stage / name)  # another round of JPEG would cost detail
            else:
                _save(picture, stage / name)
            for instance in moved:
                instance.image, instance.category = name, ""
            written.instances += moved
            written.sizes[name] = picture.shape[1], picture.shape[0]
            source = {"source": instances[0].image, "frame": instances[0].frame, "copy": number}
            written.entries.append({"image": name, **source, "transform": transform})
        return written


def _stems(groups: Groups) -> dict[ImageKey, str]:
    """Names that no other image or copy can have, on any system."""
    stems, taken = {}, set()
    for key in groups:
        parts = [part for part in portable(key.image).split("/") if part != ".."]
        stem = "/".join(parts[1:] if parts[0] == "images" and parts[1:] else parts)
        stem = posixpath.splitext(stem)[0] if is_image(stem) else stem
        stem = re.sub(r"(?i)_(copy\d+)$", r"-\1", stem) + f"_frame{key.frame}" * bool(key.frame)
        unique = next(s for n in count() if (s := stem + f"-{n}" * bool(n)).casefold() not in taken)
        taken.add(unique.casefold())
        stems[key] = f"images/{unique}"
    return stems


def _suffix(source: Path, pixels: Pixels) -> str:
    """Lossless unless the source was a JPEG, and deep enough for its values."""
    if pixels.dtype == np.uint8:
        return ".jpg" if source.suffix.lower() in _JPEG else ".png"
    return ".png" if pixels.dtype == np.uint16 and pixels.ndim == 2 else ".tif"


def _is_upright_jpeg(file: Path) -> bool:
    """Whether other tools see the pixels that we do: many ignore EXIF, and few read CMYK."""
    with Image.open(file) as image:
        plain = image.format == "JPEG" and image.mode in ("L", "RGB")
        return plain and image.getexif().get(ORIENTATION_TAG, 1) == 1


def _save(pixels: Pixels, path: Path) -> None:
    if path.suffix == ".tif":
        tifffile.imwrite(path, pixels, photometric="rgb" if pixels.ndim == 3 else "minisblack")
    elif path.suffix == ".png":
        path.write_bytes(imagecodecs.png_encode(np.ascontiguousarray(pixels), level=1))
    else:
        path.write_bytes(imagecodecs.jpeg8_encode(pixels, level=95))
