"""The gestures on the current image."""

import time
from collections.abc import Callable
from functools import partial

import numpy as np

from ..labels import FaceAlignError, Points, State
from ..project import Record
from . import edits, geometry, proposing
from .pages import Content
from .proposing import Proposal
from .refitting import Refitter
from .session import Session


class Editor:
    """Acts on the `selected` landmark of the `active` instance. Each gesture is one undo step.

    A gesture that needs a page does nothing while there is none.
    """

    def __init__(self, session: Session) -> None:
        self.session = session
        self.active = 0
        self.selected: int | None = None
        self.refitter = Refitter(session)
        self.defining = False  # a click on the bare image adds a landmark
        self._before: Content | None = None  # where the drag under way began
        self._opened_at = time.monotonic()
        self._key = session.key
        session.leaving.connect(self.finish)
        session.opened.connect(self._opened, priority=1)
        session.edited.connect(self._take_in_page, priority=1)

    @property
    def record(self) -> Record | None:
        page = self.session.page
        return page.records[self.active] if page and self.active < len(page.records) else None

    @property
    def dragging(self) -> bool:
        return self._before is not None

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

    def poll(self) -> None:
        self.session.poll()
        self.refitter.poll()

    def wait_until_idle(self, timeout: float = 300, *, training: bool = True) -> None:
        """Poll until all background work is done, for scripts and tests."""
        deadline, session = time.monotonic() + timeout, self.session
        self.poll()
        while session.busy or self.refitter.busy or (training and session.trainer.busy):
            if time.monotonic() > deadline:
                raise TimeoutError(f"Still working after {timeout} s.")
            time.sleep(0.002)
            self.poll()

    def close(self) -> None:
        self.refitter.close()
        self.session.close()

    # Choosing a point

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
        self.end_drag()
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

    # Dragging

    def begin_drag(self) -> None:
        self.finish()
        if self.session.page is not None and self.record is not None:
            self._before = self.session.page.content
            self.session.page.settled = True

    def drag_point(self, xy: Points) -> None:
        if self.dragging and self.record is not None and self.selected is not None:
            self.session.preview(self._with(edits.placed(self.record, self.selected, xy)))
            self.refitter.follow(self.active, saved=False)

    def drag_shape(self, move: Callable[[Points], Points]) -> None:
        """`move` is given the points as they were when the drag began."""
        if self._before is not None and self.session.page is not None:
            start = self._before.records[self.active]
            self.session.page.guides.pop(self.active, None)
            self.session.preview(self._with(edits.reshaped(start, move(start.points))))

    def end_drag(self) -> None:
        before, self._before = self._before, None
        page, record = self.session.page, self.record
        if before is not None and page and record and page.content is not before:
            self.session.commit(self._with(edits.counted(record)), before)
            if page.guides.get(self.active) is not None or self.refitter.busy:
                self.refitter.follow(self.active, saved=True)

    def cancel_drag(self) -> None:
        before, self._before = self._before, None
        if before is not None and (page := self.session.page) is not None:
            self.refitter.cancel()
            self.session.preview(before)
            page.guides.pop(self.active, None)
            page.settled, page.proposed_from = not before.provisional, None

    def finish(self) -> None:
        """End any drag where it is, and let nothing more move."""
        self.end_drag()
        self.refitter.cancel()

    # One point

    def place(self, xy: Points) -> None:
        """Put the next landmark at `xy`."""
        if (landmark := self.next_to_place) is not None and (page := self.session.page):
            record = self.record or edits.blank(page.key, len(self.session.schema))
            self.selected = landmark
            self.apply(edits.counted(edits.placed(record, landmark, xy)))

    def nudge(self, dx: float, dy: float) -> None:
        """Move the selected point. With no offset, this pins it where it is."""
        if (found := self._selection()) is None:
            return
        record, landmark = found
        was_placed = record.states[landmark] in (State.PLACED, State.OCCLUDED)
        if record.states[landmark] != State.MISSING and (dx or dy or not was_placed):
            moved = edits.placed(record, landmark, record.points[landmark] + (dx, dy))
            self.apply(edits.counted(moved) if (dx or dy) and not was_placed else moved)

    def mark_missing(self) -> None:
        """Mark the selected point missing or, while clicking in order, pass over the next."""
        page, landmark = self.session.page, self.next_to_place
        if landmark is None or (self.record and self.record.first_proposal is not None):
            landmark = landmark if self.selected is None else self.selected
        if page is None or landmark is None:
            raise FaceAlignError("Click a point first, or point at it.")
        record = self.record or edits.blank(page.key, len(self.session.schema))
        self.selected = None
        self.apply(edits.with_points(record, landmark, np.nan, State.MISSING))

    def toggle_occluded(self) -> None:
        if found := self._selection():
            hidden = found[0].states[found[1]] == State.OCCLUDED
            self._set_state(*found, State.PLACED if hidden else State.OCCLUDED)

    def unpin(self) -> None:
        """Hand the selected point back to the model."""
        if found := self._selection():
            self._set_state(*found, State.PROPOSED)

    # The whole instance

    def flip(self) -> None:
        if self.record is not None and self.record.states.any():
            self.apply(edits.flipped(self.record, self.session.schema), refit=False)

    def respace(self, first: int, last: int) -> None:
        """Space the outline points between two landmarks evenly along their curve."""
        if (record := self.record) is not None:
            outline = geometry.outline_between(self.session.schema, first, last)
            self.apply(edits.placed(record, outline, geometry.respace(record.points[outline])))

    def propose_again(self) -> None:
        """Let the newest model propose the points that are not pinned."""
        page, model, record = self.session.page, self.session.model, self.record
        if model is None:
            raise FaceAlignError("There is no model yet. It learns from the images you accept.")
        if page is not None and page.picture is not None:
            pixels = page.picture.pixels
            if record is None or not record.states.any():
                self.adopt(lambda: proposing.propose(model, page.key, pixels)[0])
            elif len(page.records) == 1 and edits.is_untouched(record):
                self.adopt(lambda: proposing.propose(model, page.key, pixels, [record.points])[0])
            else:
                self.adopt(partial(proposing.propose_pending, model, record, pixels))

    def start_over(self, record: Record) -> None:
        """Replace the active instance with a rough one, for the model to refine if it can."""
        self.apply(record, refit=False)
        if self.session.model is not None:
            self.propose_again()

    def add_instance(self, xy: Points) -> None:
        """Propose one more object, the one at `xy`."""
        page, model, shape = self.session.page, self.session.model, self.session.last_shape
        if page is None or page.picture is None:
            return
        key, pixels = page.key, page.picture.pixels
        if shape is None and self.record is not None and self.record.states.any():
            shape = self.record.points

        def propose() -> Proposal:
            if model is not None:
                return proposing.from_fit(model, key, model.align(pixels, near=tuple(xy)))
            if shape is None:
                raise FaceAlignError("Label one object first.")
            return proposing.sketched(key, shape - np.nanmean(shape, 0) + xy, proposing.ADRIFT)

        self.adopt(propose, 0 if page.content.provisional else len(page.records))

    def adopt(self, propose: Callable[[], Proposal], instance: int | None = None) -> None:
        """Work out a proposal in the background, and make it the active (or given) instance."""
        self.finish()

        def arrived(proposal: Proposal) -> None:
            self.active = self.active if instance is None else instance
            self.apply(proposal.record, refit=False)
            if self.session.page is not None:
                self.session.page.guides[self.active] = proposal.guide

        self.refitter.run(propose, arrived)

    def remove_instance(self) -> None:
        self.finish()
        if (page := self.session.page) and page.records:
            page.guides = {}
            self.session.commit(Content(tuple(r for r in page.records if r is not self.record)))

    def apply(self, record: Record, *, refit: bool = True) -> None:
        """Make `record` the active instance, as one edit."""
        self.finish()
        if (page := self.session.page) is not None:
            self.session.commit(self._with(record))
            if refit:
                self.refitter.follow(self.active, saved=True)
            else:
                page.guides.pop(self.active, None)

    # The whole image

    def accept(self) -> None:
        """Confirm every instance as it is shown, and move on."""
        self.finish()
        if (page := self.session.page) is None:
            return
        records = [record for record in page.records if record.states.any() or record.curves]
        if page.content.provisional and records:
            raise FaceAlignError("This is only the last shape, copied. Drag it into place first.")
        if not records:
            raise FaceAlignError("There are no points to accept. Skip an image with no object.")
        replaced = page.details is not None and page.details.replaced
        unfinished = any(r.accepted_at is None or r.pending.any() for r in records)
        if unfinished or replaced or page.content.skipped:
            seconds = (time.monotonic() - self._opened_at) / len(records)
            annotator = self.session.settings["annotator"] or None
            if replaced and page.details is not None:  # the points now describe another picture
                records = [record.accepted(annotator) for record in records]
                page.details = page.details._replace(replaced=False)
            done = tuple(edits.accepted(record, annotator, seconds) for record in records)
            page.guides = {}
            self.session.commit(Content(done))
        if records[0].states.any():
            self.session.last_shape = records[0].points
        self.session.move_on()

    def toggle_skipped(self) -> None:
        """Set aside an image that has no object, or take it back. A person's points are kept."""
        self.finish()
        if (page := self.session.page) is None:
            return
        kept = tuple(record for record in page.records if edits.pins(record))
        page.guides = {}
        if page.content.skipped:
            self.session.commit(Content(kept, provisional=not kept))
            page.stored, page.settled, page.proposed_from = kept, bool(kept), None
        else:
            self.session.commit(Content(kept, skipped=True))
            self.session.move_on()

    def _with(self, record: Record) -> Content:
        assert self.session.page is not None
        return self.session.page.with_record(self.active, record)

    def _selection(self) -> tuple[Record, int] | None:
        if self.record is None:
            return None
        if self.selected is None:
            raise FaceAlignError("Click a point first, or point at it.")
        return self.record, self.selected

    def _set_state(self, record: Record, landmark: int, state: State) -> None:
        position = self.positions(record)[landmark]
        if np.isfinite(position).all() and record.states[landmark] != state:
            self.apply(edits.with_points(record, landmark, position, state))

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
