"""facealign open"""

from .arguments import Folder


def open_folder(folder: Folder) -> None:
    """Open a folder of images in napari, where you left off."""
    from ..project import Project

    Project(folder).close()  # a bad path is reported now, not after napari has started

    from ..plugin.launch import open_window

    open_window(folder)
