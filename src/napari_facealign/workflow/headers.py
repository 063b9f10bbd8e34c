"""The sizes and fingerprints of many images, which can take as long to read as their labels."""

from collections.abc import Sequence
from concurrent.futures import Future, ProcessPoolExecutor
from concurrent.futures.process import BrokenProcessPool
from contextlib import suppress
from pathlib import Path

from ..images import ImageError, ImageInfo, image_info
from ..project.files import Identity, identify
from .processes import helping_process

_WORTH_A_PROCESS = 10_000  # images
_CHUNK = 500

_Found = tuple[dict[str, ImageInfo], dict[str, Identity]]


class Headers:
    """Reads each image's header once, when it is asked for or ahead of that on another core."""

    def __init__(self, folder: Path, *, helped: bool = True) -> None:
        """A helping process runs the main script again, so napari's users must get none."""
        self._helped = helped
        self.faults: dict[str, str] = {}  # why an image that was asked for cannot be read
        self.identities: dict[str, Identity] = {}  # of those that were read ahead
        self._folder = folder
        self._known: dict[str, ImageInfo] = {}
        self._process: ProcessPoolExecutor | None = None

    def get(self, image: str) -> ImageInfo | None:
        if image not in self._known and image not in self.faults:
            try:
                self._known[image] = image_info(f"{self._folder}/{image}")
            except ImageError as error:
                self.faults[image] = str(error)
        return self._known.get(image)

    def read_ahead(self, images: Sequence[str], *, sizes: bool, identities: bool) -> None:
        """Start from the last, so as to meet whoever asks for them from the first."""
        if not self._helped or len(images) < _WORTH_A_PROCESS or self._process is not None:
            return
        self._process = helping_process()
        with suppress(BrokenProcessPool):  # `get` does without it
            for start in reversed(range(0, len(images), _CHUNK)):
                chunk = images[start : start + _CHUNK]
                job = self._process.submit(_read, self._folder, chunk, sizes, identities)
                job.add_done_callback(self._take)

    def close(self) -> None:
        if self._process is not None:
            self._process.shutdown(wait=False, cancel_futures=True)

    def _take(self, job: Future[_Found]) -> None:
        if not job.cancelled() and job.exception() is None:
            self._known.update(job.result()[0])
            self.identities.update(job.result()[1])


def _read(folder: Path, images: Sequence[str], sizes: bool, identities: bool) -> _Found:
    headers = Headers(folder)
    return (
        {image: info for image in images if sizes and (info := headers.get(image))},
        {image: identify(folder, image) for image in images if identities},
    )
