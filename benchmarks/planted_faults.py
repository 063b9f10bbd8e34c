"""Plant faults in 5% of a dataset's labels, and see where the label check ranks them.

    python benchmarks/planted_faults.py imm --runs 3

The models of the check are trained on the faulty labels, as they would be for a user.
"""

import argparse
import tempfile
from collections import Counter
from pathlib import Path

import numpy as np
from review_data import Dataset
from timing import with_processor_seconds

from napari_facealign import engine
from napari_facealign.labels import Points
from napari_facealign.workflow.review.label_check import SUSPICIOUS, check_labels

KINDS = ("swapped", "swapped neighbours", "mirrored", "misplaced")


def plant(kind: str, points: Points, data: Dataset, rng: np.random.Generator) -> Points:
    points = points.copy()
    present = np.flatnonzero(np.isfinite(points[:, 0]))
    first, second = rng.choice(present, 2, replace=False)
    reach = data.tolerance * np.sqrt(np.nanvar(points, axis=0).sum())
    if kind == "swapped neighbours":  # the nearest that it would be a mistake to take for it
        apart = np.linalg.norm(points - points[first], axis=1)
        second = np.where(apart > 2 * reach, apart, np.inf).argmin()
    if kind.startswith("swapped"):
        points[[first, second]] = points[[second, first]]
    elif kind == "misplaced":
        angle = rng.uniform(0, 2 * np.pi)
        points[first] += rng.uniform(2, 5) * reach * np.array([np.cos(angle), np.sin(angle)])
    elif data.schema.mirror:  # left taken for right
        points = points[data.schema.mirror_order()]
    else:  # flipped about the middle, either way
        axis = rng.integers(2)
        points[:, axis] = 2 * np.nanmean(points[:, axis]) - points[:, axis]
    return points


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("dataset")
    parser.add_argument("--runs", type=int, default=4)
    options = parser.parse_args()
    engine.set_threads(1)
    data, rng = Dataset(options.dataset), np.random.default_rng(2026)
    count, top = round(0.05 * len(data.images)), round(0.1 * len(data.images))
    planted, found, named, alarms, seconds = Counter(), Counter(), Counter(), [], []
    for _ in range(options.runs):
        shapes, faults = data.shapes.copy(), {}
        for index in rng.choice(len(shapes), count, replace=False):
            faults[data.images[index]] = kind = KINDS[planted.total() % len(KINDS)]
            shapes[index] = plant(kind, shapes[index], data, rng)
            planted[kind] += 1
        with (
            tempfile.TemporaryDirectory() as scratch,
            data.project(Path(scratch, "images"), shapes) as project,
        ):
            result, took = with_processor_seconds(check_labels, project)
        seconds.append(took)
        for place, suspect in enumerate(result.ranking):
            if kind := faults.get(suspect.record.image):
                found[kind] += place < top
                named[kind] += kind.startswith(suspect.fault)
        alarms.append(
            sum(s.suspicion >= SUSPICIOUS for s in result.ranking if s.record.image not in faults)
        )
    for kind in KINDS:
        print(f"{kind:20} {found[kind]} of {planted[kind]} in the top 10%, {named[kind]} named")
    print(
        f"{found.total() / planted.total():.0%} of {planted.total()} found; "
        f"{np.mean(alarms):.1f} untouched labels stand out; {np.median(seconds):.0f} s a check"
    )


if __name__ == "__main__":
    main()
