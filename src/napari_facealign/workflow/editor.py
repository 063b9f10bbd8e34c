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
from .selection import Selection
from .session import Session


class Editor(Selection):
    """Each gesture is one undo step. One that needs a page does nothing while there is none."""

    def __init__(self, session: Session) -> None:
        super().__init__(session)
        self.refitter = Refitter(session)
        self._before: Content | None = None  # where the drag under way began
        session.leaving.connect(self.finish)

    @property
    def dragging(self) -> bool:
        return self._before is not None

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

    # Dragging

    def select(self, landmark: int | None, instance: int | None = None) -> None:
        self.end_drag()
        super().select(landmark, instance)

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
            records = [edits.accepted(record, annotator, seconds) for record in records]
            page.guides = {}
            self.session.commit(Content(tuple(records)))
        if records[0].states.any():
            self.session.last_label = records[0]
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
