"""Turn an array in memory into a file that a project can label."""

import re
from collections.abc import Iterator
from itertools import count
from math import prod
from pathlib import Path
from typing import Any

import numpy as np
import tifffile

from ..images import Pixels
from ..labels import FaceAlignError, Progress


def save_frames(folder: Path, name: str, data: Any, rgb: bool, progress: Progress) -> Path:
    """Write any array, lazy ones too, as a new TIFF whose frames are its leading axes."""
    stem = re.sub(r"[^\w -]", "_", name)
    names = (f"{stem}.tif" if n == 1 else f"{stem} {n}.tif" for n in count(1))
    path = next(folder / name for name in names if not (folder / name).exists())
    leading, frame = data.shape[: -2 - rgb], data.shape[-2 - rgb :]
    dtype = np.uint8 if data.dtype == bool else data.dtype

    def frames() -> Iterator[Pixels]:
        for done, index in enumerate(np.ndindex(*leading), 1):
            yield np.asarray(data[index], dtype)
            progress(done, prod(leading))

    try:
        tifffile.imwrite(
            path,
            frames(),
            shape=(prod(leading), *frame),
            dtype=dtype,
            photometric="rgb" if rgb else "minisblack",
            bigtiff=True,
            metadata={"axes": "TYXS" if rgb else "TYX"},
        )
    except OSError as error:
        path.unlink(missing_ok=True)
        raise FaceAlignError(f"Cannot write {path}: {error.strerror}.") from error
    return path
