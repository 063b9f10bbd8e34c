"""The less usual work on an image, by mouse and keys."""

import numpy as np
import pytest
from numpy.testing import assert_allclose, assert_array_equal

from napari_facealign.labels import State


def learn(window):
    window.session.trainer.catch_up()
    window.settle()


def test_a_late_landmark_is_proposed_and_selected_on_a_finished_image(window, labelled, faces):
    window.open(labelled([faces.truth(n) for n in (1, 2, 3)]))
    between_eyes = [faces.truth(n)[7:9].mean(axis=0) for n in (1, 2, 3)]
    for key in "AAAN":
        window.key(key)
    for place in between_eyes[:2]:
        window.click(place)
        window.key("Return")
    learn(window)
    assert window.session.key.image == "face_03.jpg"
    assert window.record.states.tolist() == [State.PLACED] * 12 + [State.PROPOSED]
    assert window.editor.selected == 12
    assert_array_equal(window.record.points[:12], faces.truth(3))
    assert_allclose(window.record.points[12], between_eyes[2], atol=5)


def test_respacing_another_instance_and_skipping_are_each_one_undo(window, labelled, faces):
    learn(window.open(labelled([faces.truth(1)])))
    before = window.record.points
    window.key("R")
    for end in (6, 9):
        window.click(before[end])
    steps = np.linalg.norm(np.diff(window.record.points[6:10], axis=0), axis=1)
    assert_allclose(steps, steps.mean(), rtol=0.05)
    window.key("I")
    window.click(before.mean(axis=0))
    assert len(window.viewer.layers["Landmarks"].data) == 24
    window.key("S")
    assert "1 skipped" in window.dock.loop.status.text()
    for _ in range(3):
        window.key("Ctrl+Z")
    assert_array_equal([record.points for record in window.session.page.records], [before])


def test_keys_step_through_the_exact_frames_of_a_video(window, tmp_path):
    av = pytest.importorskip("av")
    with av.open(tmp_path / "clip.mp4", "w") as file:
        stream = file.add_stream("mpeg4", rate=10, width=64, height=48)
        for grey in range(0, 200, 40):
            file.mux(stream.encode(av.VideoFrame.from_ndarray(np.full((48, 64, 3), grey, "u1"))))
        file.mux(stream.encode())
    window.open(tmp_path)
    for key, frame in zip("DDDA", (1, 2, 3, 2), strict=True):
        window.key(key)
        assert window.viewer.layers["Image"].data.mean() == pytest.approx(40 * frame, abs=5)
