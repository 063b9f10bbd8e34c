"""Long work that the user can stop, and that never holds up the loop's own jobs."""

from collections.abc import Callable
from functools import partial
from threading import Event

from qtpy.QtCore import QTimer
from qtpy.QtWidgets import QProgressBar, QWidget

from ..labels import FaceAlignError, Progress
from ..workflow.worker import Worker
from .bench import Bench
from .widgets import button, row, stack

_POLL_MS = 30


class Job(QWidget):
    """Shows a bar while it runs. The work stops at its next report of progress."""

    def __init__(self, bench: Bench, *, quiet: bool = False) -> None:
        super().__init__()
        self._bench, self._session, self._quiet = bench, bench.session, quiet
        self._worker = Worker("review", bench.say)
        self._stopped = Event()
        self._progress = (0, 0)
        self._bar = QProgressBar()
        self._timer = QTimer(self)
        self._timer.timeout.connect(self._poll)
        stack(self, row(self._bar, button(bench, "Stop", "Stop this work", self.stop)))
        self.hide()

    @property
    def busy(self) -> bool:
        return self._worker.busy

    def start[T](self, work: Callable[[Progress], T], then: Callable[[T], object]) -> None:
        """Stop any earlier work, and run this once all edits are saved."""
        self.stop()
        self._stopped = stopped = Event()
        bench, session = self._bench, self._session
        saved = session.saver.caught_up()

        def report(done: int, total: int) -> None:
            # Otherwise closing the project, or napari, would wait for the work to end.
            if stopped.is_set() or bench.session is not session:
                raise FaceAlignError("Stopped.")
            self._progress = done, total

        def job() -> T:
            saved.result()
            report(0, 0)
            return work(report)

        self._worker.submit(
            job,
            lambda result: None if stopped.is_set() else bench.attempt(partial(then, result)),
            lambda error: None if stopped.is_set() else bench.say(error),
        )
        self._timer.start(_POLL_MS)
        self.setVisible(not self._quiet)

    def stop(self) -> None:
        self._stopped.set()
        self.hide()

    def _poll(self) -> None:
        if self._bench.is_open and self._bench.session is self._session:
            self._bar.setRange(0, self._progress[1])
            self._bar.setValue(self._progress[0])
            self._worker.poll()
        if not self.busy:
            self._timer.stop()
            self.hide()
