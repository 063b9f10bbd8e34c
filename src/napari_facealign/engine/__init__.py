"""Arrays in, arrays out: learning landmarks from labelled images, and proposing them."""

from .fit import Fit
from .locator.faces import Face, find_faces
from .model import METHODS, Model, load_model, train
from .runtime import set_threads
from .warmup import compile_kernels

__all__ = [
    "METHODS",
    "Face",
    "Fit",
    "Model",
    "compile_kernels",
    "find_faces",
    "load_model",
    "set_threads",
    "train",
]
