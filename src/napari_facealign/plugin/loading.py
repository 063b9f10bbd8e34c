"""Load what is slow to load beside the window, and keep Python itself from stalling it."""

import gc
import sys
from collections.abc import Callable
from functools import partial
from importlib import import_module
from typing import Any

from ..workflow.worker import Failed, Worker

# Drawing gives up the interpreter at each OpenGL call, and waits this long to get it back from
# a busy thread. At Python's usual 5 ms, one frame would take a second.
_SWITCH_SECONDS = 1e-4
_FOR_LAYERS = ("pandas", "scipy.linalg", "scipy.ndimage")  # napari imports them for its first


class Loader:
    """Imports in a thread. Callbacks run in `poll`, in the order that they were asked for."""

    def __init__(self, failed: Failed) -> None:
        sys.setswitchinterval(min(sys.getswitchinterval(), _SWITCH_SECONDS))
        self._worker = Worker("imports", failed)
        self._imported: set[str] = set()
        self._modules = 0
        self._set_aside()

    @property
    def busy(self) -> bool:
        return self._worker.busy

    def after(self, module: str, then: Callable[[], object]) -> None:
        """Call `then` once a module is imported, which is named relative to this package."""

        def imported(_: object) -> None:
            self._imported.add(module)
            then()

        if module in self._imported and not self.busy:
            then()
        else:
            self._worker.submit(partial(import_module, module, __package__), imported)

    def prepare_for_layers(self) -> None:
        """Do now what would hold up napari's first layer for a second."""
        for module in _FOR_LAYERS:
            self._worker.submit(partial(import_module, module))
        self._worker.submit(_read_units, _offer_units)

    def poll(self) -> None:
        self._set_aside()
        self._worker.poll()

    def release(self) -> None:
        """Let everything be collected again, as a large layer that was just removed must be."""
        gc.unfreeze()

    def _set_aside(self) -> None:
        """A full garbage collection walks all of napari's and numba's objects, which takes up to
        half a second. They live for good, so it passes over them once they are loaded.
        """
        if len(sys.modules) != self._modules:
            self._modules = len(sys.modules)
            gc.freeze()


def _read_units() -> Any:
    """What pint would read for napari's first layer. Its own lazy reading is not thread-safe."""
    pint = import_module("pint")
    return pint.UnitRegistry(on_redefinition="raise") if _has_no_units(pint) else None


def _offer_units(registry: Any) -> None:
    if _has_no_units(pint := import_module("pint")):
        pint.set_application_registry(registry)


def _has_no_units(pint: Any) -> bool:
    return isinstance(pint.get_application_registry().get(), pint.LazyRegistry)
