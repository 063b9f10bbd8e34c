"""Where a folder's project lives."""

import errno
import hashlib
import os
from pathlib import Path

from .errors import ProjectError, explained

PROJECT_NAME = "landmarks.facealign"
MODEL_NAME = "model.npz"
_POINTER_NAME = "images-folder.txt"


def locate(path: str | os.PathLike[str], *, absent_ok: bool = False) -> tuple[Path, Path]:
    """The image folder and its project file, given either. A folder's file may not exist yet."""
    with explained("open", path):
        path = Path(os.path.realpath(os.path.expanduser(path)))  # noqa: PTH111 (a Path may raise)
        if path.is_dir():
            beside = path / PROJECT_NAME
            if not beside.exists() and (spare := _spare_file(path)).parent.exists():
                return path, spare
            return path, beside
        if path.suffix.lower() == ".facealign" and (absent_ok or path.is_file()):
            pointer = path.with_name(_POINTER_NAME)
            folder = Path(os.fsdecode(pointer.read_bytes())) if pointer.exists() else None
            return folder if folder and _spare_file(folder) == path else path.parent, path
        cause = "it is not a folder or a project" if path.exists() else "there is no such folder"
    raise ProjectError(f"Cannot open {path}: {cause}.")


def has_project(path: str | os.PathLike[str]) -> bool:
    return locate(path)[1].exists()


def side_folder(file: Path) -> Path:
    """The hidden folder for a project's model and backups."""
    return file.with_name(f".{file.name}")


def start_file(folder: Path, file: Path) -> Path:
    """Make an empty project file: beside the images, or elsewhere if they are read-only."""
    with explained("create", file):
        try:
            file.touch()
        except OSError as error:
            if error.errno not in (errno.EACCES, errno.EPERM, errno.EROFS):
                raise
            file = _spare_file(folder)
            file.parent.mkdir(parents=True, exist_ok=True)
            file.with_name(_POINTER_NAME).write_bytes(os.fsencode(folder))
            file.touch()
        (side_folder(file) / MODEL_NAME).unlink(missing_ok=True)  # that of a deleted project
    return file


def _spare_file(folder: Path) -> Path:
    """Where the project of a read-only folder goes: in the user's own data folder."""
    from platformdirs import user_data_path

    name = f"{folder.name[:40]}-{hashlib.sha256(os.fsencode(folder)).hexdigest()[:12]}"
    return user_data_path("napari-facealign", appauthor=False).resolve() / name / PROJECT_NAME
