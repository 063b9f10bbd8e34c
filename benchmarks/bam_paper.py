"""The experiments of Liu's "Discriminative Face Alignment", with tables, and plots for the docs.

    python benchmarks/bam_paper.py aam.json

`aam.json` comes from bam_aam.py. This needs matplotlib.
"""

import json
import sys
from dataclasses import replace
from functools import partial
from pathlib import Path

import matplotlib.pyplot as plt
import numpy as np
from bam_trials import (
    FACE_WIDTH,
    GROUPS,
    MOST_ITERATIONS,
    NAMES,
    SHAPE_MODES,
    TOLERANCE,
    TRIALS,
    displaced,
    rmse,
    split,
    trials,
)
from shared_data import dataset
from timing import with_processor_seconds

import napari_facealign as fa
from napari_facealign import engine
from napari_facealign.engine.bam.cascade import Bam
from napari_facealign.engine.bam.settings import Settings
from napari_facealign.engine.bam.space import Space
from napari_facealign.engine.lesson import Lesson
from napari_facealign.engine.pixels.distortion import Jitter
from napari_facealign.engine.pixels.pyramid import Pyramid
from napari_facealign.engine.runtime import serial_blas
from napari_facealign.engine.shape import to_complex, to_xy

IMAGES = Path(__file__).resolve().parents[1] / "docs" / "images"
# One level, grey levels only, one strong classifier, and plain gradient ascent.
PLAIN = Settings(
    resolutions=(14,),
    classifiers=100,
    candidates=3000,
    frames=400,
    negatives=10,
    jitter=Jitter(shift=0.03),
    perturbation=(1.0, 4.0),
    near_enough=0.3,
    hard_negatives=0,
    shrinkage=1.0,
    iterations=MOST_ITERATIONS,
    tolerance=TOLERANCE,
    by_landmark=False,
    grey_only=True,
    plain_step=0.005,
)
CLASSIFIERS = (50, 100, 150)
OCCLUSIONS = (0.0, 0.1, 0.2, 0.3, 0.4, 0.5)  # side of a white square, over the face's width
COLOURS = {
    "AAM": "0.4",
    "plain BAM": "C4",
    "plain SC-BAM": "C6",
    "BAM": "C0",
    "SC-BAM": "C9",
    "BAM, prior at the mean": "C2",
    "ASM": "C1",
}


class Experiment:
    def __init__(self, name):
        self.name, self.parts, meta = name, split(name), dataset(name).meta
        schema = fa.Schema(meta["landmarks"], mirror=meta["mirror"])
        self.asm = fa.train(*self.parts["train"], schema, method="asm")
        labels = self.asm.memory.labels
        self.lesson = Lesson.again(schema, labels, set(self.asm.ids), self.asm.shape_model.mean)
        self.bams = {
            f"{prefix}{'SC-' * constrained}BAM": self.learn(settings, constrained)
            for prefix, settings in (("plain ", PLAIN), ("", Settings()))
            for constrained in (False, True)
        }
        self.bams["BAM, prior at the mean"] = self.learn(Settings(start_trust=0))
        self.fitters = {name: partial(climb, bam) for name, bam in self.bams.items()}
        self.fitters["ASM"] = lambda image, start: (self.asm.align(image, start).points, np.nan)

    def learn(self, settings, constrained=False):
        lesson = self.lesson
        space = Space.learn(self.asm.shape_model, lesson.shapes, lesson.mirror_order, constrained)
        return Bam.learn(lesson, space, settings, [0], None)


def climb(bam, image, start):
    """The points at the end of the ascent, and the iterations of all the levels."""
    start = to_complex(start)
    no_pins = np.full_like(start, np.nan)
    summit = bam.begin(Pyramid.of(image), bam.prior.shape_model.pose_of(start), start, no_pins)
    for _ in bam.stages[1:]:
        summit = bam.advance(summit, no_pins)
    return to_xy(summit.shape), summit.iterations


def run(fitter, images, truths, starts):
    """(3, T): each trial's RMSE, iterations and processor seconds."""
    rows = []
    for image, truth, start in zip(images, truths, starts, strict=True):
        (points, iterations), seconds = with_processor_seconds(fitter, image, start)
        rows.append((rmse(points, truth), iterations, seconds))
    return np.transpose(rows)


def converged(result):
    return (result[0] < 1).mean()


def save(figure, name):
    if figure.axes[0].lines:
        entries = figure.axes[0].get_legend_handles_labels()
        figure.legend(*entries, loc="outside upper center", ncols=8, fontsize=8, frameon=False)
    figure.savefig(IMAGES / f"bam-{name}.png", dpi=90)


