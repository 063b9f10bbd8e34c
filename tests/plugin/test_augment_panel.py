from qtpy.QtCore import QPoint, Qt
from qtpy.QtTest import QTest
from qtpy.QtWidgets import QFileDialog

import napari_facealign as fa
from napari_facealign.project import Project


def test_the_preview_follows_the_sliders_and_the_set_is_written(
    window, faces, tmp_path, monkeypatch
):
    instance = fa.Instance("face_01.jpg", faces.truth(1), [fa.State.PLACED] * 12)
    with Project(faces.folder) as project:
        project.import_labels(fa.Labels(fa.Schema.numbered(12), [instance]))
    panel = window.open(faces.folder).dock.unfold("Augment")

    def previews():
        window.qtbot.waitUntil(lambda: not panel.busy, timeout=120_000)
        return [view.pixmap().toImage() for view in panel.views]

    before = previews()
    assert not before[0].isNull() and before[0] != before[1]
    slider = panel.sliders["rotation"]
    QTest.mouseClick(slider, Qt.MouseButton.MiddleButton, pos=QPoint(slider.width() - 9, 5))
    assert previews()[0] != before[0]

    monkeypatch.setattr(QFileDialog, "getExistingDirectory", lambda *_: str(tmp_path / "out"))
    window.push("Write set…")
    assert len(fa.read(tmp_path / "out").instances) == 11
