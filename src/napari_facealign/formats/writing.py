"""Write labels in any format."""

import os
import posixpath
from collections import Counter
from dataclasses import replace
from pathlib import Path

import numpy as np

from ..images import is_image
from ..labels import Axes, FaceAlignError, Instance, Labels, Progress, State
from .common import by_image
from .losses import losses
from .paths import file_stem, relative
from .reading import fill_sizes, naming
from .registry import Format, named, usual_for
from .staging import staged
from .units import Size, from_pixels


def write(
    labels: Labels,
    path: str | os.PathLike[str],
    format: str | None = None,
    image_size: Size | None = None,
    *,
    overwrite: bool = False,
) -> list[str]:
    """Write `labels`, and return a sentence on whatever the format could not hold.

    Without `format`, the suffix decides. For a format with one file an image, `path` is a
    folder, or a file where one is enough. `image_size` stands in for images that are absent.
    """
    path = Path(path).resolve()
    chosen = format_for(path, format)
    folder, name = destination(path, chosen)
    with staged(folder, overwrite) as stage:
        return write_staged(labels, chosen, stage, folder, name, image_size)


def format_for(path: Path, format: str | None) -> Format:
    if chosen := usual_for(path.suffix) if format is None else named(format):
        return chosen
    raise FaceAlignError(f"The name {path.name!r} does not say which format. Give --format.")


def destination(path: Path, format: Format) -> tuple[Path, str | None]:
    """The folder to write in, and the file's name unless there is one for each image."""
    if format.file_per != "set" and (path.suffix.lower() != format.suffix or path.is_dir()):
        return path, None
    if path.is_dir():
        return path, f"landmarks{format.suffix}"
    if path.suffix.lower() == ".facealign" or is_image(path.name):
        raise FaceAlignError(f"{path} is the name of a project or an image. Choose another.")
    return path.parent, path.name


def write_staged(
    labels: Labels,
    format: Format,
    stage: Path,
    folder: Path,
    name: str | None,
    image_size: Size | None = None,
    progress: Progress | None = None,
) -> list[str]:
    """Write into `stage` the files that will end up in `folder`."""
    with naming(folder / (name or "")):
        labels = _checked(labels, format, image_size)
        notes = losses(labels, format)
        files = _files(labels, format, name)
        places: dict[str, tuple[Path, str | None]] = {}
        for count, (file, instances) in enumerate(files.items(), 1):
            parent, _, own_name = file.rpartition("/")
            if parent not in places:
                (stage / parent).mkdir(parents=True, exist_ok=True)
                top, place = labels.folder or folder, folder / parent
                linked = format.links_images and top != place
                places[parent] = stage / parent, relative(top, place) if linked else None
            place, way_back = places[parent]
            format.write(_for_file(labels, instances, format, way_back), place / own_name)
            if progress is not None:
                progress(count, len(files))
        if format.write_beside is not None and name is None:
            format.write_beside(labels, stage)
    return notes


def _checked(labels: Labels, format: Format, image_size: Size | None) -> Labels:
    if labels.is_mixed():
        kinds = ", ".join(map(repr, labels.categories))
        raise FaceAlignError(f"{kinds} have different landmarks. Write each with labels.only().")
    kept = []
    for instance in labels.instances:
        if np.shape(instance.points) != (len(labels.schema), 2):
            raise FaceAlignError(f"{instance.image!r} does not have {len(labels.schema)} points.")
        if not (np.isfinite(instance.points).all() and instance.states.all()):
            absent = ~np.isfinite(instance.points).all(axis=1) | (instance.states == State.MISSING)
            points = np.where(absent[:, None], np.nan, instance.points)
            if not np.array_equal(points, instance.points, equal_nan=True) or (
                instance.states[absent].any()
            ):
                instance = replace(instance, points=points, states=instance.states * ~absent)
        if instance.states.any() or format.name == "tps":
            kept.append(instance)
    if not kept:
        raise FaceAlignError("there are no landmarks to write.")
    labels = replace(labels, instances=kept, sizes=dict(labels.sizes))
    if format.needs_sizes and not labels.axes is format.axes is Axes.Y_UP:
        fill_sizes(labels, image_size)
    return labels


def _files(labels: Labels, format: Format, name: str | None) -> dict[str, list[Instance]]:
    if format.file_per == "set" and name is not None:
        return {name: labels.instances}
    groups = by_image(labels.instances)
    # a.jpg and a.png would share a.pts, as would A.jpg and a.jpg on Windows and macOS.
    stems = Counter(file_stem(group[0], 0, False).casefold() for group in groups.values())
    files, taken = {}, set()
    for group in groups.values():
        shared = stems[file_stem(group[0], 0, False).casefold()] > 1
        parts = [group] if format.file_per == "image" else [[instance] for instance in group]
        for number, part in enumerate(parts):
            file = file_stem(part[0], number, shared) + format.suffix
            if file.casefold() in taken:
                raise FaceAlignError(f"two images would share the label file {file!r}.")
            taken.add(file.casefold())
            files[file] = part
    if name is not None and len(files) > 1:
        raise FaceAlignError(f"{format.name} needs {len(files)} files here. Name a folder.")
    return files if name is None else {name: labels.instances}


def _for_file(
    labels: Labels, instances: list[Instance], format: Format, way_back: str | None
) -> Labels:
    """The instances on the format's axes. `way_back` leads from the file to the images' folder."""
    sizes = labels.sizes
    if format.axes not in (Axes.PIXELS, labels.axes):
        instances = [from_pixels(one, format.axes, sizes[one.image]) for one in instances]
    if way_back is not None:
        links = {one.image: posixpath.normpath(f"{way_back}/{one.image}") for one in instances}
        sizes = {link: sizes[image] for image, link in links.items() if image in sizes}
        instances = [replace(one, image=links[one.image]) for one in instances]
    return replace(labels, instances=instances, sizes=sizes)
