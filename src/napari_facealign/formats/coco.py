"""COCO keypoints."""

import json
from pathlib import Path
from typing import Any

import numpy as np

from ..labels import FaceAlignError, Labels, Points, Schema, State
from .collector import Collector
from .common import (
    OURS,
    box_of,
    by_image,
    category_of,
    create,
    distinct,
    occluded_states,
    visibility,
    within,
)
from .numerals import spell, whole
from .source import Source


def read(source: Source, found: Collector) -> None:
    document = source.json
    if not isinstance(document, dict) or "images" not in document:
        raise FaceAlignError("it has no list of images, so its keypoints belong to none.")
    images = {_id(image["id"]): image for image in document["images"]}
    if len({(_id(i["id"]), i["file_name"]) for i in document["images"]}) > len(images):
        raise FaceAlignError("two of its images have the same id.")
    kinds = {_id(kind["id"]): _declare(kind, found) for kind in document.get("categories") or []}
    annotations = [
        annotation
        for annotation in document.get("annotations") or []
        if annotation.get("keypoints") is not None and len(annotation["keypoints"])
    ]
    # Some sets flag every visible point 1. Only beside a 2 does a 1 mean occluded.
    ours = OURS in str(document.get("info"))
    graded = ours or any(
        (np.asarray(annotation["keypoints"], float).ravel()[2::3] == 2).any()
        for annotation in annotations
    )
    for annotation in annotations:
        if (image := images.get(_id(annotation["image_id"]))) is None:
            raise FaceAlignError(f"it annotates image {annotation['image_id']}, but lists none.")
        only = next(iter(kinds.values())) if len(kinds) == 1 else ("", None)
        category, names = kinds.get(_id(annotation.get("category_id")), only)
        values: Points = np.asarray(annotation.pop("keypoints"), float).ravel()
        if names and values.size == 2 * len(names) and (values[2::3] > 3).any():  # no flags
            values = np.insert(values.reshape(-1, 2), 2, 2, axis=1)
        if values.size % 3:
            raise FaceAlignError(
                f"an annotation of {image['file_name']!r} has {values.size} keypoint values, "
                "which is not x, y and v for each point."
            )
        values = values.reshape(-1, 3)
        if names and len(names) != len(values):
            found.note(
                f"{category!r} names {len(names)} keypoints, but some objects have more or fewer."
            )
            category, names = f"{category} of {len(values)}", None
        values[~(values[:, 2] > 0), :2] = np.nan
        scored = bool((values[:, 2] % 1 > 0).any())  # a model's confidences in place of the flags
        if "face_kpts" in annotation:
            found.note("Only the body's keypoints are read, not those of face, hands and feet.")
        box = np.array(annotation.get("bbox") or [], dtype=float)
        found.size(image["file_name"], image.get("width"), image.get("height"))
        found.add(
            image["file_name"],
            values[:, :2],
            names,
            State.PROPOSED if scored else occluded_states(graded & (values[:, 2] == 1)),
            confidence=values[:, 2].copy() if scored else None,
            frame=whole(image.get("frame", 0), "frame") if ours else 0,
            category=category,
            box=tuple(box.tolist()) if box.shape == (4,) and np.isfinite(box).all() else None,
        )


def _id(value: object) -> str:
    return str(value).removesuffix(".0")


def _declare(kind: dict[str, Any], found: Collector) -> tuple[str, tuple[str, ...] | None]:
    category, names = str(kind.get("name", kind["id"])), distinct(kind.get("keypoints") or [])
    slots = {name: slot for slot, name in enumerate(names, 1) if not name.isdecimal()}
    pairs = (edge for edge in kind.get("skeleton") or [] if len(edge) == 2)
    edges = [[int(slots.get(end, end)) for end in edge] for edge in pairs]
    base = 0 if any(0 in edge for edge in edges) else 1  # some files ignore the specification
    edges = [[end - base for end in edge] for edge in edges]
    schema = Schema(names, within(edges, len(names)), kind.get("mirror_pairs") or [])
    found.declare(schema, category)
    return category, tuple(schema.landmarks) or None


def write(labels: Labels, path: Path) -> None:
    groups = by_image(labels.instances)
    kind = {
        "id": 1,
        "name": category_of(labels),
        "supercategory": category_of(labels),
        "keypoints": labels.schema.landmarks,
        "skeleton": [[first + 1, second + 1] for first, second in labels.schema.edges],
        "mirror_pairs": labels.schema.mirror,
    }
    images = []
    for number, (image, frame) in enumerate(groups, 1):
        width, height = labels.sizes[image]
        entry = {"id": number, "file_name": image, "width": width, "height": height}
        images.append(json.dumps(entry | ({"frame": frame} if frame else {})))
    with create(path) as file:
        file.write(f'{{"info": {{"description": "Written by {OURS}"}}, "licenses": [],\n')
        file.write(f'"categories": [{json.dumps(kind)}],\n"images": [\n')
        file.write(",\n".join(images) + '],\n"annotations": [')
        members = ((n, one) for n, group in enumerate(groups.values(), 1) for one in group)
        for count, (number, instance) in enumerate(members, 1):
            flags, xy = visibility(instance), spell(instance.points, "0")
            rows = zip(xy[::2], xy[1::2], map("012".__getitem__, flags.tolist()), strict=True)
            box = box_of(instance, labels.sizes[instance.image])
            file.write(
                f'{"," * (count > 1)}\n{{"id": {count}, "image_id": {number}, "category_id": 1, '
                f'"iscrowd": 0, "bbox": [{",".join(spell(box))}], "area": {box[2] * box[3]}, '
                f'"num_keypoints": {np.count_nonzero(flags)}, '
                f'"keypoints": [{",".join(map(",".join, rows))}]}}'
            )
        file.write("]}\n")
