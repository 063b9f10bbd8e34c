"""How the engine scales: updates at 100 and 2,000 labels, refits, the forest, memory and size.

python benchmarks/engine_scale.py [updates] [refits] [forest] [size]
"""

import multiprocessing
import sys
import tempfile
import tracemalloc
from pathlib import Path

import numpy as np
from shared_data import dataset, labels, referee, train
from timing import seconds

from napari_facealign import engine
from napari_facealign.engine.asm import forest
from napari_facealign.engine.asm.maps import Windows, respond
from napari_facealign.engine.asm.samples import NEAR, POSITIVE_HALF_WIDTH, Sightings, draw_samples
from napari_facealign.engine.asm.stage import JITTER
from napari_facealign.engine.lesson import Lesson
from napari_facealign.engine.runtime import CORES
from napari_facealign.engine.shape import to_xy
from napari_facealign.workflow.trainer_process import lower_priority


def mean_error(model, data, indices):
    fits = {i: model.align(data.image(i), start=data.truth(i) + 3) for i in indices}
    return np.mean([referee.errors(fit.points, data.truth(i)) for i, fit in fits.items()])


def updates():
    """The 2,000 labels repeat 180 images, which changes neither the time nor the memory."""
    data = dataset("imm")
    for count in (100, 2000):
        tracemalloc.start()
        model = train(data, [i % 180 for i in range(count)])
        tracemalloc.reset_peak()
        model = model.update(*labels(data, [180]))
        peak = tracemalloc.get_traced_memory()[1]
        tracemalloc.stop()
        times = [seconds(model.update, *labels(data, [i])) for i in range(181, 188)]
        print(
            f"update at {count} labels: {1000 * np.median(times):.0f} ms, "
            f"{peak / 1e6:.0f} MB with the model"
        )
    for name in ("imm", "bioid"):
        data = dataset(name)
        model = train(data, range(100))
        for index in range(100, 160):
            model = model.update(*labels(data, [index]))
        updated, fresh = (
            mean_error(m, data, range(160, 240)) for m in (model, train(data, range(160)))
        )
        print(f"{name}, error after 60 updates against training afresh: {updated / fresh - 1:+.1%}")


def keep_training(started):
    lower_priority()
    data = dataset("lfpw")
    model, new = train(data, range(5)), labels(data, [5])
    started.set()
    while True:
        model.update(*new)


def refits():
    context = multiprocessing.get_context("spawn")
    trainer = context.Process(target=keep_training, args=(started := context.Event(),), daemon=True)
    trainer.start()
    started.wait()
    for name in ("lfpw", "london"):
        data = dataset(name)
        timing = referee.label_folder(data, referee.Product(data, "auto"), 12)["seconds"]["refit"]
        median, high = 1000 * np.percentile(timing, [50, 95])
        print(
            f"refit of {len(data.truth(0))} landmarks while training: "
            f"{median:.1f} ms, 95th percentile {high:.1f}"
        )
    trainer.kill()


