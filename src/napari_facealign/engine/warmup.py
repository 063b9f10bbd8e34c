"""Compiling the kernels ahead of need."""

import numpy as np

from .model import train


def compile_kernels() -> None:
    """Run every kernel once. The first call on a machine fills numba's disk cache."""
    image = np.random.default_rng(0).integers(256, size=(64, 64), dtype=np.uint8)
    shape = np.array([[12.0, 14.0], [50.0, 16.0], [30.0, 52.0]])
    train([image], shape[None]).align(image).pin(0, (13, 15))
