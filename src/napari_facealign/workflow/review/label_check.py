"""Find swapped, mirrored and misplaced points among the finished labels.

Two witnesses speak on each point: a model that has not seen the label says where the image puts
it, and the shape model says where the other points put it.
"""

from collections.abc import Sequence
from dataclasses import dataclass
from enum import StrEnum
from typing import NamedTuple

import numpy as np

from ... import engine
from ...engine.runtime import Array, serial_blas
from ...engine.shape import fit_pose, to_complex
from ...images import Pixels
from ...labels import FaceAlignError, Points, Progress
from ...project import Project, Record
from .folds import FOLDS, Examiner, finished, size_of, split

FEWEST_LABELS = 8  # to tell what is usual
SUSPICIOUS = 3.0  # times the usual
_USUAL = 0.75  # the quantile that counts as usual
_PSEUDO_COUNT = 3  # labels' worth of the overall value that each landmark is given
_CLEARLY_BETTER = 1.1  # the score of a fresh search, against that of a fit from the label
_MUCH_LESS = 0.5  # of a misfit, which a change must leave for it to explain the fault
_WHOLE_SHAPE_OFF = 0.25  # the median distance, in object sizes


class Fault(StrEnum):
    MISPLACED = "misplaced"
    SWAPPED = "swapped"
    MIRRORED = "mirrored"
    ELSEWHERE = "elsewhere"  # the model puts the whole shape somewhere else


class Evidence(NamedTuple):
    record: Record
    expected: Points  # (K, 2): where the model puts the points
    distance: Points  # (K,) from there, in object sizes; NaN where there is nothing to compare
    oddness: Points  # (K,) in standard deviations of the shape model


class Suspect(NamedTuple):
    record: Record
    suspicion: float  # of its worst point; 1 is usual for that landmark
    fault: Fault  # the likeliest, if there is one at all
    landmarks: tuple[int, ...]  # the worst, and the one that it seems swapped with

    def describe(self, names: Sequence[str]) -> str:
        named = [names[index] for index in self.landmarks]
        if self.suspicion < SUSPICIOUS:
            return f"probably fine, but see {named[0]}"
        return {
            Fault.MISPLACED: f"{named[0]} misplaced",
            Fault.SWAPPED: f"{' and '.join(named)} swapped",
            Fault.MIRRORED: "mirrored",
            Fault.ELSEWHERE: "whole shape off",
        }[self.fault]


@dataclass
class LabelCheck:
    ranking: list[Suspect]  # every label, the most suspicious first
    unreadable: list[str]

    @property
    def standing_out(self) -> int:
        return sum(suspect.suspicion >= SUSPICIOUS for suspect in self.ranking)

    @property
    def summary(self) -> str:
        count = self.standing_out
        verb = "stands" if count == 1 else "stand"
        left_out = f" {len(self.unreadable)} could not be read." * bool(self.unreadable)
        return f"{count or 'None'} of {len(self.ranking):,} labels {verb} out.{left_out}"


def check_labels(project: Project, progress: Progress | None = None) -> LabelCheck:
    """Rank the finished labels. Nothing is changed."""
    records = finished(project)
    if len({record.key for record in records}) < FEWEST_LABELS:
        raise FaceAlignError(
            f"Checking needs finished labels on at least {FEWEST_LABELS} images, "
            "to tell what is usual."
        )
    examiner = Examiner(project, len(records), progress)
    # A model of one or two other subjects would disagree with too many good labels.
    trials = examiner.held_out(split(records, fewest_groups=FOLDS))
    evidence = [examine(*trial) for trial in trials]
    return LabelCheck(rank(evidence), examiner.unreadable)


