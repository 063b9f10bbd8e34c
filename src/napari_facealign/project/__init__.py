"""The store: one SQLite file of labels beside a folder of images."""

from .backups import Backup, first_step, list_backups, restore
from .errors import ConflictError, DamagedProjectError, ProjectError
from .imports import ImportReport
from .location import PROJECT_NAME, has_project
from .overview import Effort, Stage, Summary
from .project import Project
from .record import ImageDetails, ImageKey, Record
from .scan import ScanReport

__all__ = [
    "PROJECT_NAME",
    "Backup",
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
    "first_step",
    "has_project",
    "list_backups",
    "restore",
]
