"""The size of an image's pixels: measured by two clicks, or stated by a TIFF."""

from collections import defaultdict
from collections.abc import Sequence
from contextlib import suppress
from typing import TYPE_CHECKING

import numpy as np

from ..images import ImageError, image_info
from ..images.find import TIFF_SUFFIXES
from ..labels import FaceAlignError, Points
from ..project import ImageDetails, ImageKey, Project

if TYPE_CHECKING:
    from .session import Session


def with_own_scale(project: Project, key: ImageKey, details: ImageDetails) -> ImageDetails:
    """`details` with the file's own resolution, unless a scale has been set."""
    if details.scale is None and key.image.lower().endswith(TIFF_SUFFIXES):
        with suppress(ImageError):
            if (scale := image_info(project.folder / key.image, key.frame).scale) is not None:
                return details._replace(scale=scale, unit="mm")
    return details


def set_scale(
    session: "Session", keys: Sequence[ImageKey], ends: Points, length: float, unit: str
) -> float:
    """Say that the two `ends` are `length` apart in these images, and return a pixel's size."""
    pixels = float(np.linalg.norm(ends[1] - ends[0]))
    if not pixels:
        raise FaceAlignError("Click two different places to set the scale.")
    project = session.project
    before: dict[tuple[float | None, str | None], list[ImageKey]] = defaultdict(list)

    def do() -> None:
        before.clear()
        for key in keys:
            before[project.details(key)[:2]].append(key)
        project.set_details(keys, scale=length / pixels, unit=unit)

    def undo() -> None:
        for (scale, old_unit), group in before.items():
            project.set_details(group, scale=scale, unit=old_unit)

    session.perform(do, undo)
    return length / pixels
