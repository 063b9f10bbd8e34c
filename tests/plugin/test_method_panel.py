import numpy as np
import pytest
from qtpy.QtCore import Qt
from qtpy.QtTest import QTest

from napari_facealign import engine

pytestmark = pytest.mark.skipif("bam" not in engine.METHODS, reason="BAM is not installed")


def test_one_key_flips_between_the_proposals_and_the_panel_sets_the_method(window, labelled, faces):
    window.open(labelled([faces.truth(1)]))
    panel, trainer = window.dock.unfold("Method"), window.session.trainer
    assert "no model" in panel.standing.text()
    trainer.catch_up()
    second = window.session.project.read_image("face_02.jpg")
    trainer.model = trainer.model.caught_up().update([second], [faces.truth(2)]).caught_up()
    trainer.changed.emit()
    window.settle()
    assert "ASM" in panel.standing.text() and "closer on 1" in panel.standing.text()

    window.drag(window.record.points[0], faces.truth(2)[0] + (2, 0))
    by_asm = window.record.points
    window.key("Z")
    by_bam = window.record.points
    assert window.session.page.guides[0].family == "bam"
    assert (by_bam[0] == by_asm[0]).all() and (by_bam[1:] != by_asm[1:]).any()
    assert np.median(abs(by_bam - faces.truth(2))) < 3
    window.key("Z")
    assert window.session.page.guides[0].family == "asm"
    window.key("Ctrl+Z")
    np.testing.assert_array_equal(window.record.points, by_bam)

    QTest.keyClick(panel.method, Qt.Key.Key_End)
    window.settle()
    assert window.session.project.setting("method") == "sc-bam"