def convergence(experiments, aam):
    make = partial(plt.subplots, 1, 4, figsize=(11, 3), layout="constrained", sharey=True)
    (curves, curve_axes), (histograms, histogram_axes) = make(), make()
    cases = [(experiment, group) for experiment in experiments for group in GROUPS]
    for (experiment, group), curve, histogram in zip(
        cases, curve_axes, histogram_axes, strict=True
    ):
        title = f"{experiment.name} {group}"
        sets = {sigma: trials(experiment.parts, group, sigma) for sigma in TRIALS}
        starts = [rmse(starts, truths) for _, truths, starts in sets.values()]
        print(title, "starts in pixels:", np.round([errors.mean() for errors in starts], 2))
        curve.plot(list(sets), [(errors < 1).mean() for errors in starts], "k:", label="start")
        for method, colour in COLOURS.items():
            results = {
                sigma: np.transpose(aam[f"{title} {sigma}"])
                if method == "AAM"
                else run(experiment.fitters[method], *sets[sigma])
                for sigma in sets
            }
            shares = [converged(result) for result in results.values()]
            errors, iterations, seconds = results[1.0]
            print(
                f"  {method:22} converged {np.round(shares, 2)}  at sigma 1: median RMSE"
                f" {np.median(errors):.2f}, {iterations.mean():.0f} iterations,"
                f" {1000 * seconds.mean():.1f} ms"
            )
            curve.plot(list(sets), shares, "o-", color=colour, label=method, markersize=3)
            counts, edges = np.histogram(np.minimum(errors, 3), np.linspace(0, 3, 16))
            histogram.plot(edges[:-1] + 0.1, counts / len(errors), color=colour, label=method)
        curve.set(title=f"{title} people", xlabel="sigma")
        histogram.set(title=f"{title} people", xlabel="RMSE in pixels (last bin: and more)")
    curve_axes[0].set_ylabel("frequency of convergence")
    histogram_axes[0].set_ylabel("share of the trials at sigma 1")
    save(curves, "convergence")
    save(histograms, "rmse")


def classifiers_and_occlusion(experiments):
    figure, axes = plt.subplots(1, 4, figsize=(11, 3), layout="constrained", sharey=True)
    for experiment, by_count, by_cover in zip(experiments, axes[:2], axes[2:], strict=True):
        for count in CLASSIFIERS:
            fitter = partial(climb, experiment.learn(replace(PLAIN, classifiers=count)))
            sets = (trials(experiment.parts, "seen", sigma) for sigma in TRIALS)
            shares = [converged(run(fitter, *one)) for one in sets]
            print(experiment.name, count, "weak classifiers:", np.round(shares, 2))
            by_count.plot(list(TRIALS), shares, "o-", label=f"{count} weak classifiers")
        by_count.set(title=f"{experiment.name} seen people, plain BAM", xlabel="sigma")

        images, truths, starts = (part[:75] for part in trials(experiment.parts, "unseen", 1.0))
        for method in ("plain BAM", "BAM", "ASM"):
            covered = (occluded(images, truths, side) for side in OCCLUSIONS)
            fitter = experiment.fitters[method]
            shares = [converged(run(fitter, one, truths, starts)) for one in covered]
            print(experiment.name, method, "occluded:", np.round(shares, 2))
            by_cover.plot(OCCLUSIONS, shares, "o-", color=COLOURS[method], label=method)
        by_cover.set(title=f"{experiment.name} unseen people", xlabel="occluder over face width")
    axes[0].set_ylabel("frequency of convergence")
    axes[2].legend(fontsize=7)
    save(figure, "classifiers-occlusion")


def occluded(images, truths, share):
    rng, side, images = np.random.default_rng(0), round(share * FACE_WIDTH), images.copy()
    for image, truth in zip(images, truths, strict=True):
        room = np.ptp(truth, axis=0) - side
        left, top = np.rint(truth.min(0) + rng.random(2) * room).astype(int)
        image[top : top + side, left : left + side] = 255
    return images


def surfaces(experiment):
    """The score of one unseen face along neighbouring modes, to 1.6 standard deviations."""
    figure, axes = plt.subplots(2, 6, figsize=(11, 4), layout="constrained")
    image, truth = (part[0] for part in experiment.parts["unseen"])
    grid = np.stack(np.meshgrid(*[np.linspace(-1.6, 1.6, 21)] * 2), -1).reshape(-1, 2)
    for row, method in zip(axes, ("plain BAM", "BAM"), strict=True):
        level = experiment.bams[method].stages[-1]
        pose = level.space.model.pose_of(to_complex(truth))
        pixels = level.cut(Pyramid.of(image), pose)
        for first, plot in enumerate(row):
            weights = np.zeros((len(grid), 4 + SHAPE_MODES))
            weights[:, first : first + 2] = grid
            shapes = displaced(experiment.parts["train"].shapes, truth[None], weights)
            vectors = level.space.vectors(pose.inverse(to_complex(shapes)))
            scores = np.reshape(
                [level.scores(pixels, vector).sum() for vector in vectors], (21, 21)
            )
            plot.contourf(scores, 12)
            plot.scatter(10, 10, color="red", marker="+")
            plot.set(xticks=[], yticks=[], title=f"modes {first + 1} and {first + 2}")
        row[0].set_ylabel(method)
    save(figure, "surfaces")


def main(aam):
    engine.set_threads(1)
    engine.compile_kernels()
    IMAGES.mkdir(exist_ok=True)
    with serial_blas():
        experiments = [Experiment(name) for name in NAMES]
        for experiment in experiments:
            print(experiment.name, {name: len(part[0]) for name, part in experiment.parts.items()})
        convergence(experiments, json.loads(Path(aam).read_text()))
        classifiers_and_occlusion(experiments)
        surfaces(experiments[0])


if __name__ == "__main__":
    main(sys.argv[1])
