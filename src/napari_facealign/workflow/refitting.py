"""Let the proposed points follow the pinned ones, without ever holding up the mouse."""

from collections.abc import Callable
from typing import TYPE_CHECKING

from ..labels import State
from . import edits, proposing
from .session import Session
from .worker import Worker

if TYPE_CHECKING:
    from ..engine import Fit


class Refitter:
    """Runs one refit at a time. Of those asked for meanwhile, only the last is run."""

    def __init__(self, session: Session) -> None:
        self._session = session
        self._worker = Worker("refit", session.say)
        self._waiting: tuple[int, bool] | None = None
        self._era = 0  # a result from before the last `cancel` is dropped

    @property
    def busy(self) -> bool:
        return self._worker.busy or self._waiting is not None

    def follow(self, instance: int, *, saved: bool) -> None:
        """Refit an instance. If its edit is already `saved`, the result joins that edit."""
        if saved:
            self.cancel()
        if self._session.settings["follow"] is not False:
            self._waiting = (instance, saved)  # until `poll`, so that the gesture is drawn first

    def run[T](self, work: Callable[[], T], then: Callable[[T], object]) -> None:
        """Do other work for the page, unless it is edited or left first."""
        era = self._era
        self._worker.submit(work, lambda result: era == self._era and then(result))

    def cancel(self) -> None:
        self._waiting = None
        self._era += 1

    def poll(self) -> None:
        self._worker.poll()
        self._start()

    def close(self) -> None:
        self._worker.abandon()

    def _start(self) -> None:
        session, page = self._session, self._session.page
        if self._waiting is None or self._worker.busy:
            return
        (instance, saved), self._waiting = self._waiting, None
        if page is None or page.picture is None:
            return
        record, guide = page.records[instance], page.guides.get(instance)
        model, pixels = session.model, page.picture.pixels
        if not (record.states == State.PROPOSED).any():
            return

        def refit() -> "Fit | proposing.Sketch":
            return (guide or proposing.resume(model, record, pixels)).with_pins(edits.pins(record))

        def arrived(fit: "Fit | proposing.Sketch") -> None:
            page.guides[instance] = fit
            moved = edits.followed(page.records[instance], fit.points, fit.confidence)
            (session.amend if saved else session.preview)(page.with_record(instance, moved))

        self.run(refit, arrived)
