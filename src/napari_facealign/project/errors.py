"""What can go wrong with a project."""

from ..labels import FaceAlignError


class ProjectError(FaceAlignError):
    """The project cannot be read or written. A failed write has changed nothing."""


class DamagedProjectError(ProjectError):
    """The project file is damaged. It is left as it is."""


class ConflictError(ProjectError):
    """Another window or program changed the same labels first."""
