"""Which instance and landmark of the current image the gestures act on."""

import time

import numpy as np

from ..labels import Points, State
from ..project import Record
from . import proposing
from .session import Session


class Selection:
    """The `selected` landmark of the `active` instance, kept valid as the page changes."""

    def __init__(self, session: Session) -> None:
        self.session = session
        self.active = 0
        self.selected: int | None = None
        self.defining = False  # a click on the bare image adds a landmark
        self._opened_at = time.monotonic()
        self._key = session.key
        session.opened.connect(self._opened, priority=1)
        session.edited.connect(self._take_in_page, priority=1)

    @property
    def record(self) -> Record | None:
        page = self.session.page
        return page.records[self.active] if page and self.active < len(page.records) else None

    @property
    def next_to_place(self) -> int | None:
        """The landmark that a click on the bare image would put there."""
        record = self.record
        if record is None:
            page, session = self.session.page, self.session
            return 0 if page and len(session.schema) and session.model is None else None
        if self.selected is not None and record.states[self.selected] == State.MISSING:
            return self.selected
        waiting = np.flatnonzero(record.pending & (record.states == State.MISSING))
        return int(waiting[0]) if len(waiting) else None

    @property
    def reference(self) -> Points | None:
        """A typical shape, in any pose."""
        model = self.session.model
        return self.session.last_shape if model is None else model.mean_shape

    def positions(self, record: Record) -> Points:
        """The points, with those marked missing where they would be, so they can be picked."""
        marked = (record.states == State.MISSING) & ~record.pending
        present = np.isfinite(record.points[:, 0]).sum()
        if not marked.any() or present < 2 or (reference := self.reference) is None:
            return record.points
        guessed = proposing.completed(record.points, reference)
        return np.where(marked[:, None], guessed, record.points)

    def pick(self, xy: Points, radius: float) -> tuple[int, int] | None:
        """The instance and landmark nearest to `xy`, if any is within `radius`."""
        if self.record is None or self.session.page is None:
            return None
        shapes = np.array([self.positions(record) for record in self.session.page.records])
        distance = np.nan_to_num(np.linalg.norm(shapes - xy, axis=2), nan=np.inf)
        if distance.min(initial=np.inf) > radius:
            return None
        if self.selected is not None:  # it wins among points that lie on top of each other
            distance[self.active, self.selected] -= radius / 4
        instance, landmark = np.unravel_index(distance.argmin(), distance.shape)
        return int(instance), int(landmark)

    def select(self, landmark: int | None, instance: int | None = None) -> None:
        self.active, self.selected = self.active if instance is None else instance, landmark
        self.session.edited.emit()

    def select_next(self, step: int) -> None:
        if count := len(self.session.schema):
            start = min(0, -step) if self.selected is None else self.selected
            self.select((start + step) % count)

    def select_next_instance(self) -> None:
        if (page := self.session.page) and page.records:
            self.select(self.selected, (self.active + 1) % len(page.records))

    def select_least_certain(self) -> None:
        """The proposed point that the model doubts most, and when repeated, the next."""
        if (record := self.record) is None or not record.pending.any():
            return
        order = np.flatnonzero(record.pending)
        if record.confidence is not None:
            order = order[np.argsort(record.confidence[order], kind="stable")]
        after = np.flatnonzero(order == self.selected)
        self.select(int(order[(after[0] + 1) % len(order) if len(after) else 0]))

    def _opened(self) -> None:
        page = self.session.page
        if page is not None and page.key != self._key:
            self._key, self._opened_at = page.key, time.monotonic()
            self.active, self.selected = 0, None
            if page.records and page.records[0].accepted_at and page.records[0].pending.any():
                self.selected = int(page.records[0].pending.argmax())
        self._take_in_page()

    def _take_in_page(self) -> None:
        if (page := self.session.page) is not None:
            self.active = max(0, min(self.active, len(page.records) - 1))
            from_clicks = all(r.first_proposal is None and not r.accepted_at for r in page.records)
            self.defining = from_clicks and not self.session.worklist.accepted
        if self.selected is not None and self.selected >= len(self.session.schema):
            self.selected = None
