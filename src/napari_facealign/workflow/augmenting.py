"""Write an enlarged training set: the labelled images, changed copies, labels and a manifest."""

import hashlib
import json
import os
import re
from collections import defaultdict
from contextlib import ExitStack
from dataclasses import asdict
from pathlib import Path

import numpy as np

from ..augmentation import Recipe, Reshaper
from ..engine.runtime import serial_blas
from ..formats import yolo
from ..formats.common import by_image, create
from ..formats.registry import named
from ..formats.staging import staged
from ..labels import FaceAlignError, Labels, Progress, Schema
from ..project import ImageKey, Project
from .augmented_set import Augmenter, Groups, SetWriter
from .exporting import remembered
from .wording import listed

MAX_COPIES = 10_000
_EXTRACTED = re.compile(r"(.*/)?labeled-data/[^/]+/")  # DeepLabCut's folder of a video's frames


def augment(
    source: Project | Labels | str | os.PathLike[str],
    out: str | os.PathLike[str],
    copies: int = 10,
    format: str = "csv",
    seed: int = 0,
    *,
    recipe: Recipe | None = None,
    validation: float = 0,
    overwrite: bool = False,
    jobs: int | None = None,
    progress: Progress | None = None,
) -> list[str]:
    """Write each labelled image and `copies` changed copies of it into the folder `out`.

    `source` is a project, its folder, or labels whose images are at hand. `validation` is the
    share of the images to set aside, unchanged. Returns what to tell the user.
    """
    chosen, out, recipe = named(format), Path(out).resolve(), recipe or Recipe()
    if not (0 <= copies <= MAX_COPIES and 0 <= validation < 1):
        raise FaceAlignError(f"Give 0 to {MAX_COPIES} copies, and a validation share below 1.")
    with ExitStack() as stack:
        if not isinstance(source, Project | Labels):
            source = stack.enter_context(Project(source, create=False))
            source.scan()
        if isinstance(source, Project):
            labels, staging = finished_labels(source), remembered(source, out, "augment", overwrite)
            if out.is_relative_to(source.folder):
                raise FaceAlignError(
                    f"{out} is inside the project, whose images the copies would join. "
                    "Choose a folder elsewhere."
                )
        else:
            labels, staging = source, staged(out, overwrite)
        parts = split(labelled_images(labels), validation, seed)
        stack.enter_context(serial_blas())
        stage = stack.enter_context(staging)
        augmenter = Augmenter(labels.schema, recipe, seed, None, chosen.name == "dlib")
        if recipe.shape and copies:  # from the training side alone, so that nothing leaks
            augmenter.reshape = learn_shapes(next(iter(parts.values())), labels.schema)
        job = SetWriter(
            labels, augmenter, chosen, copies, jobs, progress, sum(map(len, parts.values()))
        )
        with create(stage / "manifest.json") as manifest:
            settings = json.dumps({"seed": seed, "copies": copies, "recipe": asdict(recipe)})
            manifest.write(settings[:-1] + ', "images": [')
            for part, groups in parts.items():
                for entry in job.write(part, groups, stage / part, out / part):
                    manifest.write(f"{',' * (job.images > 1)}\n{json.dumps(entry)}")
            manifest.write("]}\n")
        if chosen.name == "yolo" and validation:  # each side's own would validate on itself
            for part in parts:
                (stage / part / "data.yaml").unlink()
            yolo.write_dataset(labels, stage, "train/images", "validation/images")
    if recipe.mirror and copies and not labels.schema.mirror:
        job.notes["No copy is mirrored, because the landmarks have no mirror pairs."] = None
    summary = f"Wrote {job.images} images from {job.done - len(job.failures)} to {out}"
    return [summary, *job.notes, *listed("Skipped", job.failures)]


def finished_labels(project: Project) -> Labels:
    """Only accepted instances, as for training: a draft would teach that its points are absent."""
    records = list(project.records(project.label_stamps()))
    for record in records:
        record.points, record.source = record.confirmed_points, None
        record.states = record.states * np.isfinite(record.points[:, 0])
    return Labels(project.schema, list(records), project.folder)


def labelled_images(labels: Labels) -> Groups:
    if labels.is_mixed():
        raise FaceAlignError("The labels hold several kinds of object. Pick one with only().")
    usable = (one for one in labels.instances if np.isfinite(one.points).any())
    groups = {ImageKey(*key): group for key, group in sorted(by_image(usable).items())}
    if not groups or labels.folder is None:
        raise FaceAlignError("There are no labelled images to copy. Label or import some first.")
    return groups


def learn_shapes(groups: Groups, schema: Schema) -> Reshaper:
    return Reshaper.learn([one.points for group in groups.values() for one in group], schema)


def split(groups: Groups, share: float, seed: int) -> dict[str, Groups]:
    """Frames of one video, and images of one subject, are never on both sides."""
    if not share:
        return {"": groups}
    leader: dict[tuple[str, str], tuple[str, str]] = {}

    def find(node: tuple[str, str]) -> tuple[str, str]:
        while leader.setdefault(node, node) != node:
            leader[node] = leader[leader[node]]
            node = leader[node]
        return node

    for key, group in groups.items():
        for subject in sorted({one.subject for one in group if one.subject}):
            leader[find(("file", key.image))] = find(("subject", subject))
        if video := _EXTRACTED.match(key.image):
            leader[find(("file", key.image))] = find(("video", video[0]))
    families = defaultdict(list)
    for key in groups:
        families[find(("file", key.image))].append(key)
    if len(families) < 2:
        raise FaceAlignError("All labels are of one video or subject, so they cannot be split.")
    order = sorted(families, key=lambda name: hashlib.sha256(ascii((seed, name)).encode()).digest())
    wanted, aside = share * len(groups), set[ImageKey]()
    for family in map(families.__getitem__, order):
        if len(aside) + len(family) / 2 <= wanted and len(aside) + len(family) < len(groups):
            aside.update(family)
    smallest = min(families.values(), key=len)
    aside = aside or set(smallest)
    return {
        "train": {key: group for key, group in groups.items() if key not in aside},
        "validation": {key: group for key, group in groups.items() if key in aside},
    }
