"""BAM through the public interface."""

import shutil
import subprocess
import sys
from dataclasses import replace
from pathlib import Path

import numpy as np
import pytest

import napari_facealign as fa
from napari_facealign import engine
from napari_facealign.engine.archive import Archive
from napari_facealign.engine.bam.opinion import verdict
from napari_facealign.engine.pixels.pyramid import Pyramid
from napari_facealign.engine.shape import to_complex


def miss(fit, truth):
    return np.linalg.norm(fit.points - truth, axis=1).max()


def test_it_finds_the_object_and_climbs_from_a_poor_start(bam_model, textured):
    for number in range(20, 24):
        image, truth = textured(number)
        fit = bam_model.align(image)
        assert miss(fit, truth) < 1 and fit.family == "bam"
        assert miss(bam_model.align(image, start=truth + np.array([3, -2])), truth) < 1
        assert miss(bam_model.align(image, near=truth[2]), truth) < 1


def test_where_the_image_says_nothing_a_fit_keeps_most_of_its_starts_shape(bam_model, textured):
    image, truth = textured(20)
    start = truth.copy()
    start[2] += (4, 3)
    blank = np.full_like(image, 128)
    moved, plain = (bam_model.align(blank, start=points).points for points in (start, truth))
    assert 0.6 < (moved - plain)[2] @ (4, 3) / 25 < 1


def test_the_score_tells_the_object_from_something_else(bam_model, textured):
    image, truth = textured(20)
    noise = np.random.default_rng(0).integers(256, size=image.shape, dtype=np.uint8)
    right, wrong = (bam_model.align(pixels, start=truth) for pixels in (image, noise))
    assert right.score > 1.5 * wrong.score
    assert right.confidence.mean() > wrong.confidence.mean()


@pytest.mark.parametrize("offset", [(1.5, 0.5), (30, -25)], ids=["near", "far"])
def test_pins_hold_exactly_and_draw_the_rest_along(bam_model, textured, offset):
    fit = bam_model.align(textured(21)[0])
    first, second = fit.points[[0, 3]] + offset
    pinned = fit.pin(0, first).pin(3, second)
    np.testing.assert_array_equal(pinned.points[[0, 3]], [first, second])
    assert ((pinned.points - fit.points)[[1, 2, 4]] @ offset).mean() > 0
    assert (pinned.confidence[[0, 3]] == 1).all()


def test_the_same_seed_gives_the_same_model(bam_model, lessons, textured):
    image = textured(22)[0]
    same, other = (fa.train(*lessons(range(4)), method="sc-bam", seed=seed) for seed in (0, 1))
    np.testing.assert_array_equal(same.align(image).points, bam_model.align(image).points)
    assert (other.align(image).points != bam_model.align(image).points).any()


def test_an_update_boosts_on_from_the_classifiers_that_it_keeps(bam_model, lessons):
    newer = bam_model.update(*lessons([4]))
    old, new = (model.partner.learned.bam.stages[0].classifiers for model in (bam_model, newer))
    kept = np.isin(new.thresholds[0], old.thresholds[0])
    assert new.rounds == old.rounds and kept[0] and not kept[-1]
    assert not newer.behind and len(newer.standing.bam) == 1


def test_a_forgotten_label_leaves_no_trace(bam_model, lessons, textured):
    images, shapes = lessons([4])
    cleansed = bam_model.update(images, shapes + 5, ids=["wrong"]).forget(["wrong"])
    assert cleansed.standing.bam == ()
    assert miss(cleansed.align(textured(20)[0]), textured(20)[1]) < 1
    old, new = (model.partner.learned.bam.stages[0].classifiers for model in (bam_model, cleansed))
    np.testing.assert_allclose(new.gains, old.gains)


@pytest.mark.parametrize("kept", [[2], [0, 1], [0, 2, 4]], ids=["one", "two", "collinear"])
def test_shapes_with_no_mesh_of_their_own_are_learned(lessons, textured, kept):
    images, shapes = lessons(range(3))
    model = fa.train(images, shapes[:, kept], method="bam")
    image, truth = textured(20)
    assert miss(model.align(image, start=truth[kept] + 1.5), truth[kept]) < 1.2


