"""The stopwatches that the benchmarks share."""

import subprocess
import sys
import time
from contextlib import contextmanager

FACEALIGN = [sys.executable, "-c", "from napari_facealign.cli import main; main()"]


def seconds(call, *arguments, **options):
    start = time.perf_counter()
    call(*arguments, **options)
    return time.perf_counter() - start


def process_seconds(*command):
    """For a whole process, which must succeed."""
    return seconds(subprocess.run, command, check=True, stdout=subprocess.DEVNULL)


def with_processor_seconds(call, *arguments, **options):
    """The call's result, and the processor time that it took."""
    start = time.process_time()
    return call(*arguments, **options), time.process_time() - start


@contextmanager
def timed(title, repeats=1):
    """Prints how long the block took, for each of its `repeats`."""
    start = time.perf_counter()
    yield
    print(f"  {title:<34}{1000 * (time.perf_counter() - start) / repeats:10.1f} ms", flush=True)
