"""Label files of other tools, and our own CSV: one module a format, behind `read` and `write`."""

from .reading import parse, read
from .registry import FORMATS, Format
from .writing import write

__all__ = ["FORMATS", "Format", "parse", "read", "write"]
