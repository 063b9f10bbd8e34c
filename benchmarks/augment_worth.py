"""dlib's error when trained on 20 labels, with and without our copies of them.

pip install dlib, then: python benchmarks/augment_worth.py [--tuned] [--seeds 3]

Both runs read the XML that `fa.augment` writes, and get the same number of training samples from
dlib's own oversampling, so the difference is not just longer training. In testing dlib gets the
landmarks' box, off by up to 5%. No person is in both the training and the test images.
"""

import argparse
import json
import tempfile
from pathlib import Path

import dlib
import numpy as np
from shared_data import SHARED

import napari_facealign as fa
from napari_facealign.images import read_image

LABELS, COPIES, SAMPLES, JITTER = 20, 39, 3200, 0.05


def rough_box(points, rng):
    low, high = points.min(0), points.max(0)
    centre = (low + high) / 2 + rng.uniform(-JITTER, JITTER, 2) * (high - low)
    half = (high - low) / 2 * rng.uniform(1 - JITTER, 1 + JITTER)
    return np.round([centre - half, centre + half]).astype(int)


def train(labels, copies, seed, tuned):
    options = dlib.shape_predictor_training_options()
    options.oversampling_amount = SAMPLES // (LABELS * (copies + 1))
    if tuned:  # small trees and jittered boxes, which suit dlib best on 20 labels alone
        options.tree_depth, options.nu, options.num_trees_per_cascade_level = 3, 0.1, 200
        options.oversampling_translation_jitter = options.feature_pool_region_padding = 0.1
    options.num_threads = 1
    with tempfile.TemporaryDirectory() as scratch:
        fa.augment(labels, scratch, copies, "dlib", seed)
        dlib.train_shape_predictor(f"{scratch}/labels.xml", f"{scratch}/model.dat", options)
        return dlib.shape_predictor(f"{scratch}/model.dat")


def error(predictor, folder, items, eyes):
    """The mean distance from the truth, in percent of the distance between the eyes."""
    rng, errors = np.random.default_rng(0), []
    for item in items:
        truth, pixels = (
            np.array(item["xy"]),
            read_image(folder / "images" / Path(item["image"]).name),
        )
        box = dlib.rectangle(*rough_box(truth, rng).ravel().tolist())
        found = np.array([(p.x, p.y) for p in predictor(pixels.copy(), box).parts()])
        between = np.hypot(*(truth[eyes[0]].mean(0) - truth[eyes[1]].mean(0)))
        errors.append(np.hypot(*(found - truth).T).mean() / between)
    return 100 * np.mean(errors)


def compare(folder, seed, tuned):
    truth = json.loads((folder / "truth.json").read_text("utf-8"))
    people = sorted({item["subject"] for item in truth["items"]})
    known = set(np.random.default_rng(seed).permutation(people)[: len(people) // 2].tolist())
    chosen = [item for item in truth["items"] if item["subject"] in known][:LABELS]
    unseen = [item for item in truth["items"] if item["subject"] not in known]
    schema = fa.Schema(truth["landmarks"], truth["edges"], truth["mirror"])
    states = np.full(len(schema), fa.State.PLACED, np.uint8)
    instances = [fa.Instance(Path(i["image"]).name, np.array(i["xy"]), states) for i in chosen]
    labels = fa.Labels(schema, instances, folder / "images")
    alone, enlarged = (
        error(train(labels, n, seed, tuned), folder, unseen, truth["eyes"]) for n in (0, COPIES)
    )
    print(
        f"{folder.name} seed {seed}: {alone:.2f}% alone, {enlarged:.2f}% with copies, "
        f"{1 - enlarged / alone:.0%} lower",
        flush=True,
    )


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--tuned", action="store_true", help="instead of dlib's defaults")
    parser.add_argument("--seeds", type=int, default=3)
    arguments = parser.parse_args()
    for number in range(arguments.seeds):
        for name in ("imm", "bioid"):
            compare(SHARED / "datasets" / name, number, arguments.tuned)
