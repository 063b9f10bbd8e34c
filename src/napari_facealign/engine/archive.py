"""A zip of named arrays with a JSON header, written atomically and read with suspicion."""

import json
import os
import time
import uuid
import zipfile
import zlib
from collections.abc import Callable, Iterator
from contextlib import contextmanager, suppress
from dataclasses import dataclass, field
from pathlib import Path
from tokenize import TokenError
from typing import Any

import numpy as np
from numpy.typing import ArrayLike, DTypeLike

from ..labels import FaceAlignError
from .runtime import Array

HEADER = "model.json"
LARGEST = 2**30  # bytes once unpacked; a model of 2,000 landmarks has about 120 million
_PAUSES = (0.01, 0.05, 0.2, 0.5, 1.0)  # seconds
# What zipfile, numpy, json and the readers of the header raise on bytes that make no sense.
_DAMAGE = (
    zipfile.BadZipFile,
    zlib.error,
    TokenError,
    ArithmeticError,
    EOFError,
    LookupError,
    MemoryError,
    RuntimeError,
    SyntaxError,
    TypeError,
    ValueError,
)


@dataclass
class Archive:
    header: dict[str, Any]
    arrays: dict[str, Array] = field(default_factory=dict)

    def put(self, folder: str, **arrays: ArrayLike) -> None:
        self.arrays |= {f"{folder}/{name}": np.asarray(array) for name, array in arrays.items()}

    def get(
        self,
        name: str,
        dtype: DTypeLike,
        *shape: int | None,
        within: tuple[float, float] | None = None,
        missing: bool = False,
    ) -> Array:
        """The array, if it has this type and shape (None is any length) and sane values."""
        array = self.arrays[name]
        lengths = zip(array.shape, shape, strict=False)
        if (
            array.dtype != dtype
            or array.ndim != len(shape)
            or any(b not in (None, a) for a, b in lengths)
        ):
            raise ValueError(f"{name} has the wrong type or shape")
        if (
            array.dtype.kind in "fc"
            and not (np.isfinite(array) | (missing & np.isnan(array))).all()
        ):
            raise ValueError(f"{name} is not finite")
        if within and not ((within[0] <= array) & (array <= within[1])).all():
            raise ValueError(f"{name} is out of range")
        return np.require(array, requirements="C")

    def write(self, path: Path) -> None:
        draft = path.parent / f".{uuid.uuid4().hex}.part"
        try:
            with draft.open("xb") as file:
                with zipfile.ZipFile(file, "w", zipfile.ZIP_DEFLATED, compresslevel=1) as bundle:
                    bundle.writestr(HEADER, json.dumps(self.header))
                    for name, array in self.arrays.items():
                        with bundle.open(f"{name}.npy", "w") as member:
                            np.save(member, array, allow_pickle=False)
                file.flush()
                os.fsync(file.fileno())
            _patiently(lambda: draft.replace(path))
        except OSError as error:
            raise FaceAlignError(f"Cannot save the model as {path}: {error.strerror}.") from error
        finally:
            with suppress(OSError):
                draft.unlink()

    @classmethod
    @contextmanager
    def reading(cls, path: Path) -> Iterator[Archive]:
        """Whatever goes wrong in the block becomes an error that names the file."""
        try:
            with _patiently(lambda: zipfile.ZipFile(path)) as bundle:
                if sum(member.file_size for member in bundle.infolist()) > LARGEST:
                    raise FaceAlignError(f"it unpacks to more than {LARGEST // 2**20} MB")
                archive = cls(json.loads(bundle.read(HEADER)))
                for name in set(bundle.namelist()) - {HEADER}:
                    with bundle.open(name) as member:
                        array = np.lib.format.read_array(member, allow_pickle=False)
                    archive.arrays[name.removesuffix(".npy")] = array
            yield archive
        except OSError as error:
            raise FaceAlignError(f"Cannot read the model {path}: {error.strerror}.") from error
        except FaceAlignError as error:
            raise FaceAlignError(f"Cannot read the model {path}: {error}.") from error
        except _DAMAGE as error:
            raise FaceAlignError(f"{path} is not a model, or is damaged: {error}.") from error


def _patiently[Result](action: Callable[[], Result]) -> Result:
    """Windows will not replace a file that is being read, or open one that is being replaced."""
    for pause in _PAUSES:
        with suppress(PermissionError):
            return action()
        time.sleep(pause)
    return action()
