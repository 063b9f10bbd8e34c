"""Write files out of sight, then move them into place, so that none is ever half-written."""

# ruff: noqa: PTH105, PTH116, PTH123 (a Path for each of 100,000 files is slow)

import hashlib
import os
import secrets
import shutil
import stat
from collections.abc import Iterator, MutableMapping
from contextlib import contextmanager
from pathlib import Path

from ..labels import FaceAlignError

_SYNCED = 20  # files; waiting for the disk after each of thousands would take minutes

Ledger = MutableMapping[str, str]  # path under the folder: digest of what was written there


class OverwriteError(FaceAlignError):
    """Writing would replace somebody's file."""

    def __init__(self, path: Path) -> None:
        super().__init__(
            f"{path} is already there, and is not as an earlier export left it. Nothing was "
            "written. Choose another name, or give --overwrite."
        )
        self.path = path


@contextmanager
def staged(folder: Path, overwrite: bool, ledger: Ledger | None = None) -> Iterator[Path]:
    """An empty folder whose content moves into `folder` once the block has ended well.

    `ledger` lists what the last such write left there. Those files, if unchanged since, are
    replaced or removed. Any other file is replaced only if `overwrite` is set.
    """
    try:
        folder.parent.mkdir(parents=True, exist_ok=True)
        if folder.exists() and not folder.is_dir():
            raise FaceAlignError(f"{folder} is a file, where a folder is needed.")
        stage = (folder if folder.exists() else folder.parent) / f".partial-{secrets.token_hex(4)}"
        stage.mkdir()
        try:
            yield stage
            _publish(stage, folder, overwrite, {} if ledger is None else ledger)
        finally:
            shutil.rmtree(stage, ignore_errors=True)
    except OSError as error:
        raise FaceAlignError(f"Cannot write to {folder}: {error.strerror or error}.") from None


def _publish(stage: Path, folder: Path, overwrite: bool, ledger: Ledger) -> None:
    fresh: dict[str, str] = {}
    for place, _, names in os.walk(stage):
        prefix = Path(place).as_posix()[len(stage.as_posix()) + 1 :]
        fresh |= {f"{prefix}/{name}".lstrip("/"): _digest(f"{place}/{name}") for name in names}
    if len(fresh) <= _SYNCED:
        for name in fresh:
            with (stage / name).open("r+b") as file:
                os.fsync(file.fileno())  # or a power cut could leave the new name with no content
    if folder.exists():
        _check_room(folder, fresh, overwrite, ledger)
        for parent in {name.rpartition("/")[0] for name in fresh}:
            (folder / parent).mkdir(parents=True, exist_ok=True)
        for name in fresh:
            os.replace(f"{stage}/{name}", f"{folder}/{name}")
        for name in ledger.keys() - fresh.keys():
            path = folder / name
            inside = path.resolve().is_relative_to(folder.resolve())
            if inside and path.is_file() and _digest(path) == ledger[name]:
                path.unlink()
    else:
        stage.rename(folder)
    ledger.clear()
    ledger.update(fresh)


def _check_room(folder: Path, fresh: dict[str, str], overwrite: bool, ledger: Ledger) -> None:
    for name, digest in fresh.items():
        try:
            status = os.stat(path := f"{folder}/{name}")
        except FileNotFoundError:
            continue
        if stat.S_ISDIR(status.st_mode):
            raise FaceAlignError(f"{folder / name} is a folder, where a file is to be written.")
        if status.st_size and not overwrite and _digest(path) not in (digest, ledger.get(name)):
            raise OverwriteError(folder / name)


def _digest(path: str | Path) -> str:
    with open(path, "rb", buffering=0) as file:
        digest = hashlib.sha256()
        while block := file.read(1 << 16):
            digest.update(block)
    return digest.hexdigest()[:16]
