"""Landmarks on images, learned from a handful of labels.

Points are `(x, y)` in the pixels of the image as displayed, y down, with `(0, 0)` the centre
of the top-left pixel. NaN is a missing landmark.
"""

from importlib import import_module
from typing import TYPE_CHECKING, Any

if TYPE_CHECKING:
    from .augmentation import Recipe as Recipe
    from .engine import Fit as Fit
    from .engine import Model as Model
    from .engine import load_model as load_model
    from .engine import train as train
    from .formats import read as read
    from .formats import write as write
    from .labels import FaceAlignError as FaceAlignError
    from .labels import Instance as Instance
    from .labels import Labels as Labels
    from .labels import Schema as Schema
    from .labels import State as State
    from .project import Project as Project
    from .workflow.augmenting import augment as augment

# Each name loads on first use, so that importing the package costs almost nothing.
_HOMES = {
    "FaceAlignError": "labels",
    "Fit": "engine",
    "Instance": "labels",
    "Labels": "labels",
    "Model": "engine",
    "Project": "project",
    "Recipe": "augmentation",
    "Schema": "labels",
    "State": "labels",
    "augment": "workflow.augmenting",
    "load_model": "engine",
    "read": "formats",
    "train": "engine",
    "write": "formats",
}
__all__ = list(_HOMES)


def __getattr__(name: str) -> Any:
    if name not in _HOMES:
        raise AttributeError(f"module {__name__!r} has no attribute {name!r}")
    return getattr(import_module(f".{_HOMES[name]}", __name__), name)


def __dir__() -> list[str]:
    return __all__
