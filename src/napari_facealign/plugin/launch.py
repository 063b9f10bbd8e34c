"""The ways in: the command line, a folder dropped on napari, and its menu of samples.

napari imports this on the window's thread, so it imports little itself.
"""

import os
from collections.abc import Callable
from pathlib import Path
from typing import TYPE_CHECKING, Any

import numpy as np

if TYPE_CHECKING:
    from napari import Viewer

    from .dock import Dock

IMAGE_LAYER = {
    "name": "Image",
    "rgb": True,
    "interpolation2d": "linear",
    "metadata": {"facealign": True},
}
Layers = list[tuple[Any, ...]]


def open_window(path: str | os.PathLike[str]) -> None:
    """Open a folder or project in a new napari window, and return when that is closed."""
    from ..project import Project

    Project(path).close()  # a bad path should fail now, not after napari has started
    import napari

    open_in(napari.Viewer(title=f"FaceAlign: {Path(path).resolve().name}"), path)
    napari.run()


def open_in(viewer: "Viewer | None", path: str | os.PathLike[str]) -> "Dock":
    """Start to open a folder or project in the viewer's dock, adding the dock if need be."""
    dock = _dock(viewer)
    dock.when_ready(lambda bench: bench.open(path))
    return dock


def get_reader(path: str | list[str]) -> Callable[[str], Layers] | None:
    if not isinstance(path, str):
        return None
    is_folder = Path(path).is_dir() and ".zarr" not in path.lower()
    return _read if is_folder or path.lower().endswith(".facealign") else None


def open_sample() -> Layers:
    return _sample("Try the sample")


def open_london() -> Layers:
    return _sample("Try the London faces")


def _sample(command: str) -> Layers:
    """napari insists on a layer from a sample, so this gives the dock its image layer, blank."""
    _dock(None).when_ready(lambda bench: bench.dock.keys.perform(command))
    return [(np.zeros((2, 2, 3), np.uint8), dict(IMAGE_LAYER))]


def _read(path: str) -> Layers:
    open_in(None, path)
    return [(None,)]  # tells napari that all went well; the dock adds the layers


def _dock(viewer: "Viewer | None") -> "Dock":
    import napari

    viewer = viewer or napari.current_viewer() or napari.Viewer()
    dock: Dock
    frame, dock = viewer.window.add_plugin_dock_widget("napari-facealign", "Landmarks")
    frame.show()
    return dock
