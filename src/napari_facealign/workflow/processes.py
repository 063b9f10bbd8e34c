"""Processes that share a job's work."""

import os
import signal
import threading
from concurrent.futures import ProcessPoolExecutor
from multiprocessing import get_context, parent_process


def helping_process() -> ProcessPoolExecutor:
    """One process that leaves Ctrl+C to its parent, and never outlives it."""
    return ProcessPoolExecutor(1, get_context("spawn"), _start)


def _start() -> None:
    def watch() -> None:
        if (parent := parent_process()) is not None:
            parent.join()
            os._exit(0)

    signal.signal(signal.SIGINT, signal.SIG_IGN)
    threading.Thread(target=watch, daemon=True).start()
