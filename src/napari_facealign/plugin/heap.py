"""Keep Python's garbage collector from stalling the window."""

import gc
import sys


class Heap:
    """A full collection walks all of napari's and numba's objects, which takes up to half a
    second. They live for good, so they are set aside whenever more modules have been loaded.
    """

    def __init__(self) -> None:
        self._modules = 0

    def settle(self) -> None:
        if len(sys.modules) != self._modules:
            self._modules = len(sys.modules)
            gc.freeze()

    def release(self) -> None:
        """Let everything be collected again, as a large layer that was just removed must be."""
        gc.unfreeze()
