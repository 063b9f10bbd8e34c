"""The folded panels. Each is built from the bench when first unfolded, with a project open."""

from collections.abc import Callable

from qtpy.QtWidgets import QWidget

from ..bench import Bench
from ..start import StartPanel
from .augment import AugmentPanel
from .blind import BlindPanel
from .exchange import ExchangePanel
from .images import ImagesPanel
from .landmarks import LandmarksPanel
from .method import MethodPanel
from .review import ReviewPanel
from .tools import ToolsPanel

PANELS: list[tuple[str, Callable[[Bench], QWidget]]] = [
    ("Images", ImagesPanel),
    ("Landmarks", LandmarksPanel),
    ("Tools", ToolsPanel),
    ("Method", MethodPanel),
    ("Review", ReviewPanel),
    ("Blind check", BlindPanel),
    ("Import and export", ExchangePanel),
    ("Augment", AugmentPanel),
    ("Open something else", StartPanel),
]
