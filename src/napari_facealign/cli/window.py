"""facealign demo and facealign open"""

import os
import sys
from importlib.util import find_spec

from ..labels import FaceAlignError
from .arguments import Folder


def demo() -> None:
    """Open a copy of the synthetic sample faces in napari."""
    from ..plugin.launch import open_window
    from ..workflow.sample import copy_sample

    _check_for_a_screen()
    open_window(copy_sample())


def open_folder(folder: Folder) -> None:
    """Open a folder of images in napari, where you left off."""
    from ..plugin.launch import open_window
    from ..project import has_project

    has_project(folder)  # raises for a path that is wrong, which is the likelier mistake
    _check_for_a_screen()
    open_window(folder)


def _check_for_a_screen() -> None:
    """Qt would abort the process, with no advice."""
    if not any(find_spec(binding) for binding in ("PySide6", "PyQt6", "PyQt5")):
        raise FaceAlignError(
            "The window needs the `qt` extra, which is PySide6 (pip install PySide6-Essentials)."
        )
    screens = ("DISPLAY", "WAYLAND_DISPLAY", "QT_QPA_PLATFORM")
    if sys.platform == "linux" and not any(map(os.environ.get, screens)):
        raise FaceAlignError(
            "There is no screen to open a window on (DISPLAY is not set). "
            "Run this on a desktop, or connect with ssh -X."
        )
