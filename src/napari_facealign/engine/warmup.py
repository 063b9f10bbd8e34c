"""Compiling the kernels ahead of need."""

import numpy as np

from .model import train


def compile_kernels(method: str = "auto") -> None:
    """Run each of a method's kernels once. The first call on a machine fills numba's cache."""
    image = np.random.default_rng(0).integers(256, size=(64, 64), dtype=np.uint8)
    shape = np.array([[12.0, 14.0], [50.0, 16.0], [30.0, 52.0]])
    model = train([image], shape[None], method=method).caught_up()
    for family in model.families:
        fit = model.align(image, family=family)
        _ = fit.pin(0, (13, 15)).confidence
