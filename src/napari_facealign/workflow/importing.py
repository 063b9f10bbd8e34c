"""Bring label files into a project: read and match first, then store all or nothing."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass, field, replace
from enum import StrEnum
from pathlib import Path

import numpy as np

from ..formats import parse
from ..formats.collector import spread
from ..formats.units import to_pixels
from ..images import ImageError, ImageInfo, find_images, image_info
from ..labels import Axes, FaceAlignError, Instance, Labels, Schema, State
from ..project import ImageKey, Project
from .matching import LandmarkRule, match_images, match_landmarks

Progress = Callable[[int, int], None]

_LISTED = 50  # names in one message


class YAxis(StrEnum):
    DOWN = "down"
    UP = "up"


class CategoryError(FaceAlignError):
    """The file holds kinds of object with different landmarks, and one must be chosen."""

    def __init__(self, categories: Sequence[str]) -> None:
        super().__init__(
            f"The file holds {', '.join(map(repr, categories))}, which have different landmarks. "
            "A project has one set of landmarks, so choose one with --category."
        )
        self.categories = list(categories)


@dataclass
class ImportPlan:
    """Labels that are read and matched to images, and not yet stored."""

    title: str
    folder: Path
    as_proposals: bool
    sets: list[Labels] = field(default_factory=list)
    notes: list[str] = field(default_factory=list)

    @property
    def undecided(self) -> Instance | None:
        """An instance to show both ways, if a file does not say which way y runs."""
        unstated = (labels for labels in self.sets if labels.axes is Axes.UNSTATED)
        return next((labels.instances[0] for labels in unstated), None)

    def decide(self, y_axis: YAxis | None) -> None:
        for labels in self.sets:
            if labels.axes is Axes.UNSTATED:
                if y_axis is None:
                    raise FaceAlignError(
                        f"{self.title} does not say which way y runs. Give --y-axis down (from the "
                        "top, as in ImageJ) or --y-axis up (from the bottom, as in tpsDig). The "
                        "Import panel in napari shows both on an image."
                    )
                labels.axes = Axes.Y_UP if y_axis == YAxis.UP else Axes.PIXELS
                self.sets[self.sets.index(labels)] = _in_pixels(labels, self)


def plan_import(
    folder: Path,
    paths: Sequence[Path],
    format: str | None = None,
    *,
    category: str | None = None,
    as_proposals: bool = False,
    progress: Progress | None = None,
) -> ImportPlan:
    """Read the files and find their images under `folder`. Nothing is written."""
    title = paths[0].name + (f" and {len(paths) - 1} more" if len(paths) > 1 else "")
    plan = ImportPlan(title, folder, as_proposals)
    images = find_images(folder)
    for labels in parse(
        paths, format, root=folder, category=category, predictions=as_proposals, progress=progress
    ):
        if labels.is_mixed():
            raise CategoryError(list(labels.categories))
        plan.notes += labels.notes
        labels = _in_pixels(_matched(labels, images, plan.notes), plan)
        if labels.instances:
            plan.sets.append(labels)
    _require_some(plan)
    return plan


def apply_import(
    project: Project,
    plan: ImportPlan,
    *,
    landmarks: LandmarkRule | None = None,
    overwrite: bool = False,
) -> list[str]:
    """Store the plan in one transaction, and return what to tell the user."""
    plan.decide(None)
    _require_some(plan)
    report = project.import_labels(
        _joined(plan.sets, project.schema, landmarks),
        title=plan.title,
        as_proposals=plan.as_proposals,
        overwrite=overwrite,
    )
    what = "proposals" if plan.as_proposals else "instances"
    kept = "Not imported, because a person has labelled them already"
    return [
        f"Imported {report.instances} {what} on {report.images} images.",
        *plan.notes,
        *listed(kept + " (--overwrite replaces them)" * (not plan.as_proposals), report.kept),
        *listed("A person's labels were replaced", report.replaced),
    ]


def undo_import(project: Project) -> list[str]:
    titles = project.import_titles()
    report = project.undo_import()
    return [
        f"Undid the import of {titles[-1]}: {report.instances} instances are gone.",
        *listed("Kept, because they were edited since", report.kept),
    ]


def listed(heading: str, items: Sequence[str | ImageKey]) -> list[str]:
    """One message that names the items, or none if there are none."""
    names = [
        item if isinstance(item, str) else item.image + f" frame {item.frame}" * bool(item.frame)
        for item in items[:_LISTED]
    ]
    if len(items) > _LISTED:
        names.append(f"and {len(items) - _LISTED} more")
    return ["\n  ".join([f"{heading} ({len(items)}):", *names])] if items else []


def _require_some(plan: ImportPlan) -> None:
    if not any(labels.instances for labels in plan.sets):
        cause = f"{plan.title}: none of its labels fits an image in {plan.folder}."
        raise FaceAlignError("\n".join([cause, *plan.notes]))


def _matched(labels: Labels, images: list[str], notes: list[str]) -> Labels:
    """The instances whose image is in the project, under the project's paths."""
    names = [one.image or one.identity or "(no image named)" for one in labels.instances]
    matches = match_images(dict.fromkeys(names), images)
    kept, blank = [], []
    for name, instance in zip(names, labels.instances, strict=True):
        if name not in matches.found:
            continue
        points = instance.points
        if len(points) > 1 and points[0, 0] == 0 and not points.any():
            blank.append(name)  # geomorph saves zeros for specimens that it has not reached
        else:
            instance.image = matches.found[name]
            kept.append(instance)
    ambiguous = [f"{name}: {', '.join(rivals[:5])}" for name, rivals in matches.ambiguous.items()]
    notes += listed("Unmatched: no such image", matches.unmatched)
    notes += listed("Ambiguous: the name does not settle which image is meant", ambiguous)
    notes += listed("Not digitised: every point is 0 0", blank)
    sizes = {matches.found[n]: size for n, size in labels.sizes.items() if n in matches.found}
    return replace(labels, instances=kept, sizes=sizes)


