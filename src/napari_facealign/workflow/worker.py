"""A thread whose results are handed over only when its owner asks."""

from collections import deque
from collections.abc import Callable
from concurrent.futures import Future, ThreadPoolExecutor
from typing import Any

from ..labels import FaceAlignError

Failed = Callable[[BaseException], object]


class Worker:
    """Runs jobs in order. Their callbacks run in the thread that calls `poll`."""

    def __init__(self, name: str, failed: Failed) -> None:
        self._executor = ThreadPoolExecutor(1, f"facealign-{name}")
        self._failed = failed
        self._jobs: deque[tuple[Future[Any], Callable[[Any], object] | None, Failed]] = deque()

    @property
    def busy(self) -> bool:
        return bool(self._jobs)

    def submit[T](
        self,
        work: Callable[[], T],
        then: Callable[[T], object] | None = None,
        failed: Failed | None = None,
    ) -> Future[T]:
        job = self._executor.submit(work)
        self._jobs.append((job, then, failed or self._failed))
        return job

    def poll(self) -> None:
        while self._jobs and self._jobs[0][0].done():
            job, then, failed = self._jobs.popleft()
            if job.cancelled():
                continue
            if (error := job.exception()) is not None:
                failed(error)
                if not isinstance(error, FaceAlignError):
                    raise error
            elif then is not None:
                then(job.result())

    def finish(self) -> None:
        """Wait for the jobs, and take no more."""
        self._executor.shutdown()

    def abandon(self) -> None:
        """Drop the jobs, without waiting for one that has begun."""
        self._executor.shutdown(wait=False, cancel_futures=True)
        self._jobs.clear()
