"""Start, watch and restart the training process."""

import json
import subprocess
import sys
import threading
import time
from contextlib import suppress
from queue import SimpleQueue
from typing import TYPE_CHECKING, Any

from psygnal import Signal

from ..labels import FaceAlignError
from ..project import Project

if TYPE_CHECKING:
    from ..engine import Model

_FLAGS = 0
if sys.platform == "win32":
    _FLAGS = subprocess.BELOW_NORMAL_PRIORITY_CLASS | subprocess.CREATE_NO_WINDOW
_DELAY = 0.15  # seconds before learning, in which the next image reaches the screen
_FIRST_PAUSE, _LONGEST_PAUSE = 0.5, 60.0  # seconds before a restart


class Trainer:
    """Retrains in another process whenever asked. Signals come from `poll`."""

    changed = Signal()  # the model, or whether it is busy
    problem = Signal(str)

    def __init__(self, project: Project) -> None:
        self.model: Model | None = None
        self.starting = True  # loading or, on the first run ever, compiling
        self.trouble = ""  # the latest problem since the last model arrived
        self._project = project
        self.problem.connect(lambda text: setattr(self, "trouble", text))
        self._events: SimpleQueue[dict[str, Any]] = SimpleQueue()
        self._asked = self._answered = 0
        self._pause = _FIRST_PAUSE
        self._send_at: float | None = None
        self._restart_at: float | None = None
        self._start()

    @property
    def busy(self) -> bool:
        return self._answered < self._asked

    @property
    def pid(self) -> int:
        return self._process.pid

    def request(self) -> None:
        """Have the model catch up with the labels on disk."""
        self._asked += 1
        self._send_at = self._send_at or time.monotonic() + _DELAY
        self.changed.emit()

    def poll(self) -> None:
        if self._send_at is not None and time.monotonic() > self._send_at:
            self._send_at = None
            assert self._process.stdin is not None
            # A dead process is reported by the end of its output, and its successor is asked anew.
            with suppress(OSError, ValueError):
                self._process.stdin.write(b"%d\n" % self._asked)
        if self._restart_at is not None and time.monotonic() > self._restart_at:
            self._start()
        while not self._events.empty():
            match self._events.get():
                case {"model": model}:
                    self.model, self.starting, self.trouble = model, False, ""
                case {"answered": request}:
                    self._answered, self._pause = request, _FIRST_PAUSE
                case {"problem": text}:
                    self.problem.emit(text)
                case {"died": cause}:
                    self._restart_at = time.monotonic() + self._pause
                    self._pause = min(2 * self._pause, _LONGEST_PAUSE)
                    self.problem.emit(
                        f"The trainer stopped ({cause}) and will restart. You can go on labelling."
                    )
            self.changed.emit()

    def close(self) -> None:
        self._restart_at = None
        self._process.kill()  # safe at any moment: it only reads labels, and saves atomically
        self._reader.join()

    def _start(self) -> None:
        self._restart_at = None
        # Not multiprocessing, whose child would import the user's script, or napari, again.
        self._process = subprocess.Popen(
            [sys.executable, "-P", "-m", f"{__name__}_process", self._location()],
            stdin=subprocess.PIPE,
            stdout=subprocess.PIPE,
            stderr=subprocess.STDOUT,
            bufsize=0,
            creationflags=_FLAGS,
        )
        self._reader = threading.Thread(target=self._read, args=[self._process], daemon=True)
        self._reader.start()
        self.request()

    def _location(self) -> str:
        project = self._project
        return str(project.path if project.path.parent == project.folder else project.folder)

    def _read(self, process: subprocess.Popen[bytes]) -> None:
        last_words = ""
        with process:
            for line in process.stdout or ():
                if not line.startswith(b'{"'):
                    last_words = line.decode(errors="replace").strip()
                    continue
                event = json.loads(line)
                if "model" in event:
                    event = self._load() if event["model"] else {"model": None}
                self._events.put(event)
        crashed = process.returncode == 1 and last_words
        self._events.put({"died": last_words if crashed else f"exit code {process.returncode}"})

    def _load(self) -> dict[str, Any]:
        from ..engine import CORES, load_model, set_threads  # slow, so not on the window's thread

        set_threads(CORES - 1)  # proposals must leave a core for drawing
        try:
            return {"model": load_model(self._project.model_path)}
        except FaceAlignError as error:
            return {"problem": str(error)}
