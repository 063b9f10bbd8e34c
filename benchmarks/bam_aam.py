"""The paper's baseline: menpofit's AAM with the simultaneous inverse compositional fitter.

    python benchmarks/bam_aam.py aam.json

Run it in an environment of its own: Python 3.11, menpofit 0.7.1, numpy 1.23.5 and scipy < 1.12.
"""

import json
import sys
import time
import warnings
from pathlib import Path

import numpy as np
from bam_trials import (
    GROUPS,
    MOST_ITERATIONS,
    NAMES,
    SHAPE_MODES,
    TOLERANCE,
    TRIALS,
    rmse,
    split,
    trials,
)

APPEARANCE_MODES = 24  # as in the paper


def fitter_for(faces):
    from menpo.image import Image
    from menpo.shape import PointCloud
    from menpofit.aam import HolisticAAM, LucasKanadeAAMFitter, SimultaneousInverseCompositional

    images = [Image(pixels / 255) for pixels in faces.images]
    for image, shape in zip(images, faces.shapes, strict=True):
        image.landmarks["truth"] = PointCloud(shape[:, ::-1])
    fitter = LucasKanadeAAMFitter(
        HolisticAAM(images, group="truth", scales=1.0),
        lk_algorithm_cls=SimultaneousInverseCompositional,
        n_shape=SHAPE_MODES,
        n_appearance=APPEARANCE_MODES,
    )
    fitter.algorithms[0].eps = TOLERANCE * np.sqrt(faces.shapes.shape[1])

    def fit(pixels, truth, start):
        image, points = Image(pixels / 255), PointCloud(start[:, ::-1])
        began = time.process_time()
        result = fitter.fit_from_shape(image, points, max_iters=MOST_ITERATIONS)
        seconds = time.process_time() - began
        return float(rmse(result.final_shape.points[:, ::-1], truth)), result.n_iters, seconds

    return fit


def main():
    warnings.simplefilter("ignore")
    results = {}
    for name in NAMES:
        parts = split(name)
        fit = fitter_for(parts["train"])
        for group in GROUPS:
            for sigma in TRIALS:
                rows = list(map(fit, *trials(parts, group, sigma)))
                results[f"{name} {group} {sigma}"] = rows
                errors, iterations, seconds = np.transpose(rows)
                print(name, group, sigma, (errors < 1).mean(), iterations.mean(), seconds.mean())
    Path(sys.argv[1]).write_text(json.dumps(results))


if __name__ == "__main__":
    main()
