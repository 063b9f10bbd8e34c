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

from ..images import image_info, is_image
from ..labels import Axes, FaceAlignError, Labels
from .collector import Collector
from .numerals import BadNumberError
from .paths import find_image, portable, split_file_stem
from .recognise import recognise
from .registry import FORMATS, SUFFIXES, Format, named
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
    for instance in labels.instances:
        if (image := instance.image) not in labels.sizes:
            file = find_image(image, labels.folder) if labels.folder and image else None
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
    progress: Callable[[int, int], None] | None = None,
) -> list[Labels]:
    """The labels in files or folders, a set for each format, still on that format's axes.

    Image paths are relative to `root` where the files lie under it, else to the files' folder.
    """
    chosen = None if format is None else named(format)
    paths = [Path(os.path.abspath(path)) for path in paths]  # noqa: PTH100 (keeps links)
    with naming(paths[0]):
        folder = Path(os.path.commonpath([p if p.is_dir() else p.parent for p in paths]))
    if root is not None and folder.is_relative_to(root.absolute()):
        folder = root.absolute()
    files = [file for path in paths for file in (_files(path, chosen) if path.is_dir() else [path])]
    alone = files == paths[:1] and root is None
    collectors: dict[Format, Collector] = {}
    sizes: dict[str, Size] = {}
    for count, file in enumerate(files, 1):
        with naming(file), np.errstate(all="ignore"):
            source = Source(file)
            kind = chosen or recognise(source)
            if kind not in collectors:
                collectors[kind] = Collector(kind.axes, category, predictions)
            found = collectors[kind]
            start, axes, found.axes = len(found.instances), found.axes, kind.axes
            _read(source, kind, found)
            if start and found.axes is not axes:
                raise FaceAlignError("only some of the tables say which way y runs. Read it apart.")
            _locate(file, kind, folder, alone, found, start, sizes)
        if progress is not None:
            progress(count, len(files))
    with naming(paths[0] if len(paths) == 1 else folder):
        sets = [found.finish(folder, sizes) for found in collectors.values()]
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
        folders[:] = sorted(name for name in folders if not name.startswith("."))
        for name in sorted(names):
            suffix = posixpath.splitext(name)[1].lower()
            if suffix in SUFFIXES and not name.startswith(".") and not _is_companion(name):
                by_suffix.setdefault(suffix, []).append(Path(place, name))
    files = by_suffix.get(chosen.suffix) if chosen else max(by_suffix.values(), key=len, default=[])
    if not files:
        raise FaceAlignError(f"{folder} holds no {chosen.name if chosen else 'landmark'} files.")
    if not chosen and len(rivals := [s for s in by_suffix if len(by_suffix[s]) == len(files)]) > 1:
        raise FaceAlignError(f"{folder} holds {' and '.join(rivals)} files. Give --format.")
    return files


def _is_companion(name: str) -> bool:
    known = ("classes.txt", "train.txt", "val.txt", "test.txt", "manifest.json")
    return name.lower() in known or name.endswith("provenance.csv") or name.startswith("README")


def _locate(
    file: Path,
    kind: Format,
    folder: Path,
    alone: bool,
    found: Collector,
    start: int,
    sizes: dict[str, Size],
) -> None:
    """Make the image paths of the file just read relative to `folder`."""
    instances, here = found.instances[start:], file.parent
    prefix = here.as_posix()[len(folder.as_posix()) :].lstrip("/")
    paths = {name: portable(name, folder) for name in {one.image for one in instances}}
    stem, frame = split_file_stem(file.stem)
    if kind.file_per != "set":
        for name, path in paths.items():
            # The file's own name is the better guide where its image was renamed or converted.
            if not path or (not _exists(here, path) and is_image(stem)):
                paths[name] = stem
            elif not _exists(here, path) and (beside := find_image(stem, here)):
                paths[name] = beside.name
        for instance in instances:
            instance.frame = instance.frame or frame
    # A table of bare points belongs to the image that it is named after, if there is one.
    unnamed = kind is FORMATS["napari"] or (len(instances) == 1 and not instances[0].identity)
    if "" in paths and unnamed and kind.name in ("csv", "wide-csv", "napari", "tps"):
        paths[""] = "" if alone and find_image(stem, here) is None else stem
    if prefix and _lie_beside(list(paths.values()), here, folder, kind):
        paths = {
            name: posixpath.normpath(f"{prefix}/{p}") if p else "" for name, p in paths.items()
        }
    for instance in instances:
        instance.image = paths[instance.image]
    sizes |= {paths[name]: size for name, size in found.sizes.items() if name in paths}
    found.sizes.clear()


def _lie_beside(paths: list[str], here: Path, folder: Path, kind: Format) -> bool:
    """Whether a file in a subfolder counts its paths from there rather than from the top."""
    if kind.file_per != "set":
        return True
    sample = paths if len(paths) < 1000 else sorted(paths)[:: len(paths) // 500]
    beside, top = (sum(_exists(base, path) for path in sample) for base in (here, folder))
    return beside > top or (beside == top > 0 and kind.name in ("tps", "dlib"))


def _exists(folder: Path, path: str) -> bool:
    return os.path.isfile(f"{folder}/{path}")  # noqa: PTH113 (Path raises on over-long names)
