"""Does a suggested order give a better model after 20 labels than a random one?

    python benchmarks/label_order.py [DATASET...] --runs 2

Each run shuffles a dataset, holds out up to 25 images and offers up to 60 others. A simulated
annotator labels 20 of those, dragging the worst point until all are within the dataset's
tolerance. What it accepts is learned, and the order is worked out again, at 1, 4, 10 and 20
labels. The last model is judged by the drags that it leaves on the held-out images.
"""

import argparse
from functools import cache

import numpy as np
from review_data import Dataset
from scipy import stats
from shared_data import NAMES

from napari_facealign import engine
from napari_facealign.images import read_image
from napari_facealign.project import ImageKey, Stage, Summary
from napari_facealign.workflow.review.evaluation import correct
from napari_facealign.workflow.review.folds import size_of
from napari_facealign.workflow.review.ordering import Order, suggest

ROUNDS = (4, 10, 20)
FEWEST_DRAGS = 0.25  # so that a few drags on an easy set cannot swing a ratio


def run(data: Dataset, seed: int) -> dict[Order, tuple[float, float]]:
    """For each order, the mean drags on the held-out images and on the labelled ones."""
    truth = {ImageKey(image): shape for image, shape in zip(data.images, data.shapes, strict=True)}
    keys = [ImageKey(data.images[i]) for i in np.random.default_rng(seed).permutation(len(truth))]
    held = min(25, len(keys) // 3)
    tests, (first, *pool) = keys[:held], keys[held : held + 60]
    read = cache(lambda key: read_image(data.folder / key.image))

    def label(model: engine.Model, key: ImageKey) -> tuple[np.ndarray, np.ndarray]:
        reach = data.tolerance * size_of(truth[key], read(key))
        fit, dragged = correct(model.align(read(key)), truth[key], reach)
        accepted = np.where(np.isnan(truth[key]), np.nan, fit.points)
        return accepted, np.isin(np.arange(len(accepted)), dragged)

    start, results = engine.train([read(first)], [truth[first]], schema=data.schema), {}
    for order in Order:  # the pool is shuffled, so its own order is a random one
        model, done, spent = start, {first: Summary(Stage.DONE)}, []
        for count in ROUNDS:
            ranked = suggest(order, read, pool, done, model, lambda *_: None)
            batch = (ranked or [key for key in pool if key not in done])[: count - len(done)]
            shapes, placed = map(np.array, zip(*(label(model, k) for k in batch), strict=True))
            model = model.update(map(read, batch), shapes, placed=placed)
            done |= dict.fromkeys(batch, Summary(Stage.DONE))
            spent += placed.sum(axis=1).tolist()
        results[order] = np.mean([label(model, key)[1].sum() for key in tests]), np.mean(spent)
    return results


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("datasets", nargs="*")
    parser.add_argument("--runs", type=int, default=2)
    options = parser.parse_args()
    engine.set_threads(1)
    print("drags left (and spent): random, least confident, most different")
    rows = []
    for name in options.datasets or NAMES:
        runs = [list(run(Dataset(name), seed).values()) for seed in range(options.runs)]
        rows.append(np.mean(runs, axis=0))
        cells = [f"{left:6.2f} ({spent:5.2f})" for left, spent in rows[-1]]
        print(f"{name:10}", *cells, flush=True)
    logs = np.log(np.maximum(rows, FEWEST_DRAGS))
    for index, order in list(enumerate(Order))[1:]:
        for column, what in enumerate(("left", "spent")):
            ratios = logs[:, index, column] - logs[:, 0, column]
            low, high = np.exp(stats.ttest_1samp(ratios, 0).confidence_interval())
            print(f"{order}: {np.exp(ratios.mean()):.2f}x the drags {what} ({low:.2f}-{high:.2f})")


if __name__ == "__main__":
    main()
