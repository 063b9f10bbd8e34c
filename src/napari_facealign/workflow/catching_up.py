"""Teach BAM in the trainer's spare time, so that the ASM never waits for it."""

import threading
from collections.abc import Callable, Iterator
from contextlib import contextmanager

from ..labels import FaceAlignError
from .training import Learner


class CatchUp:
    """Works in a thread. A result that the learner has overtaken meanwhile is dropped."""

    def __init__(self, learner: Learner, tell: Callable[..., object]) -> None:
        """`tell` is given `model=True` after each save, or a `problem`."""
        self._learner, self._tell = learner, tell
        self._lock, self._wanted = threading.Lock(), threading.Event()
        threading.Thread(target=self._serve, daemon=True).start()

    @contextmanager
    def held(self) -> Iterator[None]:
        """Keep off the learner and its file during the block, and catch up afterwards."""
        with self._lock:
            yield
        self._wanted.set()

    def _serve(self) -> None:
        learner = self._learner
        while self._wanted.wait():
            with self._lock:
                self._wanted.clear()
                model = learner.model
            if model is None or not model.behind:
                continue
            newer = model.caught_up()
            with self._lock:
                if learner.model is not model:
                    continue
                learner.model = newer
                try:
                    newer.save(learner.project.model_path)
                except FaceAlignError as error:
                    self._tell(problem=str(error))
                else:
                    self._tell(model=True)
