"""The choice of order in the image list, and keeping that order fresh."""

from functools import partial
from itertools import islice

from qtpy.QtCore import Qt
from qtpy.QtWidgets import QComboBox, QWidget

from ...project import ImageKey
from ...workflow.review.ordering import Order, suggest
from ...workflow.review.waiting import UNTOUCHED
from ..bench import Bench
from ..job import Job
from ..widgets import key_of, stack

_NO_MODEL = "The list will be sorted once there is a model."
_RUNNING_OUT = 2  # ranked images still to do


class OrderBox(QWidget):
    def __init__(self, bench: Bench) -> None:
        super().__init__()
        self._bench, self._session = bench, bench.session
        self._ranked: list[ImageKey] = []
        self._accepted, self._learned = -1, 0  # labels, at the last ranking
        self.choice = QComboBox()
        self.choice.addItems(list(Order))
        self.choice.setCurrentText(Order[self._session.settings["order"] or Order.NAME.name])
        self.choice.setFocusPolicy(Qt.FocusPolicy.NoFocus)
        self.choice.setToolTip(f"The order in which Enter and Next go on ({key_of('Order')})")
        self.choice.currentIndexChanged.connect(self._chosen)
        self.job = Job(bench)
        stack(self, self.choice, self.job)
        self._session.status_changed.connect(self._keep_fresh)
        self._keep_fresh()

    @property
    def order(self) -> Order:
        return Order(self.choice.currentText())

    def cycle(self) -> None:
        self.choice.setCurrentIndex((self.choice.currentIndex() + 1) % self.choice.count())

    def _chosen(self, *_: object) -> None:
        self._session.keep("order", None if self.order is Order.NAME else self.order.name)
        if self.order is Order.NAME:
            self.job.stop()
            self._arrange([])
            return
        if self.order is Order.LEAST_CONFIDENT and self._session.model is None:
            self._bench.say(_NO_MODEL)
        self._rank()

    def _keep_fresh(self) -> None:
        """Rank again when the model has twice the labels, or the ranked images run out."""
        if self.order is Order.NAME or self.job.busy or not self._session.catalogue.listed:
            return
        worklist = self._session.worklist
        doubled = self.order is Order.LEAST_CONFIDENT and self._labels() >= (2 * self._learned or 1)
        to_do = (key for key in reversed(self._ranked) if worklist.summary(key).stage in UNTOUCHED)
        plenty = any(islice(to_do, _RUNNING_OUT, None))
        if doubled or (worklist.accepted > self._accepted and not plenty):
            self._rank()

    def _labels(self) -> int:
        return len(self._session.model.ids) if self._session.model else 0

    def _rank(self) -> None:
        session, worklist = self._session, self._session.worklist
        self._accepted, self._learned = worklist.accepted, self._labels()
        read, summaries = session.project.read_image, worklist.summaries.copy()
        work = partial(suggest, self.order, read, worklist.shown, summaries, session.model)
        self.job.start(work, self._arrange)

    def _arrange(self, ranked: list[ImageKey]) -> None:
        """The images just finished stay before the current one, so Previous still finds them."""
        catalogue, worklist, key = (
            self._session.catalogue,
            self._session.worklist,
            self._session.key,
        )
        self._ranked, first = ranked, []
        if ranked and self._bench.dock.message.text() == _NO_MODEL:
            self._bench.say("")
        if self.order is not Order.NAME:
            first = [k for k in catalogue.view.first if worklist.summary(k).stage not in UNTOUCHED]
            first = [*(k for k in first if k != key), *filter(None, [key]), *ranked]
        catalogue.arrange(catalogue.view._replace(first=first))
