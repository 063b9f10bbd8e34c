"""The ways in: the command line, a folder dropped on napari, and the sample."""

import os
from collections.abc import Callable
from pathlib import Path
from typing import TYPE_CHECKING

from ..images import Pixels, read_image
from ..project import Project
from ..workflow.sample import copy_sample

if TYPE_CHECKING:
    from napari import Viewer

    from .dock import Dock

NoLayers = list[tuple[None]]  # tells napari that all went well, and the dock adds the layers


def open_window(path: str | os.PathLike[str]) -> None:
    """Open a folder or project in a new napari window, and return when that is closed."""
    Project(path).close()  # a bad path should fail now, not after napari has started
    import napari

    open_in(napari.Viewer(title=f"FaceAlign: {Path(path).resolve().name}"), path)
    napari.run()


def open_in(viewer: "Viewer", path: str | os.PathLike[str]) -> "Dock":
    """Open a folder or project in the viewer's dock, adding the dock if need be."""
    dock: Dock
    frame, dock = viewer.window.add_plugin_dock_widget("napari-facealign", "Landmarks")
    frame.show()
    dock.bench.open(path)
    return dock


def get_reader(path: str | list[str]) -> Callable[[str], NoLayers] | None:
    if not isinstance(path, str):
        return None
    is_folder = Path(path).is_dir() and ".zarr" not in path.lower()
    return _read if is_folder or path.lower().endswith(".facealign") else None


def open_sample() -> list[tuple[Pixels, dict[str, object]]]:
    """napari insists on a layer from a sample, so this gives the dock its image layer."""
    from .backdrop import LAYER

    _read(folder := copy_sample())
    return [(read_image(folder / "face_01.jpg"), dict(LAYER))]


def _read(path: str | Path) -> NoLayers:
    import napari

    open_in(napari.current_viewer() or napari.Viewer(), path)
    return [(None,)]
