"""Arrays in, arrays out: learning landmarks from labelled images, and proposing them."""

from .families import METHODS
from .fit import Fit
from .locator.faces import Face, find_faces
from .model import Model, load_model, train
from .runtime import CORES, set_threads
from .standing import Standing
from .warmup import compile_kernels

__all__ = [
    "CORES",
    "METHODS",
    "Face",
    "Fit",
    "Model",
    "Standing",
    "compile_kernels",
    "find_faces",
    "load_model",
    "set_threads",
    "train",
]
