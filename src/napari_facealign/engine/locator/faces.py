"""The ASM paper's start: a cascade face detector, then the eyes within each face."""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import cache
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import ArrayLike

from ..pixels.frames import View
from ..pixels.pyramid import Grid, Pyramid
from ..runtime import Array
from ..shape import Pose

DETECTOR_WINDOW = 24  # pixels: the smallest face that the cascade sees
SMALLEST_FACE = 1 / 14  # of the image's diagonal
FACE_WIDTH = 5  # in half distances between the eyes
SIZE_FACTOR = 1.2
LEAST_NEIGHBOURS = 2
MOST_FACES = 4

EYE_FRAME = 48  # pixels across a detected face
EYE_PLACES = (0.3 + 0.38j, 0.7 + 0.38j)  # typical, as shares of the detector's box
EYE_DOUBT = 0.06  # likewise
PUPIL_SD, SOCKET_SD = 1.3, 4.0  # pixels

TRIED_VIEWS = 16  # the detector is tried on this many labelled objects, to learn if they are faces
WHOLE_TRIAL = 20, 2.2  # pixels per shape unit, and shape units each way
PART_TRIAL = 7, 9.0  # likewise, where the landmarks may be an eye or a mouth alone
ON_FACE = 3.5  # from the eyes to the landmarks' centre, in half distances between the eyes


class Face(NamedTuple):
    """Eye centres as (x, y). Left means on the image's left."""

    left_eye: tuple[float, float]
    right_eye: tuple[float, float]


def find_faces(image: ArrayLike) -> list[Face]:
    """The upright, roughly frontal faces in an image, largest first."""
    eyes = (pose(np.array([-1, 1])).tolist() for pose in _eye_poses(Pyramid.of(image)))
    return [Face((left.real, left.imag), (right.real, right.imag)) for left, right in eyes]


@dataclass(frozen=True)
class FaceStart:
    """Where the labelled shape lies relative to the eyes, if the objects are faces at all."""

    tried: int = 0
    found: tuple[Pose, ...] = ()  # from shape units to the eyes' units

    def taught(self, views: Sequence[View], *, is_part: bool) -> FaceStart:
        resolution, reach = PART_TRIAL if is_part else WHOLE_TRIAL
        views, found = views[: max(0, TRIED_VIEWS - self.tried)], list(self.found)
        for pyramid, pose, *_ in views:
            corner = pose.shift - reach * pose.size * (1 + 1j)
            side = int(2 * reach * resolution)
            faces = _detect(pyramid, Pose(pose.size / resolution, corner), side, side)
            near = [eyes for eyes in faces if abs(eyes.shift - pose.shift) < ON_FACE * eyes.size]
            found += [eyes.inverse @ pose for eyes in near[:1]]
        return FaceStart(self.tried + len(views), tuple(found))

    def poses(self, pyramid: Pyramid, least_size: float) -> list[Pose]:
        """The shape's pose on each face in the image that makes it at least this large."""
        if 3 * len(self.found) <= self.tried:
            return []
        found = np.array(self.found)
        typical = Pose(*(np.median(found.real, 0) + 1j * np.median(found.imag, 0)))
        least_width = FACE_WIDTH * least_size / typical.size
        return [eyes @ typical for eyes in _eye_poses(pyramid, least_width)[:MOST_FACES]]


def _eye_poses(pyramid: Pyramid, least_width: float = 0) -> list[Pose]:
    step = max(least_width, SMALLEST_FACE * pyramid.diagonal) / DETECTOR_WINDOW
    return _detect(pyramid, Pose(step, 0), int(pyramid.height / step), int(pyramid.width / step))


def _detect(pyramid: Pyramid, region: Pose, height: int, width: int) -> list[Pose]:
    """For each face in a region, the pose that carries -1 and 1 to its eyes."""
    if min(height, width) <= DETECTOR_WINDOW:
        return []
    boxes = _detector().detect_multi_scale(
        img=pyramid.sample(Grid.regular(region, height, width), colour=False)[0],
        scale_factor=SIZE_FACTOR,
        step_ratio=1,
        min_size=(DETECTOR_WINDOW, DETECTOR_WINDOW),
        max_size=(min(height, width),) * 2,
        min_neighbor_number=LEAST_NEIGHBOURS,
    )
    boxes.sort(key=lambda box: -box["width"])
    return [
        _eyes(pyramid, region @ Pose(box["width"], complex(box["c"], box["r"]))) for box in boxes
    ]


def _eyes(pyramid: Pyramid, box: Pose) -> Pose:
    """Each eye is the dark spot nearest to where eyes usually are."""
    from scipy.ndimage import gaussian_filter

    frame = box @ Pose(1 / EYE_FRAME, 0)
    grey = pyramid.sample(Grid.regular(frame, EYE_FRAME, EYE_FRAME), colour=False)[0]
    darkness = np.maximum(gaussian_filter(grey, SOCKET_SD) - gaussian_filter(grey, PUPIL_SD), 0)
    y, x = np.indices(grey.shape) / EYE_FRAME
    places: Array = x + 1j * y
    eyes = []
    for usual in EYE_PLACES:
        weights = ((darkness + 0.1) * np.exp(-(abs(places - usual) ** 2) / (2 * EYE_DOUBT**2))) ** 4
        eyes.append(complex(box(np.average(places, weights=weights))))
    return Pose((eyes[1] - eyes[0]) / 2, (eyes[1] + eyes[0]) / 2)


@cache
def _detector() -> Any:
    # Imported here, since most runs never need it and it is slow to load.
    from skimage.data import lbp_frontal_face_cascade_filename
    from skimage.feature import Cascade

    return Cascade(lbp_frontal_face_cascade_filename())
