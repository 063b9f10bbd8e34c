"""The store: one SQLite file of labels beside a folder of images."""

from .errors import ConflictError, DamagedProjectError, ProjectError
from .files import ScanReport
from .imports import ImportReport
from .location import PROJECT_NAME, has_project
from .overview import Effort, Stage, Summary
from .project import Project
from .record import ImageDetails, ImageKey, Record

__all__ = [
    "PROJECT_NAME",
    "ConflictError",
    "DamagedProjectError",
    "Effort",
    "ImageDetails",
    "ImageKey",
    "ImportReport",
    "Project",
    "ProjectError",
    "Record",
    "ScanReport",
    "Stage",
    "Summary",
    "has_project",
]
