"""Recognise a file by its content, whatever it is called."""

import hashlib
import os

from .info import ImageError

_SAMPLE = 8192


def fingerprint(path: str | os.PathLike[str]) -> str:
    """A hash of the file's length, start, middle and end, so a video costs what a photo does.

    Projects store these, so the recipe must never change.
    """
    try:
        with open(path, "rb", buffering=0) as file:  # noqa: PTH123 (a Path doubles the cost)
            size = os.fstat(file.fileno()).st_size
            digest = hashlib.sha256(size.to_bytes(8, "little"))
            for start in (0, (size - _SAMPLE) // 2, size - _SAMPLE):
                file.seek(max(start, 0))
                digest.update(file.read(_SAMPLE))
    except OSError as error:
        raise ImageError(f"Cannot read {path}: {error.strerror}.") from error
    return digest.hexdigest()[:32]
