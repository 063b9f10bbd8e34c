"""The images in the order that they are worked through."""

from collections import Counter
from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from ..project import ImageKey, Stage, Summary

_CLOSED = (Stage.DONE, Stage.SKIPPED)
_NOTHING = Summary()


class View(NamedTuple):
    """Which images to go through, and in what order."""

    text: str = ""  # part of the name
    stages: tuple[Stage, ...] = tuple(Stage)
    first: Sequence[ImageKey] = ()  # these lead, and the rest follow by name


class Worklist:
    """Building one reads every image's summary. Nothing after that depends on their number."""

    def __init__(self, keys: list[ImageKey], summaries: dict[ImageKey, Summary], view: View):
        self.keys = keys
        self.summaries = summaries
        self.unreadable: set[ImageKey] = set()
        self._present = set(keys)
        self.counts = Counter(s.stage for key, s in summaries.items() if key in self._present)
        self.with_frames = {key.image for key in keys if key.frame}
        if first := [key for key in view.first if key in self._present]:
            keys = list(dict.fromkeys([*first, *keys]))
        if text := view.text.casefold():
            keys = [key for key in keys if text in key.image.casefold()]
        if len(view.stages) < len(Stage):
            keys = [key for key in keys if self.summary(key).stage in view.stages]
        self.shown = keys
        self._rows = {key: row for row, key in enumerate(keys)}
        self._open = np.ones(len(keys), bool)
        for key, summary in summaries.items():
            self.set_open(key, summary.stage not in _CLOSED)
        self._readable = np.ones(len(self.shown), bool)

    def __contains__(self, key: object) -> bool:
        return key in self._present

    @property
    def accepted(self) -> int:
        return self.counts[Stage.DONE] + self.counts[Stage.REVIEW]

    def summary(self, key: ImageKey) -> Summary:
        return self.summaries.get(key, _NOTHING)

    def row(self, key: ImageKey | None) -> int | None:
        return None if key is None else self._rows.get(key)

    def title(self, key: ImageKey) -> str:
        return f"{key.image}, frame {key.frame}" if key.image in self.with_frames else key.image

    def update(self, key: ImageKey, summary: Summary) -> None:
        if key in self.summaries:
            self.counts[self.summaries[key].stage] -= 1
        self.summaries[key] = summary
        self.counts[summary.stage] += 1
        self.set_open(key, summary.stage not in _CLOSED)

    def set_open(self, key: ImageKey, is_open: bool) -> None:
        if (row := self.row(key)) is not None:
            self._open[row] = is_open

    def mark_unreadable(self, key: ImageKey) -> None:
        self.unreadable.add(key)
        if (row := self.row(key)) is not None:
            self._readable[row] = False

    def neighbour(self, key: ImageKey | None, step: int) -> ImageKey | None:
        """The next readable image forwards (1) or backwards (-1)."""
        row = self.row(key)
        row = 0 if row is None else row + step
        while 0 <= row < len(self.shown):
            if self._readable[row]:
                return self.shown[row]
            row += step
        return None

    def next_open(self, key: ImageKey | None) -> ImageKey | None:
        """The next other image that needs work, going round to the start if need be."""
        row = self.row(key)
        row = -1 if row is None else row
        waiting = self._open & self._readable
        for start, stop in ((row + 1, len(waiting)), (0, max(row, 0))):
            if waiting[start:stop].any():
                return self.shown[start + int(waiting[start:stop].argmax())]
        return None
