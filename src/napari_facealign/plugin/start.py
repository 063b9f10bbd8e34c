"""The ways to begin: a folder, an image that is already open, or the sample."""

from pathlib import Path

from napari.layers import Image
from qtpy.QtWidgets import QFileDialog, QWidget

from ..images import is_image
from ..labels import FaceAlignError
from ..project import ImageKey
from ..workflow.arrays import save_frames
from ..workflow.sample import copy_sample
from ..workflow.worklist import View
from .bench import Bench
from .widgets import button, command_button, stack


class StartPanel(QWidget):
    def __init__(self, bench: Bench) -> None:
        super().__init__()
        stack(
            self,
            command_button(bench, "Open folder…"),
            button(
                bench,
                "Label the selected layer",
                "Label an image or stack that is open in napari",
                lambda: open_layer(bench),
            ),
            button(
                bench,
                "Try the sample",
                "Label a temporary copy of 30 synthetic faces",
                lambda: bench.open(copy_sample()),
            ),
        )


def open_layer(bench: Bench) -> None:
    """Labels belong to files, so a layer that came from none is first saved as one."""
    layer = bench.viewer.layers.selection.active
    if not isinstance(layer, Image) or layer in bench.canvas.layers:
        raise FaceAlignError("Select an image layer of your own in napari's layer list.")

    def begin(file: Path) -> None:
        bench.open(file.parent)
        bench.session.catalogue.arrange(View(text=file.name))
        bench.session.go_to(ImageKey(file.name))
        layer.visible = False

    if (source := layer.source.path) and is_image(source) and Path(source).is_file():
        begin(Path(source))
    elif folder := QFileDialog.getExistingDirectory(
        bench.dock, "Choose a folder for a copy of the layer, and its labels"
    ):
        data, name, rgb = layer.data[0] if layer.multiscale else layer.data, layer.name, layer.rgb
        bench.run(lambda report: save_frames(Path(folder), name, data, rgb, report), begin)