def test_missing_and_never_seen_landmarks(lessons, textured):
    images, shapes = lessons(range(4))
    shapes[:3, 4] = shapes[0, 1] = np.nan
    model = fa.train(images[:3], shapes[:3], method="bam")
    image, truth = textured(20)
    fit = model.align(image)
    assert abs(fit.points - truth)[:4].max() < 1 and np.isfinite(fit.points).all()
    assert (fit.confidence == 0).tolist() == [False] * 4 + [True]
    assert miss(model.update(images[3:], shapes[3:]).align(image), truth) < 1.5


def test_sc_bam_alone_is_constrained_once_there_are_labels_enough(lessons, textured, tmp_path):
    free, bound = (fa.train(*lessons(range(40)), method=name) for name in ("bam", "sc-bam"))
    tables = [
        model.partner.learned.bam.stages[0].space.constraint.tables for model in (free, bound)
    ]
    assert len(tables[0]) == 0 < len(tables[1]) and not tables[1].all()
    image, truth = textured(50)
    fit = bound.align(image)
    assert miss(fit, truth) < 1
    bound.save(tmp_path / "model")
    np.testing.assert_array_equal(fa.load_model(tmp_path / "model").align(image).points, fit.points)


def test_auto_does_not_wait_for_bam_and_proposes_as_the_asm_until_then(lessons, textured):
    auto, asm = (fa.train(*lessons(range(2)), method=method) for method in ("auto", "asm"))
    image, truth = textured(20)
    assert auto.behind and auto.families == ("asm",) and not asm.behind
    with pytest.raises(fa.FaceAlignError, match="caught_up"):
        auto.align(image, family="bam")
    both = auto.caught_up()
    assert not both.behind and both.caught_up() is both
    np.testing.assert_array_equal(both.align(image).points, asm.align(image).points)
    assert np.linalg.norm(both.align(image, family="bam").points - truth, axis=1).mean() < 1
    assert both.update(*lessons([2])).behind


def test_each_family_is_scored_before_it_learns_a_label(auto_model, lessons):
    images, shapes = lessons([10])
    shapes[0, 0] += 4  # which a model that had learned it would know
    asm, bam, _ = auto_model.update(images, shapes).caught_up().standing
    assert len(asm) == len(bam) == 9 and np.median([asm[:8], bam[:8]], 1).max() < 0.04
    assert min(asm[8], bam[8]) > 0.055


def with_errors(model, asm, bam, second_look):
    """The model with a record in which each always missed by so much."""
    errors = np.outer([asm, bam, second_look], np.ones(5, complex))
    record = model.partner.record
    contests = tuple(contest._replace(errors=errors) for contest in record.contests)
    return replace(model, partner=replace(model.partner, record=replace(record, contests=contests)))


def test_the_record_decides_who_proposes(auto_model, textured):
    image, _ = textured(20)
    asm, bam = (auto_model.align(image, family=family).points for family in ("asm", "bam"))
    np.testing.assert_array_equal(
        with_errors(auto_model, 0.02, 0.05, 0.04).align(image).points, asm
    )
    np.testing.assert_array_equal(
        with_errors(auto_model, 0.05, 0.02, 0.04).align(image).points, bam
    )
    blend = with_errors(auto_model, 0.04, 0.05, -0.04)
    fit = blend.align(image)
    assert blend.standing.bam_share == 0.5 and 0 < abs(fit.points - asm).max() < 1
    np.testing.assert_array_equal(fit.pin(1, asm[1] + 1).points[1], asm[1] + 1)


def test_bam_lowers_the_confidence_where_its_doubts_have_foretold_drags(auto_model, textured):
    model = with_errors(auto_model, 0.02, 0.05, 0.04)
    record = model.partner.record
    telling = tuple(c._replace(opinions=np.c_[np.zeros(5), c.dragged]) for c in record.contests)
    model = replace(model, partner=replace(model.partner, record=replace(record, contests=telling)))
    image, truth = textured(20)
    x, y = truth[4].astype(int)
    image[y - 7 : y + 8, x - 7 : x + 8] = 128
    both, alone = (model.align(image, truth, family=name).confidence for name in (None, "asm"))
    assert np.argmin(both / (1 - both) / (alone / (1 - alone))) == 4


