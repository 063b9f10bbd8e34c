"""How much one grossly wrong label among twenty raises the error on other images.

python benchmarks/wrong_label.py [DATASET...]
"""

import sys
from multiprocessing import Pool

import numpy as np
from shared_data import NAMES, dataset, labels, radius, referee

import napari_facealign as fa
from napari_facealign import engine

LABELS, TESTS, SPOILED = 20, 30, 7


def faults(shape):
    rng, centre = np.random.default_rng(0), np.nanmean(shape, 0)
    reach = radius(shape)
    return {
        "scattered": centre + rng.normal(0, reach, shape.shape),
        "in reverse order": shape[::-1],
        "beside the object": shape + reach,
    }


def rises(name):
    engine.set_threads(1)
    data = dataset(name)
    schema = fa.Schema(data.meta["landmarks"], data.meta["edges"], data.meta["mirror"])
    images, shapes = labels(data, range(LABELS))
    tests = list(zip(*labels(data, range(LABELS, LABELS + TESTS)), strict=True))

    def error(shape):
        spoiled = [*shapes[:SPOILED], shape, *shapes[SPOILED + 1 :]]
        model = fa.train(images, spoiled, schema, method="asm")
        errors = [np.nanmean(referee.errors(model.align(i).points, truth)) for i, truth in tests]
        return np.minimum(errors, referee.LOST).mean()

    clean = error(shapes[SPOILED])
    return {fault: error(shape) / clean - 1 for fault, shape in faults(shapes[SPOILED]).items()}


if __name__ == "__main__":
    names = sys.argv[1:] or NAMES
    with Pool() as pool:
        for name, result in zip(names, pool.imap(rises, names), strict=True):
            print(f"{name:10}", *(f"{fault} {rise:+.1%};" for fault, rise in result.items()))
