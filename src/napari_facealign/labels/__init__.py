"""What a label is: the schema, instances, point states, errors and progress."""

from .errors import FaceAlignError
from .instance import Axes, Instance, Labels, Points, State
from .progress import Progress
from .schema import MAX_LANDMARKS, Schema

__all__ = [
    "MAX_LANDMARKS",
    "Axes",
    "FaceAlignError",
    "Instance",
    "Labels",
    "Points",
    "Progress",
    "Schema",
    "State",
]
