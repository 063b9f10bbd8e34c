"""An instance as the project keeps it: its points, and how they were made."""

import os
import re
import time
from dataclasses import dataclass, field, replace
from typing import TYPE_CHECKING, NamedTuple

import numpy as np
from numpy.typing import NDArray

from ..labels import Instance, Points, State

if TYPE_CHECKING:
    from .rows import Row

Mask = NDArray[np.bool_]

_NOT_UNICODE = re.compile("[\ud800-\udfff]")
_LEADS_OUTSIDE = re.compile(r"^[/\\]|^$|\0|(^|[/\\])\.\.?([/\\]|$)")


class ImageKey(NamedTuple):
    """One thing to label: a photo, or a frame of a stack or video."""

    image: str  # a relative path with forward slashes
    frame: int = 0

    @property
    def title(self) -> str:
        return f"{self.image} frame {self.frame}" if self.frame else self.image

    def is_inside_folder(self) -> bool:
        # A:left.png is a name on other systems, and its labels must still open on Windows.
        on_a_drive = os.path.splitdrive(self.image)[0] and re.search(r"[/\\]", self.image)
        return self.frame >= 0 and not (on_a_drive or _LEADS_OUTSIDE.search(self.image))

    def name_fault(self) -> str | None:
        """Why a project cannot hold this name, if it cannot."""
        if _NOT_UNICODE.search(self.image):
            return f"the name {self.image!r} is not valid Unicode. Rename the file"
        if not self.is_inside_folder():
            return f"{self.image!r}, frame {self.frame}, is not an image inside the folder"
        return None


def as_key(key: ImageKey | str) -> ImageKey:
    return ImageKey(key) if isinstance(key, str) else ImageKey(key[0], int(key[1]))


class ImageDetails(NamedTuple):
    """What is known of an image apart from its instances."""

    scale: float | None = None  # length per pixel
    unit: str | None = None  # of that length
    subject: str | None = None
    skipped: bool = False
    replaced: bool = False  # the file has changed since it was labelled


@dataclass(eq=False, slots=True, kw_only=True)
class Record(Instance):
    """An instance with its history. Derive one from another with `dataclasses.replace`.

    `scale` and `subject` are copies of the image's; `Project.set_details` changes them.
    """

    id: int | None = None  # None until saved; never reused
    score: float | None = None  # the model's one number for the whole instance
    first_proposal: Points | None = None  # (K, 2)
    model_version: str | None = None  # of the first proposal
    accepted_at: float | None = None  # Unix time; only accepted instances are trained on
    annotator: str | None = None
    drags: int | None = None
    seconds: float | None = None  # spent on it
    origin: str | None = None  # the file that it was imported from
    unseen: Mask | None = None  # (K,): missing only because nobody has been asked for them yet
    # The landmark ids and the row that this was read from, so that it can be saved again
    # after the landmarks have changed.
    source: "tuple[tuple[int, ...], Row] | None" = field(default=None, repr=False)

    @classmethod
    def proposal(
        cls,
        key: ImageKey,
        points: Points,
        *,
        confidence: NDArray[np.floating] | None = None,
        score: float | None = None,
        model_version: str | None = None,
    ) -> Record:
        """A model's points for an image."""
        points = np.array(points, dtype=np.float64)
        states = np.where(np.isnan(points[:, 0]), State.MISSING, State.PROPOSED).astype(np.uint8)
        return cls(
            key.image,
            points,
            states,
            key.frame,
            confidence=confidence,
            score=score,
            first_proposal=points.copy(),
            model_version=model_version,
        )

    @property
    def key(self) -> ImageKey:
        return ImageKey(self.image, self.frame)

    @property
    def pending(self) -> Mask:
        """(K,): the points that wait for a person, being proposed or never asked for."""
        pending: Mask = self.states == State.PROPOSED
        if self.unseen is not None:
            pending |= self.unseen & (self.states == State.MISSING)
        return pending

    @property
    def confirmed_points(self) -> Points:
        """(K, 2): the points with NaN for those still proposed. These are what is trained on."""
        return np.where((self.states == State.PROPOSED)[:, None], np.nan, self.points)

    def accepted(self, annotator: str | None = None) -> Record:
        """A copy in which a person has confirmed every point, now."""
        states = np.where(self.states == State.PROPOSED, State.ACCEPTED, self.states)
        return replace(
            self,
            states=states.astype(np.uint8),
            unseen=None,
            accepted_at=time.time(),
            annotator=annotator or self.annotator,
        )
