"""Tell whether any source that a kernel could have been compiled from has changed."""

import hashlib
import re
from functools import cache
from pathlib import Path

import numpy as np

_RELATIVE_IMPORT = re.compile(r"^from (\.+)([\w.]*) import (\([^)]*|.*)", re.MULTILINE)


@cache
def source_digest(file: str) -> str:
    """A hash of a module and of all that it imports from this package, at any remove."""
    files = [Path(file)]
    for known in files:
        files += [other for other in _imported_by(known) if other not in files]
    sources = [np.__version__, *map(_text, files)]
    return hashlib.sha256("".join(sources).encode()).hexdigest()[:8]


@cache
def _imported_by(file: Path) -> list[Path]:
    found: list[Path] = []
    for dots, module, names in _RELATIVE_IMPORT.findall(_text(file)):
        home = file.parents[len(dots) - 1].joinpath(*module.split("."))
        # A name that is imported from a package may itself be a module.
        for place in [home, *(home / name for name in re.findall(r"\w+", names) if home.is_dir())]:
            found += filter(Path.is_file, [place / "__init__.py", place.with_suffix(".py")])
    return list(dict.fromkeys(found))


@cache
def _text(file: Path) -> str:
    return file.read_text(encoding="utf-8")
