"""What a label is: the schema, instances, point states and errors."""

from .errors import FaceAlignError
from .instance import Axes, Instance, Labels, Points, State
from .schema import MAX_LANDMARKS, Schema

__all__ = [
    "MAX_LANDMARKS",
    "Axes",
    "FaceAlignError",
    "Instance",
    "Labels",
    "Points",
    "Schema",
    "State",
]