def test_a_saved_model_aligns_alike_and_goes_on_learning(auto_model, lessons, textured, tmp_path):
    auto_model.save(tmp_path / "model")
    loaded, (image, truth) = fa.load_model(tmp_path / "model"), textured(20)
    assert loaded.standing == auto_model.standing and not loaded.behind
    for family in (None, "bam"):
        live, read = (m.align(image, family=family).pin(0, truth[0]) for m in (auto_model, loaded))
        np.testing.assert_array_equal(read.points, live.points)
        np.testing.assert_array_equal(read.confidence, live.confidence)
    newer = loaded.update(*lessons([11])).caught_up().update(*lessons([12])).caught_up()
    old, new = (model.partner.learned.bam.stages[0].classifiers for model in (loaded, newer))
    np.testing.assert_array_equal(new.gains[:, : old.rounds], old.gains)
    assert old.rounds < new.rounds < 1.3 * old.rounds and len(newer.standing.bam) == 10
    assert miss(newer.align(image, family="bam"), truth) < 1


@pytest.mark.parametrize(
    ("name", "value"),
    [("level0/features", 9), ("level0/features", -1), ("level0/channels", 16), ("shape/mean", 1e9)],
)
def test_a_file_that_would_steer_the_kernels_astray_is_refused(bam_model, tmp_path, name, value):
    bam_model.save(path := tmp_path / "model")
    with Archive.reading(path) as archive:
        archive.arrays[f"bam/{name}"] = np.full_like(archive.arrays[f"bam/{name}"], value)
    archive.write(path)
    with pytest.raises(fa.FaceAlignError, match="damaged"):
        fa.load_model(path)


def test_the_engine_works_with_the_folder_deleted(bam_model, textured, tmp_path):
    package = tmp_path / "napari_facealign"
    shutil.copytree(Path(fa.__file__).parent, package)  # with its compiled kernels
    shutil.rmtree(package / "engine" / "bam")
    bam_model.save(tmp_path / "model")
    image, truth = textured(20)
    np.savez(tmp_path / "textured", image=image, truth=truth)
    program = """
import numpy as np
from napari_facealign import engine
image, truth = np.load("textured.npz").values()
for model in engine.load_model("model"), engine.train([image], [truth]).caught_up():
    assert abs(model.align(image).points - truth).max() < 1.5
print(*engine.METHODS)
"""
    done = subprocess.run([sys.executable, "-c", program], cwd=tmp_path, capture_output=True)
    assert done.stdout.split() == [b"auto", b"asm"], done.stderr
    assert "bam" in engine.METHODS


def test_as_judge_it_decides_between_rivals_and_prefers_the_true_one(auto_model, textured):
    image, truth = textured(20)
    knowledge, twins = auto_model.knowledge, Pyramid.of(np.hstack([image, image]))
    for side in (-1, 1):
        search = knowledge.search(twins, lambda rival, side=side: side * rival.shape.real.mean())
        assert np.sign(search.everywhere().shape.real.mean() - 96) == side
    search, shape = knowledge.search(Pyramid.of(image)), to_complex(truth)
    right, wrong = search.from_shape(shape), search.from_shape(shape + 25j)
    assert verdict(auto_model.partner.learned.bam, right) > 0.3 + verdict(
        auto_model.partner.learned.bam, wrong
    )


def test_the_papers_plain_ascent_climbs_until_its_step_is_short(bam_model, textured):
    level = bam_model.partner.learned.bam.stages[1]
    level = replace(level, settings=replace(level.settings, plain_step=0.0015, tolerance=0.025))
    image, truth = textured(20)
    pose = level.space.model.pose_of(to_complex(truth))
    pixels = level.cut(Pyramid.of(image), pose)
    goal = level.space.vectors(pose.inverse(to_complex(truth)))
    end, scores, steps = level.ascend(pixels, goal + 0.08, 500, goal)
    assert 2 < steps < 500 and scores.sum() > level.scores(pixels, goal + 0.08).sum()
    assert abs(end - goal).mean() < 0.03
