"""Where a batch runs: on this machine's cores, or on a Dask cluster."""

import hashlib
import tempfile
from collections import deque
from collections.abc import Callable, Generator, Iterable, Iterator, Sequence
from concurrent.futures import Future, ProcessPoolExecutor, ThreadPoolExecutor
from concurrent.futures.process import BrokenProcessPool
from contextlib import ExitStack, closing
from functools import partial
from pathlib import Path
from pkgutil import resolve_name
from queue import SimpleQueue
from typing import Any, NamedTuple

from .. import engine
from ..images import read_image
from ..labels import FaceAlignError
from ..project import ImageKey, Record
from .processes import helping_process
from .proposing import propose

_CHUNK = 8  # images in a task; a video's neighbouring frames decode quickly together
_WORTH_A_PROCESS = 40  # images that take about as long as starting one
_CONNECT_SECONDS = 10
_PACKAGE_NAME = "napari_facealign:__name__"
_loaded: dict[str, engine.Model] = {}  # in a worker: the latest model, by its digest


class Failure(NamedTuple):
    message: str


Outcome = Record | Failure
Lane = Callable[[Sequence[ImageKey]], list[Outcome]]


def in_order[T, R](work: Callable[[T], R], items: Iterable[T], jobs: int | None) -> Generator[R]:
    """`map` on several threads, never far ahead of its consumer, so that memory stays flat."""
    jobs = jobs or engine.CORES
    running: deque[Future[R]] = deque()
    pool = ThreadPoolExecutor(jobs)
    try:
        for item in items:
            running.append(pool.submit(work, item))
            if len(running) > 2 * jobs:
                yield running.popleft().result()
        while running:
            yield running.popleft().result()
    finally:
        pool.shutdown(cancel_futures=True)


def _predict(model: engine.Model, folder: Path, keys: Sequence[ImageKey]) -> list[Outcome]:
    outcomes: list[Outcome] = []
    for key in keys:
        try:
            outcomes.append(
                propose(model, key, read_image(folder / key.image, key.frame))[0].record
            )
        except FaceAlignError as error:
            named = Path(key.image).name in str(error)
            outcomes.append(Failure(str(error) if named else f"{key.image}: {error}"))
        except MemoryError:
            outcomes.append(Failure(f"{key.image}: there is not enough memory for it."))
    return outcomes


def _chunks(keys: Sequence[ImageKey], size: int) -> Iterator[Sequence[ImageKey]]:
    return (keys[start : start + size] for start in range(0, len(keys), size))


def on_cores(
    model: engine.Model, model_path: Path, folder: Path, keys: Sequence[ImageKey], jobs: int | None
) -> Generator[Outcome]:
    """This process starts at once, and the others join in as soon as they have loaded.

    Threads would do for two cores, but a quarter of a search holds the GIL.
    """
    jobs = min(jobs or engine.CORES, len(keys) // _WORTH_A_PROCESS + 1)
    free: SimpleQueue[Lane] = SimpleQueue()
    free.put(partial(_predict, model, folder))

    def work(chunk: Sequence[ImageKey]) -> list[Outcome]:
        lane = free.get()
        try:
            outcomes = lane(chunk)
        except BrokenProcessPool:  # its lane is not used again
            return [Failure(f"{key.image}: its process died. Run again to retry.") for key in chunk]
        except BaseException:
            free.put(lane)
            raise
        free.put(lane)
        return outcomes

    engine.set_threads(1)  # whole images side by side waste less than each spread over all cores
    with ExitStack() as stack:
        stack.callback(engine.set_threads, engine.CORES)
        content = model_path.read_bytes() if jobs > 1 else b""
        for _ in range(jobs - 1):
            _offer(stack.enter_context(helping_process()), content, folder, free)
        chunks = _chunks(keys, min(_CHUNK, len(keys) // 128 + 1))
        for outcomes in stack.enter_context(closing(in_order(work, chunks, jobs))):
            yield from outcomes


def _offer(
    pool: ProcessPoolExecutor, content: bytes, folder: Path, free: SimpleQueue[Lane]
) -> None:
    task = partial(_predict_remotely, hashlib.sha256(content).hexdigest(), str(folder))

    def loaded(future: Future[list[Outcome]]) -> None:
        if future.exception() is None:
            free.put(lambda chunk: pool.submit(task, b"", chunk).result())

    pool.submit(task, content, []).add_done_callback(loaded)


def on_cluster(
    model_path: Path, folder: Path, keys: Sequence[ImageKey], scheduler: str
) -> Generator[Outcome]:
    """The workers get the model from here, and read the images at the same path as we do."""
    try:
        import distributed
    except ImportError:
        raise FaceAlignError(
            "A cluster needs an extra: pip install 'napari-facealign[cluster]'."
        ) from None
    dask: Any = distributed
    content = model_path.read_bytes()
    try:
        client = dask.Client(scheduler, timeout=_CONNECT_SECONDS, set_as_default=False)
    except (OSError, ValueError) as error:
        raise FaceAlignError(f"Cannot reach a Dask scheduler at {scheduler}: {error}") from None
    with client:
        _check_installed(client, scheduler)
        # As a task's result, and not as scattered data, the model outlives any worker.
        model = client.submit(bytes, content)
        task = partial(_predict_remotely, hashlib.sha256(content).hexdigest(), str(folder))
        waiting = deque(_chunks(keys, _CHUNK))
        running: dict[Any, Sequence[ImageKey]] = {}
        finished = dask.as_completed(loop=client.loop)
        while waiting or running:
            while waiting and len(running) < 3 * max(sum(client.nthreads().values()), 1):
                future = client.submit(task, model, waiting[0], pure=False)
                running[future] = waiting.popleft()
                finished.add(future)
            chunk = running.pop(future := next(finished))
            try:
                yield from future.result()
            except dask.KilledWorker:  # again and again, so one of its images is to blame
                if len(chunk) > 1:
                    waiting.extend(_chunks(chunk, 1))
                else:
                    yield Failure(f"{chunk[0].image}: it crashed every worker that tried it.")
            except (OSError, dask.CancelledError) as error:
                raise FaceAlignError(
                    f"The cluster at {scheduler} was lost ({error}). Run again to resume."
                ) from None


def _check_installed(client: Any, scheduler: str) -> None:
    """Dask would wait for ever on a worker that cannot unpickle its task."""
    for run in (client.run_on_scheduler, client.run):
        try:
            run(resolve_name, _PACKAGE_NAME)
        except ImportError:
            raise FaceAlignError(
                f"The scheduler at {scheduler} and each worker need napari-facealign installed."
            ) from None


def _predict_remotely(
    digest: str, folder: str, content: bytes, keys: Sequence[ImageKey]
) -> list[Outcome]:
    if not Path(folder).is_dir():
        raise FaceAlignError(f"The cluster's workers cannot see {folder}. They need the same path.")
    if (model := _loaded.get(digest)) is None:
        with tempfile.TemporaryDirectory() as scratch:
            Path(scratch, "model.npz").write_bytes(content)
            model = engine.load_model(Path(scratch, "model.npz"))
        engine.set_threads(1)  # there is already a task on each core
        _loaded.clear()
        _loaded[digest] = model
    return _predict(model, Path(folder), keys)