def _in_pixels(labels: Labels, plan: ImportPlan) -> Labels:
    """Convert by each image's true size, and check whatever the file says of the image."""
    if labels.axes is Axes.UNSTATED:
        return labels
    infos: dict[str, ImageInfo | None] = {}
    kept, unreadable, past_end, resized = [], [], [], {}
    for instance in labels.instances:
        image, stated = instance.image, labels.sizes.get(instance.image)
        if labels.axes is not Axes.PIXELS or stated or instance.frame:
            if image not in infos:
                try:
                    infos[image] = image_info(plan.folder / image)
                except ImageError as error:
                    infos[image] = None
                    unreadable.append(str(error))
            if (info := infos[image]) is None:
                continue
            if instance.frame >= info.frames:
                past_end.append(ImageKey(image, instance.frame))
                continue
            size = info.width, info.height
            to_pixels(instance, labels.axes, size)
            if stated not in (None, size):
                resized[image] = f"{image}: {stated} in the file, {size} here"
                instance.states = np.minimum(instance.states, np.uint8(State.PROPOSED))
        kept.append(instance)
    plan.notes += listed("Not imported, because the image cannot be read", unreadable)
    plan.notes += listed("Unmatched: no such frame", past_end)
    plan.notes += listed(
        "Labelled on an image of another size, so imported as proposals", list(resized.values())
    )
    return replace(labels, instances=kept, axes=Axes.PIXELS)


def _joined(sets: list[Labels], schema: Schema, rule: LandmarkRule | None) -> Labels:
    """One set under the project's landmark names. Into a new project, the best file gives them."""
    sets = sorted(sets, key=lambda labels: (labels.named, len(labels.schema)), reverse=True)
    own = [match_landmarks(one, schema if len(schema) else sets[0].schema, rule) for one in sets]
    if len(sets) == 1:
        return Labels(own[0], sets[0].instances)
    names = list(dict.fromkeys(name for part in own for name in part.landmarks))
    joined = Labels(Schema(names, own[0].edges, own[0].mirror))
    for labels, part in zip(sets, own, strict=True):
        slots = [names.index(name) for name in part.landmarks]
        for instance in labels.instances:
            spread(instance, slots, len(names))
        joined.instances += labels.instances
    return joined
