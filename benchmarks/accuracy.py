"""Accuracy by the ASM paper's measure, for our recipe and for the paper's plain one.

python benchmarks/accuracy.py
"""

import numpy as np
from shared_data import dataset, referee, train

from napari_facealign.engine.asm.settings import Level, Settings

EYE_DISTANCE = 60  # pixels


def eye_distance(data, shape):
    left, right = (shape[indices].mean(0) for indices in data.meta["eyes"])
    return np.linalg.norm(left - right)


def plain_recipe(data, indices):
    """One scale with the eyes 60 px apart, 32 x 32 grey patches, and the best candidate."""
    shapes = [data.truth(i) for i in indices]
    radius = np.mean([np.sqrt(s.var(0).sum()) / eye_distance(data, s) for s in shapes])
    level = Level(round(EYE_DISTANCE * radius), narrow=20, reach=16)
    return Settings((level,), grey_only=True, soft_labels=False, best_candidate=True)


def measure(model, data, indices, unit):
    """The mean error over the objects found, and how many were lost."""
    errors = []
    for index in indices:
        points, truth = model.align(data.image(index)).points, data.truth(index)
        if np.nanmean(referee.errors(points, truth)) <= referee.LOST:
            errors.append(np.nanmean(np.linalg.norm(points - truth, axis=1)) * unit(truth))
    return f"{np.mean(errors):.2f} ({len(indices) - len(errors)} of {len(indices)} lost)"


def faces(name):
    data = dataset(name)
    subjects = [item["subject"] for item in data.meta["items"]]
    held_out = set(sorted(set(subjects))[::3])
    unseen = [i for i, subject in enumerate(subjects) if subject in held_out]
    others = [i for i, subject in enumerate(subjects) if subject not in held_out]
    training = others[:100]
    seen = [i for i in others[100:] if subjects[i] in {subjects[j] for j in training}]
    for recipe, settings in (("ours", None), ("plain", plain_recipe(data, training))):
        model = train(data, training, method="asm", settings=settings)
        for group, indices in (("unseen", unseen), ("seen", seen)):
            error = measure(model, data, indices, lambda s: EYE_DISTANCE / eye_distance(data, s))
            print(f"{name:6} {recipe:6} {group:7} px {error}", flush=True)


def mirrored_wings():
    """Right wings are learned, with no mirror pairs, and left ones are then asked for."""
    data, tests = dataset("wings"), range(28, 58)
    for count in (1, 5, 20):
        model, lost = train(data, range(count), method="asm"), 0
        for index in tests:
            image, truth = data.image(index)[:, ::-1], data.truth(index)
            truth[:, 0] = image.shape[1] - 1 - truth[:, 0]
            lost += referee.errors(model.align(image).points, truth).mean() > referee.LOST
        print(f"wings, mirrored, from {count} labels: {lost} of {len(tests)} lost")


def skulls():
    data = dataset("ceph")
    model = train(data, range(60), method="asm")
    error = measure(model, data, range(60, len(data)), lambda _: data.meta["mm_per_pixel"])
    print(f"ceph   ours   unseen  mm {error}")


if __name__ == "__main__":
    faces("bioid")
    faces("imm")
    skulls()
    mirrored_wings()
