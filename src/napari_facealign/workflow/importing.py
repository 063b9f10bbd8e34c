"""Bring label files into a project: read and match first, then store all or nothing."""

from collections.abc import Sequence
from contextlib import closing
from dataclasses import dataclass, field, replace
from enum import StrEnum
from pathlib import Path

import numpy as np

from ..formats import parse
from ..formats.collector import spread
from ..formats.units import Size, to_pixels
from ..images import find_images
from ..labels import Axes, FaceAlignError, Instance, Labels, Progress, Schema, State
from ..project import ImageKey, Project
from .headers import Headers
from .matching import LandmarkRule, match_images, match_landmarks
from .wording import listed, some

_COMPARED = 50  # instances
_MISSING_CODES = (-1, -999, -9999, 9999)  # as both x and y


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
    headers: Headers
    sets: list[Labels] = field(default_factory=list)
    notes: list[str] = field(default_factory=list)

    @property
    def undecided(self) -> Instance | None:
        """If a file does not say which way y runs, an instance on which that shows well."""

        def off_centre(instance: Instance) -> float:
            info = self.headers.get(instance.image)
            if info is None or not instance.states.any():
                return -1
            return float(np.nanmean(np.abs(instance.points[:, 1] / info.height - 0.5)))

        unstated = (labels for labels in self.sets if labels.axes is Axes.UNSTATED)
        return next((max(one.instances[:_COMPARED], key=off_centre) for one in unstated), None)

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
    helped: bool = True,
) -> ImportPlan:
    """Read the files and find their images under `folder`. Nothing is written."""
    title = some([path.name for path in paths], 1)
    plan = ImportPlan(title, folder, as_proposals, Headers(folder, helped=helped))
    images = find_images(folder)
    with closing(plan.headers) as headers:
        for labels in parse(
            paths,
            format,
            root=folder,
            category=category,
            predictions=as_proposals,
            progress=progress,
            recognised=lambda kind: headers.read_ahead(
                images, sizes=kind.needs_sizes, identities=True
            ),
        ):
            if labels.is_mixed():
                raise CategoryError(list(labels.categories))
            plan.notes += labels.notes
            if len(labels.categories) > 1:
                plan.notes += listed("All imported; --category picks one", [*labels.categories])
            labels = _in_pixels(_digitised(_matched(labels, images, plan), plan), plan)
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
        identities=plan.headers.identities,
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


def _require_some(plan: ImportPlan) -> None:
    if not any(labels.instances for labels in plan.sets):
        cause = f"{plan.title}: none of its labels fits an image in {plan.folder}."
        raise FaceAlignError("\n".join([cause, *plan.notes]))


def _matched(labels: Labels, images: list[str], plan: ImportPlan) -> Labels:
    """The instances whose image is in the project, under the project's paths."""
    names = [one.image or one.identity or "(no image named)" for one in labels.instances]
    matches = match_images(dict.fromkeys(names), images)
    for name, instance in zip(names, labels.instances, strict=True):
        instance.image = matches.found.get(name, "")
    ambiguous = [f"{name}: {', '.join(rivals[:5])}" for name, rivals in matches.ambiguous.items()]
    plan.notes += listed("Unmatched: no such image", matches.unmatched)
    plan.notes += listed("Ambiguous: the name does not settle which image is meant", ambiguous)
    sizes = {matches.found[n]: size for n, size in labels.sizes.items() if n in matches.found}
    return replace(labels, instances=[one for one in labels.instances if one.image], sizes=sizes)


def _digitised(labels: Labels, plan: ImportPlan) -> Labels:
    """Without the numbers that are no place on an image. Tables and TPS files have them."""
    if labels.axes not in (Axes.UNSTATED, Axes.Y_UP):
        return labels
    kept, blank, coded = [], [], []
    for instance in labels.instances:
        x, y = instance.points.T
        if (x == y).any():
            if len(x) > 1 and not instance.points.any():
                blank.append(instance.image)  # geomorph's zeros for specimens not yet reached
                continue
            if (absent := (x == y) & np.isin(x, _MISSING_CODES)).any():
                instance.points[absent], instance.states[absent] = np.nan, State.MISSING
                coded.append(instance.image)
        kept.append(instance)
    plan.notes += listed("Not digitised: every point is 0 0", blank)
    plan.notes += listed("Points at -1 -1, 9999 9999 or the like are taken as missing", coded)
    drawn = len(labels.schema) > 2 and any(one.states.any() for one in kept)
    if drawn and not any((np.abs(one.points) > 2).any() for one in kept):
        raise FaceAlignError(
            f"{plan.title}: no coordinate is above 2, so they are not pixels. They may be "
            "Procrustes coordinates, or fractions of the image's size. Import the raw ones."
        )
    return replace(labels, instances=kept)


def _in_pixels(labels: Labels, plan: ImportPlan) -> Labels:
    """Convert by each image's true size, and check whatever the file says of the image."""
    if labels.axes is Axes.UNSTATED:
        return labels
    kept, unreadable, past_end, misfits = [], {}, [], {}
    for instance in labels.instances:
        image, stated = instance.image, labels.sizes.get(instance.image)
        if labels.axes is not Axes.PIXELS or stated or instance.frame:
            if (info := plan.headers.get(image)) is None:
                unreadable[image] = plan.headers.faults[image]
                continue
            if instance.frame >= info.frames:
                past_end.append(ImageKey(image, instance.frame))
                continue
            size = info.width, info.height
            to_pixels(instance, labels.axes, size)
            if misfit := _misfit(instance, stated, size):
                misfits[image] = f"{image}: {misfit}"
                instance.states = np.minimum(instance.states, np.uint8(State.PROPOSED))
        kept.append(instance)
    plan.notes += listed("Not imported, because the image cannot be read", [*unreadable.values()])
    plan.notes += listed("Unmatched: no such frame", past_end)
    plan.notes += listed("They do not fit their image, so are proposals", [*misfits.values()])
    return replace(labels, instances=kept, axes=Axes.PIXELS)


def _misfit(instance: Instance, stated: Size | None, size: Size) -> str | None:
    if stated is not None:
        return None if stated == size else f"its size is {stated} in the file, and {size} here"
    outside = np.count_nonzero((instance.points < -1) | (instance.points > size))
    return "most points lie outside it" if 2 * outside > len(instance.points) else None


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
