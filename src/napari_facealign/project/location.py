"""Where a folder's project lives."""

import hashlib
import os
from pathlib import Path

from .errors import ProjectError

PROJECT_NAME = "landmarks.facealign"


def locate(path: str | os.PathLike[str]) -> tuple[Path, Path]:
    """The image folder and its project file, given either. The file may not exist yet."""
    path = Path(path).expanduser().resolve()
    if path.is_dir():
        beside = path / PROJECT_NAME
        if not beside.exists() and (spare := spare_file(path)).exists():
            return path, spare
        return path, beside
    if path.suffix.lower() == ".facealign" and path.is_file():
        return path.parent, path
    cause = "it is neither a folder nor a project" if path.exists() else "there is no such folder"
    raise ProjectError(f"Cannot open {path}: {cause}.")


def has_project(path: str | os.PathLike[str]) -> bool:
    return locate(path)[1].exists()


def spare_file(folder: Path) -> Path:
    """Where the project of a read-only folder goes: in the user's own data folder."""
    from platformdirs import user_data_path

    name = f"{folder.name[:40]}-{hashlib.sha256(os.fsencode(folder)).hexdigest()[:12]}"
    return user_data_path("napari-facealign", appauthor=False) / name / PROJECT_NAME


def side_folder(file: Path) -> Path:
    """The hidden folder for a project's model and backups."""
    return file.with_name(f".{file.name}")
