"""One round of learning: the labels in shape units, and which of them each frame shows."""

from collections.abc import Collection, Iterable, Sequence
from dataclasses import dataclass, replace
from functools import cached_property
from typing import Any

import numpy as np

from ..labels import FaceAlignError, Schema
from .centring import off_centre, usual_offset
from .memory import MOST_CROPS, MOST_SHAPES, Id, Label, keep
from .pixels.bytes import check_image
from .pixels.frames import View
from .pixels.pyramid import Pyramid
from .runtime import Array
from .shape.pose import POINT_SIZE, Pose, bounds, fit_pose, fit_poses
from .shape.procrustes import MeanShape, mean_shape

CROP_MARGIN = 0.5  # shape units
CROP_RESOLUTION = 108  # pixels per shape unit that a crop must be able to serve
MOST_LANDMARKS_AT_FINEST = 100
SMALL_PART = 0.055  # of the image's diagonal, as a radius
NEW_SHARE = 0.5  # the most of an update's frames that its new labels get for being new


@dataclass(frozen=True)
class Lesson:
    """Each trusted label is one *sighting*, or two where the schema says how sides swap."""

    labels: tuple[Label, ...]  # those to remember, trusted or not
    mirror_order: Array
    mean: MeanShape
    shapes: Array  # (S, K) complex, shape units
    sources: Array  # (S,) numbers from 0, one for each label
    poses: Pose  # with (S,) fields, in the pixels of the image or of its mirror image
    sizes: Array  # (S,) of the images, width + i height
    reflected: float | None  # share of the objects that are mirror images; None if symmetric
    crops: list[tuple[Id, View]]  # the sightings whose crop is kept
    new: Collection[Id]

    @classmethod
    def prepare(
        cls,
        schema: Schema,
        old: Sequence[Label],
        new: Sequence[Label],
        images: Iterable[Any],
        facing: Array | None,
    ) -> Lesson:
        """`images` has one image for each of `new`, and is read once."""
        labels = [label for label in (*old, *new) if np.isfinite(label.shape).any()]
        if not labels:
            raise FaceAlignError("There is nothing to learn from: no label has a point.")
        kept = keep(labels, MOST_SHAPES)
        labels = [label for label in labels if label.id in kept]
        shapes = np.array([label.shape for label in labels])
        if schema.mirror:
            shapes = np.concatenate([shapes, -shapes[:, schema.mirror_order()].conj()])
        mean = mean_shape(shapes, may_reflect=not schema.mirror, facing=facing)

        arriving = {label.id for label in new}
        croppable = [label for label in labels if label.crop or label.id in arriving]
        cropped = keep(croppable, MOST_CROPS)
        by_id = {
            label.id: label if label.id in cropped else label._replace(crop=None)
            for label in labels
        }
        reflected = dict(zip(by_id, mean.reflected, strict=False))
        for image, label in zip(images, new, strict=True):
            height, width, _ = check_image(image).shape
            sized = label._replace(size=complex(width, height))
            if label.id in cropped:
                by_id[label.id] = _with_crop(sized, image, schema, mean, reflected[label.id])
            elif label.id in by_id:
                by_id[label.id] = sized
        return cls._of(schema, tuple(by_id.values()), mean, arriving)

    @classmethod
    def again(cls, schema: Schema, labels: Sequence[Label], new: set[Any], facing: Array) -> Lesson:
        """From remembered labels alone, of which those with these ids count as new."""
        return replace(cls.prepare(schema, labels, [], [], facing), new=new)

    @classmethod
    def _of(
        cls, schema: Schema, labels: tuple[Label, ...], mean: MeanShape, new: set[Any]
    ) -> Lesson:
        trusted = np.flatnonzero(mean.trusted[: len(labels)])
        sightings = [(labels[i], mean.reflected[i], np.arange(len(schema))) for i in trusted]
        if schema.mirror:
            swapped = schema.mirror_order()
            sightings += [(labels[i], True, swapped) for i in trusted]
        sizes = np.array([label.size for label, _, _ in sightings])
        shapes = np.array([label.shape[order] for label, _, order in sightings])
        flipped = np.array([flip for _, flip, _ in sightings])
        shapes[flipped] = sizes.real[flipped, None] - 1 - shapes[flipped].conj()
        scales, shifts = fit_poses(mean.points, shapes, mean.weights, POINT_SIZE * abs(sizes))
        shapes = (shapes - shifts[:, None]) / scales[:, None]
        if schema.mirror:
            offsets = [
                labels[i].off_centre / scales[n] for n, i in enumerate(trusted) if labels[i].crop
            ]
            shifts += flipped * scales * 2 * usual_offset(np.array(offsets))

        sources = np.arange(len(sightings)) % len(trusted)
        crops = []
        for i, (label, flip, order) in enumerate(sightings):
            if label.crop:
                crop = label.crop.mirrored() if flip else label.crop
                pose = Pose(scales[i], shifts[i])
                crops.append(
                    (label.id, View(crop, pose, shapes[i], label.placed[order], sources[i]))
                )
        reflected = None if schema.mirror else float(flipped.mean())
        return cls(
            labels,
            schema.mirror_order(),
            mean,
            shapes,
            sources,
            Pose(scales, shifts),
            sizes,
            reflected,
            crops,
            new,
        )

    @cached_property
    def old_views(self) -> list[View]:
        return [view for id, view in self.crops if id not in self.new]

    @cached_property
    def new_views(self) -> list[View]:
        return [view for id, view in self.crops if id in self.new]

    def sparing(self, ids: Collection[Id]) -> Lesson:
        """The lesson without these labels' crops, and with no label marked as new."""
        return replace(self, crops=[crop for crop in self.crops if crop[0] not in ids], new=())

    @property
    def novelty(self) -> float:
        """The share of the views that are new."""
        return len(self.new_views) / max(1, len(self.crops))

    @property
    def cropped_share(self) -> float:
        """The share of the sightings that have a crop."""
        return len(self.crops) / len(self.shapes)

    @property
    def is_small_part(self) -> bool:
        """Whether the landmarks cover so little of the picture that they may be a mere part."""
        return bool(np.median(abs(self.poses.scale / self.sizes)) < SMALL_PART)

    def suits_finest(self, resolution: float) -> bool:
        """Whether the images have this many pixels to a shape unit, and few enough landmarks."""
        detailed = np.median(abs(self.poses.scale)) >= resolution
        return bool(detailed and self.shapes.shape[1] <= MOST_LANDMARKS_AT_FINEST)

    def views(self, rng: np.random.Generator, count: int, share: float = 1) -> list[View]:
        """One view for each of `count` frames, for trees that make up `share` of a forest."""
        if not self.crops:
            return []  # a loaded model, given nothing that can be trusted
        new = int(np.ceil(count * max(self.novelty, min(NEW_SHARE, self.novelty / share))))
        return [
            views[i]
            for views, number in ((self.new_views, new), (self.old_views, count - new))
            for i in np.resize(rng.permutation(len(views)), number)
        ]


def _with_crop(label: Label, image: Any, schema: Schema, mean: MeanShape, reflected: bool) -> Label:
    pyramid, shape = Pyramid.of(image), label.shape
    typical = -mean.points.conj() if reflected else mean.points
    pose = fit_pose(typical, shape, mean.weights, POINT_SIZE * pyramid.diagonal)
    low, high = bounds(np.r_[shape, pose(typical)])
    margin = CROP_MARGIN * pose.size * (1 + 1j)
    crop = pyramid.cropped(low - margin, high + margin, pose.size / CROP_RESOLUTION)
    offset = off_centre(crop, shape, schema.mirror_order(), pose.size) if schema.mirror else 0
    return label._replace(crop=crop, off_centre=offset)
