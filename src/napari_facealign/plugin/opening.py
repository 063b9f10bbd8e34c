"""The commands that open a project: a folder, an image that is already open, or a sample."""

from pathlib import Path

from napari.layers import Image
from qtpy.QtWidgets import QFileDialog

from ..images import is_image
from ..labels import FaceAlignError
from ..project import ImageKey
from ..workflow.arrays import save_frames
from ..workflow.london import CREDIT, copy_london
from ..workflow.sample import copy_sample
from ..workflow.worklist import View
from .bench import Bench


def choose_folder(bench: Bench) -> None:
    if folder := QFileDialog.getExistingDirectory(bench.dock, "Open a folder of images"):
        bench.open(folder)


def open_sample(bench: Bench) -> None:
    bench.run(lambda _: copy_sample(), bench.open)


def open_london(bench: Bench) -> None:
    bench.say("Fetching the London faces (37 MB, the first time only).")
    bench.run(copy_london, lambda folder: bench.open(folder, lambda: bench.say(CREDIT)))


def open_layer(bench: Bench) -> None:
    """Labels belong to files, so a layer that came from none is first saved as one."""
    layer = bench.viewer.layers.selection.active
    if not isinstance(layer, Image) or layer in bench.canvas.layers:
        raise FaceAlignError("Select an image layer of your own in napari's layer list.")

    def begin(file: Path) -> None:
        bench.open(file.parent, lambda: show(file))

    def show(file: Path) -> None:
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
