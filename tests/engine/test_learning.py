import os
from concurrent.futures import ThreadPoolExecutor

import numpy as np
import pytest

import napari_facealign as fa
from napari_facealign import engine
from napari_facealign.engine import lesson
from napari_facealign.engine.asm.settings import Level, Settings


@pytest.fixture(scope="module")
def probe(specimen):
    return specimen(50)


def same(probe, first, second):
    return (first.align(probe.image).points == second.align(probe.image).points).all()


def test_the_seed_alone_fixes_the_model(learn, specimen, model, probe):
    labels = [specimen(seed) for seed in range(5)]
    engine.set_threads(1)
    try:
        assert same(probe, learn(labels), model)
    finally:
        engine.set_threads(os.cpu_count())
    assert not same(probe, learn(labels, seed=1), model)


def test_calls_from_several_threads_agree(model, probe):
    with ThreadPoolExecutor(4) as pool:
        fits = list(pool.map(model.align, [probe.image] * 8))
    assert all((fit.points == fits[0].points).all() for fit in fits)


def test_an_update_learns_and_leaves_the_old_model_as_it_was(model, specimen, probe):
    def inverted(seed):
        image, points = specimen(seed)
        return probe._replace(image=255 - image, points=points + 2)

    before = model.align(probe.image).points
    updated = model.update(*zip(*map(inverted, (5, 6, 7)), strict=True))
    new = inverted(51)
    after, without = (new.error(m.align(new.image, start=new.points + 3)) for m in (updated, model))
    assert after < 0.03 < without
    assert updated.ids == tuple(range(8))
    assert model.ids == tuple(range(5))
    assert (model.align(probe.image).points == before).all()


def test_forgetting_or_correcting_a_label_leaves_no_trace_of_it(learn, specimen, model, probe):
    last = specimen(4)
    spoiled = model.update([last.image], [last.points[::-1]], ids=["wrong"])
    assert same(probe, spoiled.forget(["wrong", "unknown"]), model)

    spoiled = learn([*map(specimen, range(4)), last._replace(points=last.points + 9)])
    corrected = spoiled.update([last.image], [last.points], ids=[4])
    assert corrected.ids == model.ids
    assert same(probe, corrected, model)


def test_the_last_label_cannot_be_forgotten(model):
    with pytest.raises(fa.FaceAlignError, match="nothing to learn from"):
        model.forget(model.ids)


@pytest.mark.parametrize("where", [0, 19])
def test_one_grossly_wrong_label_in_twenty_is_outvoted(learn, specimen, where):
    labels, tests = [specimen(seed) for seed in range(20)], [specimen(60 + n) for n in range(12)]
    clean = learn(labels)
    labels[where].points[:] = np.random.default_rng(0).uniform(0, 150, (6, 2))
    spoiled = learn(labels)
    errors = [np.mean([t.error(m.align(t.image)) for t in tests]) for m in (clean, spoiled)]
    assert errors[1] < 1.1 * errors[0]


def test_a_rare_kind_of_shape_is_learned_once_it_comes_twice(model, specimen):
    def relabelled(seed):
        image, points = specimen(seed)
        return image, points[[0, 1, 2, 3, 5, 4]]

    once = model.update(*zip(relabelled(5)))
    twice = once.update(*zip(relabelled(6)))
    assert once.shape_model.sd.max() < 0.15 < 0.4 < twice.shape_model.sd.max()


@pytest.mark.parametrize("method", engine.METHODS)
@pytest.mark.parametrize(
    ("image", "points"),
    [
        (np.zeros((1, 1)), [(0, 0), (0.1, 0), (0, 0.2)]),
        (np.full((60, 80), 7, np.uint8), [(10, 10), (30, 30), (50, 50)]),
        (np.eye(40), [(-900, -900), (-800, -950), (-850, -700)]),
        (np.eye(40), [(5, 5), (np.nan, np.nan), (np.nan, 3)]),
    ],
    ids=["one pixel", "blank and collinear", "outside", "one point seen"],
)
def test_useless_labels_still_give_a_working_model(image, points, method, tmp_path):
    model = fa.train([image], [points], method=method).update([image], [points])
    model.save(tmp_path / "model.npz")
    fit = fa.load_model(tmp_path / "model.npz").align(image).pin(0, (3, 4))
    assert np.isfinite([*fit.points.ravel(), *fit.confidence, fit.score]).all()


def test_memory_is_bounded_and_images_are_read_once(learn, specimen, probe, monkeypatch):
    monkeypatch.setattr(lesson, "MOST_SHAPES", 24)
    monkeypatch.setattr(lesson, "MOST_CROPS", 18)
    labels = [specimen(seed) for seed in range(40)]
    images, shapes = (label.image for label in labels), [label.points for label in labels]
    model = fa.train(images, shapes, method="asm").update([probe.image], [probe.points])
    kept = model.memory.labels
    assert (len(model.ids), len(kept), sum(bool(label.crop) for label in kept)) == (41, 24, 18)
    assert kept[-1].id == 40
    assert kept[-1].crop


def test_confidence_follows_the_users_corrections(model, specimen, probe):
    dragged = np.arange(6) == 2
    for seed in range(5, 13):
        image, points = specimen(seed)
        model = model.update([image], [points], placed=[dragged])
    confidence = model.align(probe.image).confidence
    assert confidence[2] < 0.5 < 0.8 < confidence[~dragged].min()


def test_the_papers_plain_recipe_is_a_setting(learn, specimen, probe):
    plain = Settings((Level(30, 10, 8),), grey_only=True, soft_labels=False, best_candidate=True)
    fit = learn(map(specimen, range(5)), settings=plain).align(probe.image)
    assert probe.error(fit) < 0.08


@pytest.mark.parametrize(
    ("change", "cause"),
    [
        ({"shapes": np.ones((6, 2))}, r"shapes must have shape \(any, any, 2\)"),
        ({"shapes": [[(1, 2)], [(1, 2), (3, 4)]]}, "must be numbers in an array"),
        ({"shapes": np.full((1, 6, 2), np.inf)}, "coordinate beyond"),
        ({"shapes": np.full((1, 6, 2), np.nan)}, "no label has a point"),
        ({"schema": fa.Schema("abc")}, r"shape \(any, 3, 2\)"),
        ({"images": []}, "fewer images than the 1 shapes"),
        ({"images": [np.ones((9, 9))] * 2}, "more images than the 1 shapes"),
        ({"placed": [True]}, "placed must have shape"),
        ({"ids": ["a", "b"]}, "2 ids for 1 shapes"),
        ({"method": "aam"}, "no method 'aam'"),
        ({"seed": -1}, "seed must be"),
    ],
)
def test_bad_training_data_is_named(probe, change, cause):
    with pytest.raises(fa.FaceAlignError, match=cause):
        fa.train(**{"images": [probe.image], "shapes": [probe.points], **change})
