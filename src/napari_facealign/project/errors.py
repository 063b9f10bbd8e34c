"""What can go wrong with a project."""

from collections.abc import Iterator
from contextlib import contextmanager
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


@contextmanager
def explained(action: str, path: object) -> Iterator[None]:
    """Turn the system's refusals into a ProjectError."""
    try:
        yield
    except OSError as error:
        raise ProjectError(f"Cannot {action} {path}: {error.strerror}.") from error
