"""Read label files of any format."""

import csv
import os
import posixpath
from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager
from pathlib import Path
from xml.etree.ElementTree import ParseError
from xml.parsers.expat import ExpatError

import numpy as np

from ..images import image_info
from ..labels import Axes, FaceAlignError, Labels, Progress
from .collector import Collector
from .numerals import BadNumberError
from .paths import ImageFinder
from .places import Places
from .recognise import recognise
from .registry import SUFFIXES, Format, named
from .source import Source
from .units import Size, to_pixels

# What code that walks a document raises where the document has another structure.
_MALFORMED = (AttributeError, LookupError, OverflowError, RecursionError, TypeError, ValueError)


def read(
    path: str | os.PathLike[str],
    format: str | None = None,
    image_size: Size | None = None,
    *,
    category: str | None = None,
    predictions: bool = False,
) -> Labels:
    """The labels in a file, or in a folder of files of one format.

    Some formats need each image's size. It is read from the image, or taken from `image_size`
    (width, height) where the image is absent. `category` picks one kind of object, and
    `predictions` includes SLEAP's predicted instances.
    """
    labels, *others = parse([Path(path)], format, category=category, predictions=predictions)
    if others:
        raise FaceAlignError(f"{path} holds files of several formats. Say which to read.")
    if labels.axes not in (Axes.Y_UP, Axes.RELATIVE):
        return labels
    images = {instance.image for instance in labels.instances}
    if images == {""} and labels.axes is Axes.Y_UP and image_size is None:
        labels.notes.append("The file names no image, so y is as written and runs up.")
        return labels
    with naming(path):
        fill_sizes(labels, image_size)
    for instance in labels.instances:
        to_pixels(instance, labels.axes, labels.sizes[instance.image])
    labels.axes = Axes.PIXELS
    return labels


def fill_sizes(labels: Labels, fallback: Size | None) -> None:
    """Give `labels.sizes` an entry for each image."""
    if fallback is not None and (len(fallback) != 2 or not min(fallback) > 0):
        raise FaceAlignError(f"image_size is a width and a height in pixels, not {fallback!r}.")
    finder = ImageFinder()
    for instance in labels.instances:
        if (image := instance.image) not in labels.sizes:
            file = finder.near(image, labels.folder) if labels.folder and image else None
            if file is not None:
                info = image_info(file, instance.frame)
                labels.sizes[image] = info.width, info.height
            elif fallback is not None:
                labels.sizes[image] = int(fallback[0]), int(fallback[1])
            else:
                raise FaceAlignError(
                    f"the format needs the size of the image {image!r}, which was not found. "
                    "Put the images beside the labels, or give image_size."
                )


def parse(
    paths: Sequence[Path],
    format: str | None = None,
    *,
    root: Path | None = None,
    category: str | None = None,
    predictions: bool = False,
    progress: Progress | None = None,
    recognised: Callable[[Format], None] | None = None,
) -> list[Labels]:
    """The labels in files or folders, a set for each format, still on that format's axes.

    Images that are found under `root` get their path from there. It defaults to the files' folder.
    `recognised` is told each format before the first file of it is read.
    """
    chosen = None if format is None else named(format)
    with naming(paths[0]):
        paths = [p.resolve() if p.is_dir() else p.parent.resolve() / p.name for p in paths]
        folder = Path(os.path.commonpath([p if p.is_dir() else p.parent for p in paths]))
    files = [file for path in paths for file in (_files(path, chosen) if path.is_dir() else [path])]
    top = (root or folder).resolve()
    places = Places(folder.as_posix(), top.as_posix(), files == paths[:1] and root is None)
    collectors: dict[Format, Collector] = {}
    sizes: dict[str, Size] = {}
    for count, file in enumerate(files, 1):
        with naming(file), np.errstate(all="ignore"):
            source = Source(file)
            kind = chosen or recognise(source)
            if kind not in collectors:
                collectors[kind] = Collector(kind.axes, category, predictions)
                if recognised is not None:
                    recognised(kind)
            found = collectors[kind]
            start, axes, found.axes = len(found.instances), found.axes, kind.axes
            _read(source, kind, found)
            if start and found.axes is not axes:
                raise FaceAlignError("only some of the tables say which way y runs. Read it apart.")
            moved = places.settle(file, kind, found.instances[start:])
            sizes |= {moved[name]: size for name, size in found.sizes.items() if name in moved}
            found.sizes.clear()
        if progress is not None:
            progress(count, len(files))
    with naming(paths[0] if len(paths) == 1 else folder):
        sets = [found.finish(top, sizes) for found in collectors.values()]
        return sets if category is None else [labels.only(category) for labels in sets]


@contextmanager
def naming(path: object) -> Iterator[None]:
    """Put the file's name before the cause of whatever goes wrong with it."""
    try:
        yield
    except FaceAlignError as error:
        raise FaceAlignError(f"{path}: {error}") from None
    except OSError as error:
        raise FaceAlignError(f"{path}: {error.strerror or error}.") from None
    except (ExpatError, ParseError) as error:
        raise FaceAlignError(f"{path}: it is not valid XML ({error}).") from None
    except MemoryError:
        raise FaceAlignError(f"{path}: there is not enough memory for it.") from None
    except csv.Error as error:
        raise FaceAlignError(f"{path}: it is not a valid table ({error}).") from None
    except _MALFORMED as error:
        cause = f"it lacks {error}" if isinstance(error, KeyError) else str(error)[:200]
        raise FaceAlignError(f"{path}: its content is malformed: {cause}.") from error


def _read(source: Source, kind: Format, found: Collector) -> None:
    try:
        kind.read(source, found)
    except BadNumberError as error:
        line = source.line_of(error.text) if len(error.text) > 1 else None
        raise FaceAlignError(f"line {line}: {error}" if line else str(error)) from None


def _files(folder: Path, chosen: Format | None) -> list[Path]:
    """The folder's label files. Notes and tables often lie among them, so one suffix is taken."""
    by_suffix: dict[str, list[Path]] = {}
    for place, folders, names in os.walk(folder):
        parent = Path(place)
        folders[:] = sorted(name for name in folders if not name.startswith("."))
        for name in sorted(names):
            suffix = posixpath.splitext(name)[1].lower()
            if suffix in SUFFIXES and not name.startswith(".") and not _is_companion(name):
                by_suffix.setdefault(suffix, []).append(parent / name)
    files = by_suffix.get(chosen.suffix) if chosen else max(by_suffix.values(), key=len, default=[])
    if not files:
        raise FaceAlignError(f"{folder} holds no {chosen.name if chosen else 'landmark'} files.")
    if not chosen and len(rivals := [s for s in by_suffix if len(by_suffix[s]) == len(files)]) > 1:
        raise FaceAlignError(f"{folder} holds {' and '.join(rivals)} files. Give --format.")
    return files


def _is_companion(name: str) -> bool:
    known = ("classes.txt", "train.txt", "val.txt", "test.txt", "manifest.json")
    return name.lower() in known or name.endswith("provenance.csv") or name.startswith("README")
