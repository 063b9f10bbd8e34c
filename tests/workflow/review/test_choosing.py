from dataclasses import replace
from xml.etree import ElementTree

import numpy as np
import pytest

from napari_facealign.images import ImageError
from napari_facealign.labels import State
from napari_facealign.project import ImageKey, Record, Stage, Summary
from napari_facealign.workflow.review import ordering
from napari_facealign.workflow.review.ordering import Order, suggest
from napari_facealign.workflow.review.plot import drags_plot
from napari_facealign.workflow.review.sheet import accept_many


def quiet(done, total):
    pass


def test_most_different_visits_every_other_kind_of_image_before_a_second_of_any():
    rng = np.random.default_rng(0)
    kinds = np.kron(rng.random((4, 4, 4)), np.ones((10, 12)))
    keys = [ImageKey(name, kind) for kind in range(4) for name in ("a", "b", "c", "broken")]

    def read(key):
        if key.image == "broken":
            raise ImageError("broken")
        return kinds[key.frame] * rng.uniform(50, 900) + rng.normal(size=(40, 48))

    summaries = {keys[0]: Summary(Stage.DONE), keys[5]: Summary(Stage.SKIPPED)}
    order = suggest(Order.MOST_DIFFERENT, read, keys, summaries, None, quiet)
    assert {key.frame for key in order[:3]} == {1, 2, 3}
    assert len(set(order)) == len(order) == 10


def test_a_huge_folder_is_sampled_and_stored_scores_need_no_reading():
    keys, reads = [ImageKey(f"{n}.png") for n in range(20_000)], []

    def read(key):
        reads.append(key)
        return np.zeros((1, 1), np.uint8)

    order = suggest(Order.MOST_DIFFERENT, read, keys, {}, None, quiet)
    assert len(set(order)) == len(reads) == ordering.MOST_READ
    stored = {key: Summary(Stage.PROPOSED, 1, -index) for index, key in enumerate(keys)}
    assert suggest(Order.LEAST_CONFIDENT, None, keys, stored, None, quiet) == keys[::-1]


def test_accepting_many_spares_a_persons_work_and_undoes_to_the_stored_proposal(
    manual_trainer, label_faces, sit, faces
):
    label_faces(1)
    editor = sit()
    session, project = editor.session, editor.session.project
    keys = [ImageKey(f"face_0{n}.jpg") for n in range(1, 5)]
    shown = {key: [Record.proposal(key, faces.truth(6))] for key in keys}
    project.propose(shown[keys[1]])
    lacking = shown[keys[3]][0]
    lacking.points[0], lacking.states[0] = np.nan, State.MISSING
    shown[keys[3]] = [replace(lacking, unseen=lacking.states == State.MISSING)]

    def stages():
        editor.wait_until_idle()
        return [project.summary(key).stage.value for key in keys]

    accept_many(session, shown)
    assert stages() == ["done", "done", "done", "review"] and not project.efforts()
    np.testing.assert_array_equal(project.load(keys[0])[0].points, faces.truth(1))
    stamps = project.label_stamps()
    session.undo()
    assert stages() == ["done", "proposed", "empty", "empty"]
    session.redo()
    assert stages()[1] == "done" and project.label_stamps() == stamps


@pytest.mark.parametrize("drags", [[], [0], [68, 9, 3], [5, 1] * 50_000])
def test_the_plot_stays_small_and_inside_its_frame(drags):
    svg = ElementTree.fromstring(drags_plot(drags, {1: 30.5, 2: 12}, size=(300, 200)))
    dots = np.array([(d.get("cx"), d.get("cy")) for d in svg if d.tag.endswith("circle")], float)
    assert len(dots) == min(len(drags), 200) + 2
    assert (dots > 0).all() and (dots < (300, 200)).all()
    assert dots[-2, 0] <= dots[-1, 0] and dots[-2, 1] < dots[-1, 1]