def forests(trees=16, half=12):
    """On one core each. scikit-learn is handed its features ready made, at no cost.

    Both are evaluated on pixels scattered over 30 frames, and on whole search windows.
    """
    from sklearn.ensemble import RandomForestClassifier
    from sklearn.metrics import roc_auc_score

    data, rng = dataset("imm"), np.random.default_rng(0)
    model = train(data, range(60), method="asm")
    stage, state = model.knowledge.cascade.stages[-1], np.ones(1, np.uint64)
    views = Lesson.prepare(
        model.schema, model.memory.labels, [], [], model.shape_model.mean
    ).old_views
    halves = [stage.frame.cut_distorted(part, JITTER, rng) for part in (views[:30], views[30:60])]
    offsets = forest.flat_offsets(stage.tests, stage.frame.height, stage.frame.width)

    engine.set_threads(1)

    def features(frames, positions):
        probes = frames.ravel()[positions[:, None, None] + offsets].astype(np.float32)
        return probes[..., 0] - probes[..., 1]

    def samples(frames, points, landmark):
        xy, boxes = to_xy(points[:, landmark]), np.array([NEAR, (6, 6, 0), (half, half, 0)])
        sightings = Sightings(frames.shape, stage.level.reach, xy, np.arange(1.0, 31), False)
        positions, truth = draw_samples(state, sightings, boxes, 2000)
        return frames.ravel(), positions, truth, features(frames, positions)

    def on_windows(frames, points):
        """Our time, scikit-learn's for all the windows in one call, and the two AUCs."""
        centres, side = to_xy(points).round().astype(int), 2 * half + 1
        windows = [Windows.between(centre[None] - half, centre[None] + half) for centre in centres]
        dy, dx = np.mgrid[-half : half + 1, -half : half + 1].reshape(2, -1)
        x, y = centres[:, :1] + dx, centres[:, 1:] + dy
        truth = abs(to_xy(x + 1j * y - points[:, None])).max(-1).ravel() < POSITIVE_HALF_WIDTH
        table = np.concatenate(list(map(features, frames, y * stage.frame.width + x, strict=True)))
        no_hints = np.zeros(side * side, np.float32)

        def maps():
            pairs = zip(frames, windows, strict=True)
            return [respond(frame, offsets, grown, window, no_hints) for frame, window in pairs]

        times = seconds(maps), seconds(theirs.predict_proba, table)
        scores = np.concatenate(maps()), theirs.predict_proba(table)[:, 1]
        return [*(1000 * t for t in times), *(roc_auc_score(truth, s) for s in scores)]

    def grow(pixels, positions, truth, _):
        for tree in ours:
            forest.grow_tree(state, pixels, offsets, positions.copy(), truth.copy(), *tree)

    def vote(pixels, positions, truth, _):
        votes[:] = 0
        for tree in ours:
            forest.add_votes(pixels, offsets, *tree, positions, votes, scratch)

    rows, grown = [], forest.Forests.untrained(1, trees)
    ours = list(zip(grown.nodes[0], grown.leaves[0], strict=True))
    theirs = RandomForestClassifier(
        trees, max_depth=forest.DEPTH, max_features=forest.TESTS_PER_SPLIT
    )
    for landmark in range(0, 58, 5):
        training, test = (samples(*half, landmark) for half in halves)
        votes, scratch = np.zeros((2, len(test[1])), np.int32)
        times = [seconds(grow, *training), seconds(theirs.fit, training[3], training[2])]
        times += [seconds(vote, *test), seconds(theirs.predict_proba, test[3])]
        scores = votes, theirs.predict_proba(test[3])[:, 1]
        rows.append([*(1000 * t for t in times), *(roc_auc_score(test[2], s) for s in scores)])
        frames, points = halves[1]
        rows[-1] += on_windows(frames[::3], points[::3, landmark])
    for title, our, their in zip(
        ("training ms", "scattered ms", "scattered AUC", "windows ms", "windows AUC"),
        *np.median(rows, 0).reshape(-1, 2).T,
        strict=True,
    ):
        print(f"forest {title}: ours {our:.3f}, scikit-learn {their:.3f}")
    engine.set_threads(CORES)


def size():
    tracemalloc.start()
    train(dataset("london"), range(102))
    print(
        f"training on 102 images of 189 landmarks allocates "
        f"{tracemalloc.get_traced_memory()[1] / 1e6:.0f} MB at most"
    )
    tracemalloc.stop()
    with tempfile.TemporaryDirectory() as folder:
        train(dataset("lfpw"), range(200)).save(path := Path(folder) / "model.npz")
        print(f"a saved model of 68 landmarks has {path.stat().st_size / 1e6:.1f} MB")


if __name__ == "__main__":
    engine.compile_kernels()
    parts = {"updates": updates, "refits": refits, "forest": forests, "size": size}
    for part in sys.argv[1:] or parts:
        parts[part]()
