"""Say which images show the same subject, from their names or from a table."""

import csv
import re
from collections import defaultdict
from collections.abc import Collection, Iterable, Mapping
from pathlib import Path

from ...formats.source import Source
from ...formats.table import Table, column, read_cell
from ...labels import FaceAlignError
from ...project import Project
from ..matching import match_images

MARK = "{subject}"
_MOST_STARS = 3  # each multiplies the time that a match can take
_IMAGE_COLUMNS = ("image", "imagename", "file", "filename", "path")
_SUBJECT_COLUMNS = ("subject", "subjectid", "individual", "specimen", "patient")


def by_pattern(images: Iterable[str], pattern: str) -> dict[str, str]:
    """In `pattern`, `*` is any text and `{subject}` the shortest that fits. Neither spans a `/`.

    It is matched against the end of each path, so `{subject}/*` names images by their folder.
    """
    if pattern.count(MARK) != 1 or pattern.count("*") > _MOST_STARS:
        raise FaceAlignError(
            f"The pattern needs {MARK} once, and * at most {_MOST_STARS} times: '{MARK}-*.jpg'."
        )
    parts = re.split(rf"({re.escape(MARK)}|\*)", pattern.replace("\\", "/"))
    wild = {MARK: "([^/]+?)", "*": "[^/]*?"}
    body = "".join(wild.get(part) or re.escape(part) for part in parts)
    # The suffix may be left out of the pattern.
    expression = re.compile(rf"(?:^|/){body}(?:\.\w+)?\Z", re.IGNORECASE)
    found = {image: match[1] for image in images if (match := expression.search(image))}
    if not found:
        raise FaceAlignError(f"No image's name fits {pattern!r}, so nothing was changed.")
    return found


def by_table(images: Collection[str], path: Path) -> tuple[dict[str, str], list[str]]:
    """The subjects in a table's columns image and subject, and its rows that fit no image."""
    try:
        written = _read_table(path)
    except (FaceAlignError, OSError, csv.Error) as error:
        cause = getattr(error, "strerror", None) or error
        raise FaceAlignError(f"Cannot read {path}: {str(cause).rstrip('.')}.") from None
    matches = match_images(written, images)
    if not matches.found:
        raise FaceAlignError(f"No row of {path} names one image here, so nothing was changed.")
    found = {image: written[name] for name, image in matches.found.items()}
    return found, [*matches.unmatched, *matches.ambiguous]


def set_subjects(project: Project, subjects: Mapping[str, str | None]) -> None:
    """Give every frame of these files its subject, in one transaction."""
    keys = defaultdict(list)
    for key in project.images():
        if key.image in subjects:
            keys[subjects[key.image]].append(key)
    with project.transaction():
        for subject, group in keys.items():
            project.set_details(group, subject=subject)


def _read_table(path: Path) -> dict[str, str]:
    def columns(header: list[str]) -> list[int]:
        found = [column(header, *names) for names in (_IMAGE_COLUMNS, _SUBJECT_COLUMNS)]
        return [index for index in found if index is not None]

    table = Table.find(Source(path), lambda header: len(columns(header)) == 2)
    if table is None:
        raise FaceAlignError("it has no header with the columns image and subject")
    written: dict[str, str] = {}
    wanted = columns(table.header)
    for row in table.rows():
        image, subject = (read_cell(row[index]) for index in wanted)
        if image and subject and written.setdefault(image, subject) != subject:
            raise FaceAlignError(f"it gives {image} both {written[image]!r} and {subject!r}")
    return written