def examine(record: Record, pixels: Pixels, model: engine.Model) -> Evidence:
    points = record.confirmed_points
    fit = model.align(pixels, start=points)
    # A wrong label can hold the fit in a wrong pose, so the object is also looked for afresh.
    fresh = model.align(pixels, near=np.nanmean(points, axis=0))
    fit = fresh if fresh.score > _CLEARLY_BETTER * fit.score else fit
    points = np.where(fit.confidence[:, None] > 0, points, np.nan)
    distance = np.linalg.norm(points - fit.points, axis=1) / size_of(fit.points, pixels)
    oddness = distance * 0
    if np.isfinite(distance).sum() > 2:  # two points fit any shape
        # A left wing among right ones is no fault, if the image is of a left wing.
        side = (-1, 1) if _is_mirrored(model.mean_shape, fit.points) else (1, 1)
        with serial_blas():
            oddness = model.shape_model.oddness(points * side)
    return Evidence(record, fit.points, distance, oddness)


def rank(evidence: Sequence[Evidence]) -> list[Suspect]:
    distances = np.array([one.distance for one in evidence])
    suspicion = _against_usual(distances)
    if distances.shape[1] > 2:
        oddness = _against_usual(np.array([one.oddness for one in evidence]))
        # Where the model misses many of an image's points, each miss says less about the label,
        misses = np.quantile(suspicion, _USUAL, axis=1, method="lower")
        # unless it has left the label behind altogether.
        discount = np.where(_is_elsewhere(distances), 1, np.maximum(1, misses))
        suspicion = (suspicion / discount[:, None] + oddness) / 2
    suspects = [_diagnosed(one, row) for one, row in zip(evidence, suspicion, strict=True)]
    return sorted(suspects, key=lambda suspect: -suspect.suspicion)


def _against_usual(values: Points) -> Points:
    """(N, K) values over what is usual for their landmark, with 0 for NaN."""
    known = np.isfinite(values)
    if not known.any():
        return np.zeros_like(values)
    overall = np.full((_PSEUDO_COUNT, values.shape[1]), np.quantile(values[known], _USUAL))
    usual = np.nanquantile(np.concatenate([values, overall]), _USUAL, axis=0)
    return np.asarray(np.nan_to_num(values) / np.maximum(usual, 1e-6))


def _diagnosed(evidence: Evidence, suspicion: Points) -> Suspect:
    record, expected, distance, _ = evidence
    points, worst = record.confirmed_points, int(suspicion.argmax())
    fault, landmarks = Fault.MISPLACED, [worst]
    apart = np.linalg.norm(points - expected, axis=1)
    traded = np.linalg.norm(points - expected[worst], axis=1)
    traded += np.linalg.norm(expected - points[worst], axis=1)
    gain = np.nan_to_num(_MUCH_LESS * 2 * np.minimum(apart, apart[worst]) - traded)
    # A model that had to look elsewhere may itself have taken the object for its mirror image.
    shift = np.hypot(*np.nanmean(points - expected, axis=0))
    in_place = shift < _WHOLE_SHAPE_OFF * np.sqrt(expected.var(axis=0).sum())
    if in_place and _is_mirrored(expected, points):
        fault = Fault.MIRRORED
    elif _is_elsewhere(distance):
        fault = Fault.ELSEWHERE
    elif gain.max() > 0:
        fault, landmarks = Fault.SWAPPED, [worst, int(gain.argmax())]
    return Suspect(record, float(suspicion[worst]), fault, tuple(landmarks))


def _is_elsewhere(distance: Points) -> Array:
    """Whether most of (..., K) distances are large."""
    far, known = (distance > _WHOLE_SHAPE_OFF).sum(-1), np.isfinite(distance).sum(-1)
    return np.asarray(far > np.maximum(2, known / 2))


def _is_mirrored(reference: Points, points: Points) -> bool:
    """Whether `points` fit the mirror image of `reference` much better than they fit it."""
    present = np.isfinite(points[:, 0])
    source, target = to_complex(reference[present]), to_complex(points[present])
    if len(target) < 4:
        return False
    plain, mirrored = (
        abs(fit_pose(shape, target)(shape) - target).mean() for shape in (source, source.conj())
    )
    return bool(mirrored < _MUCH_LESS * plain)
