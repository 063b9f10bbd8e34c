"""Copies a second on one core, beside albumentations on the same transforms with keypoints.

pip install albumentations, then: python benchmarks/augment_speed.py
"""

import os
import time
from functools import partial

os.environ["NO_ALBUMENTATIONS_UPDATE"] = "1"  # it would ask the internet for a newer version
os.environ["OPENBLAS_NUM_THREADS"] = "1"

import albumentations as A
import cv2
import numpy as np

from napari_facealign.augmentation import Recipe, make_copy
from napari_facealign.labels import Schema

POSE = {"rotation": 20, "scale": 0.2, "shift": 0.1, "mirror": 0.5}
LOOK = {"light": 0.3, "blur": 0.01, "noise": 0.03, "occluders": 0.2}
SCHEMA = Schema(map(str, range(68)), mirror=[(n, n + 1) for n in range(0, 68, 2)])


def pipelines(size):
    pose = [
        A.Affine(
            scale=(1 / 1.2, 1.2),
            keep_ratio=True,
            translate_percent=(-0.1, 0.1),
            rotate=(-20, 20),
            border_mode=cv2.BORDER_REPLICATE,
            p=1,
        ),
        A.HorizontalFlip(),
    ]
    look = [
        A.CoarseDropout(
            (1, 1), (int(0.1 * size), int(0.4 * size)), (int(0.1 * size), int(0.4 * size)), p=0.2
        ),
        A.GaussianBlur(sigma_limit=(0.1, 0.01 * size), p=1 / 3),
        A.RandomBrightnessContrast(0.15, 0.2, p=1),
        A.GaussNoise((0, 0.03), p=1),
    ]
    bend = A.GridDistortion(distort_limit=0.1, p=1)
    return {
        "pose": (Recipe.only(**POSE), pose),
        "pose, look": (Recipe.only(**POSE, **LOOK), pose + look),
        "pose, look, warp": (Recipe.only(**POSE, **LOOK, warp=0.03), [*pose, bend, *look]),
    }


def rates(*jobs):
    """By this thread's own clock, and in short turns, so that a busy machine slows both alike."""
    seconds, counts = np.zeros(len(jobs)), np.zeros(len(jobs))
    for job in jobs:
        job()
    while seconds.min() < 1:
        turn = seconds.argmin()
        start = time.thread_time()
        while (spent := time.thread_time() - start) < 0.05:
            jobs[turn]()
            counts[turn] += 1
        seconds[turn] += spent
    return counts / seconds


def compare(shape, dtype):
    rng = np.random.default_rng(0)
    image = rng.integers(np.iinfo(dtype).max, size=shape, dtype=dtype)
    size = shape[0] / 2
    points = rng.uniform(-0.5, 0.5, (68, 2)) * size + np.array(shape[1::-1]) / 2
    for name, (recipe, steps) in pipelines(size).items():
        theirs = A.Compose(steps, keypoint_params=A.KeypointParams("xy", remove_invisible=False))
        peer, ours = rates(
            partial(theirs, image=image, keypoints=points),
            partial(make_copy, image, points[None], SCHEMA, recipe, rng),
        )
        print(
            f"{shape!s:16} {name:17} ours {ours:6.0f}/s  theirs {peer:6.0f}/s  {ours / peer:.1f}x"
        )


if __name__ == "__main__":
    cv2.setNumThreads(1)
    for shape in [(256, 256, 3), (480, 640), (480, 640, 3), (1350, 1350, 3)]:
        compare(shape, np.uint8)
