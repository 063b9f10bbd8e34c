"""Get images, their labels and their proposals ready before they are asked for."""

import time
from collections.abc import Callable, Sequence
from concurrent.futures import Future
from dataclasses import dataclass, field
from functools import partial
from typing import TYPE_CHECKING, Any, NamedTuple

import numpy as np

from ..labels import State
from ..project import ImageDetails, ImageKey, Project, Record
from . import proposing
from .picture import Picture
from .proposing import Proposal, Sketch
from .scale import with_own_scale
from .worker import Worker

if TYPE_CHECKING:
    from ..engine import Fit, Model

_HEAD_START = 0.1  # seconds that a new page has the processor to itself, to reach the screen


class Content(NamedTuple):
    """All that an edit of one image can change."""

    records: tuple[Record, ...] = ()
    skipped: bool = False
    provisional: bool = False  # nothing is stored, and a model's proposal may yet replace it


@dataclass(eq=False)
class Page:
    """One image and what is on it."""

    key: ImageKey
    picture: Picture | None = None
    details: ImageDetails | None = None  # None until the labels have been read
    stored: tuple[Record, ...] = ()  # as they were read
    content: Content = field(default_factory=Content)
    guides: "dict[int, Fit | Sketch | None]" = field(default_factory=dict)  # by instance
    error: str | None = None
    settled: bool = False  # a person has seen its proposal or edited it, so no model may move it
    proposed_from: object = None  # the model and starts behind its latest proposal
    jobs: list[Future[Any]] = field(default_factory=list)

    @property
    def ready(self) -> bool:
        return self.picture is not None and self.details is not None

    @property
    def records(self) -> tuple[Record, ...]:
        return self.content.records

    @property
    def awaits_model(self) -> bool:
        return self.content.provisional or any(map(_lacks_landmark, self.records))

    def with_record(self, instance: int, record: Record) -> Content:
        """The content with one instance replaced, or added at the end."""
        return Content((*self.records[:instance], record, *self.records[instance + 1 :]))

    def take(self, proposals: Sequence[Proposal], *, provisional: bool = False) -> None:
        self.content = Content(tuple(p.record for p in proposals), provisional=provisional)
        self.guides = {index: proposal.guide for index, proposal in enumerate(proposals)}


class Pages:
    """The few pages around the current one. `store` is the worker that also does the writing,
    so a page is always read after its last edit has been saved.
    """

    def __init__(self, project: Project, store: Worker, say: Callable[[object], object]) -> None:
        self._project = project
        self._store = store
        self._decoder = Worker("images", say)
        self._proposer = Worker("proposals", say)
        self._pages: dict[ImageKey, Page] = {}
        self._resume_at = 0.0

    @property
    def busy(self) -> bool:
        return self._decoder.busy or self._proposer.busy or bool(self._resume_at)

    def get(self, key: ImageKey) -> Page | None:
        return self._pages.get(key)

    def want(self, keys: Sequence[ImageKey]) -> None:
        """Keep or fetch these pages, the first most urgently, and let the others go."""
        for key in self._pages.keys() - set(keys):
            for job in self._pages.pop(key).jobs:
                job.cancel()
        self._pages = {key: self._pages.get(key) or Page(key) for key in keys}
        self._resume_at = time.monotonic() + _HEAD_START
        self._fetch(self._pages[keys[0]])

    def reread(self, *, pixels: bool) -> None:
        """Read the labels again, and the pixels too if their files may have changed."""
        self._pages = {
            key: Page(key, None if pixels else page.picture) for key, page in self._pages.items()
        }

    def poll(self, model: "Model | None") -> None:
        self._decoder.poll()
        self._proposer.poll()
        pages = list(self._pages.values())
        if time.monotonic() < self._resume_at:
            del pages[1:]
        else:
            self._resume_at = 0.0
        for page in pages:
            self._fetch(page)
        if model is not None and not self._proposer.busy:
            any(self._propose(page, model) for page in pages)

    def close(self) -> None:
        self._decoder.abandon()
        self._proposer.abandon()

    def _fetch(self, page: Page) -> None:
        if page.jobs:
            return
        project, key = self._project, page.key

        def read(stored: tuple[list[Record], ImageDetails]) -> None:
            records, page.details = stored
            skipped = page.details.skipped
            page.content = Content(tuple(records), skipped, not (records or skipped))
            page.stored = page.records

        def failed(error: BaseException) -> None:
            page.error = str(error)

        def load() -> tuple[list[Record], ImageDetails]:
            return project.load(key), with_own_scale(project, key, project.details(key))

        page.jobs.append(self._store.submit(load, read, failed))
        if page.picture is None:
            decoded = partial(setattr, page, "picture")
            page.jobs.append(
                self._decoder.submit(lambda: Picture(project.read_image(key)), decoded, failed)
            )

    def _propose(self, page: Page, model: "Model") -> bool:
        """Start on a page's proposal, if it needs one or a better one has become possible."""
        if page.settled or page.picture is None or not page.ready or page.content.skipped:
            return False
        stored, pixels = page.stored, page.picture.pixels
        before = self._pages.get(page.key._replace(frame=page.key.frame - 1))
        previous = before.records if before and not before.content.provisional else ()
        source = (model, previous)
        if page.proposed_from == source:
            return False
        page.proposed_from = source
        if stored and not any(map(_lacks_landmark, stored)):
            return False

        def work() -> list[Proposal]:
            if not stored:
                starts = [r.points for r in previous if np.isfinite(r.points[:, 0]).sum() > 1]
                return proposing.propose(model, page.key, pixels, starts)
            return [
                proposing.propose_pending(model, record, pixels)
                if _lacks_landmark(record)
                else Proposal(record, None)
                for record in stored
            ]

        def arrived(proposals: list[Proposal]) -> None:
            if not page.settled:
                page.take(proposals)

        page.jobs = [self._proposer.submit(work, arrived)]
        return True


def _lacks_landmark(record: Record) -> bool:
    """Whether a finished instance has never been given a landmark that was added later."""
    waiting = record.pending & (record.states == State.MISSING)
    return record.accepted_at is not None and bool(waiting.any())
