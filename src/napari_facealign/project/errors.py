"""What can go wrong with a project."""

from pathlib import Path
from typing import Self

from ..labels import FaceAlignError


class ProjectError(FaceAlignError):
    """The project cannot be read or written. A failed write has changed nothing."""


class DamagedProjectError(ProjectError):
    """The project file is damaged. It is left as it is."""

    @classmethod
    def at(cls, path: Path, cause: str) -> Self:
        return cls(
            f"{path} is damaged ({cause}) and has been left as it is. "
            f'To bring back its latest backup, run: facealign restore "{path}"'
        )


class MalformedError(Exception):
    """Stored values that cannot be ours. The transaction turns it into DamagedProjectError."""


class ConflictError(ProjectError):
    """Another window or program changed the same labels first."""
