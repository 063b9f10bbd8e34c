"""Time `facealign import` and `export` on many instances, with each one's peak memory.

python benchmarks/exchange_scale.py [--instances 100000] [FORMAT ...]
"""

import argparse
import io
import subprocess
import tempfile
import time
from contextlib import suppress
from pathlib import Path

import numpy as np
import psutil
from PIL import Image
from timing import FACEALIGN

import napari_facealign as fa
from napari_facealign.formats import FORMATS
from napari_facealign.project import Project

LANDMARKS = 68


def make_project(folder, count):
    """One small image for each instance, with coordinates of full precision."""
    rng, picture = np.random.default_rng(0), io.BytesIO()
    Image.new("L", (640, 480)).save(picture, "PNG")
    labels = fa.Labels(fa.Schema.numbered(LANDMARKS))
    states = np.full(LANDMARKS, fa.State.PLACED, np.uint8)
    for number in range(count):
        name = f"{number // 1000}/face{number}.png"
        (folder / name).parent.mkdir(parents=True, exist_ok=True)
        (folder / name).write_bytes(picture.getvalue() + str(number).encode())
        labels.instances.append(fa.Instance(name, rng.uniform(1, 470, (LANDMARKS, 2)), states))
    with Project(folder) as project:
        project.import_labels(labels)


def measure(*arguments):
    start, peak, busy = time.perf_counter(), 0, 0
    process = psutil.Popen([*FACEALIGN, *arguments], stdout=subprocess.DEVNULL)
    while process.poll() is None:
        with suppress(psutil.NoSuchProcess):
            peak = max(peak, sum(one.memory_info().rss for one in [process, *process.children()]))
            busy = sum(process.cpu_times()[:2])
        time.sleep(0.1)
    assert process.returncode == 0
    return f"{time.perf_counter() - start:5.1f} s ({busy:4.1f} s busy) {peak / 1e6:5.0f} MB"


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("formats", nargs="*", default=list(FORMATS))
    parser.add_argument("--instances", type=int, default=100_000)
    parser.add_argument("--keep", type=Path, help="a folder in which to keep and reuse the project")
    options = parser.parse_args()
    with tempfile.TemporaryDirectory() as scratch:
        source = (options.keep or Path(scratch)) / "images"
        if not source.exists():
            make_project(source, options.instances)
        for name in options.formats:
            with tempfile.TemporaryDirectory() as temporary:
                out = Path(
                    temporary, "out" + FORMATS[name].suffix * (FORMATS[name].file_per == "set")
                )
                exported = measure("export", source, out, "--format", name)
                # Put the project aside, so that the import starts a new one on the same images.
                project, aside = source / "landmarks.facealign", source.parent / "aside"
                project.rename(aside)
                for side in source.glob(".landmarks*"):
                    side.rename(Path(temporary, side.name))
                try:
                    imported = measure("import", source, out)
                finally:
                    aside.replace(project)
                print(f"{name:11} export {exported}   import {imported}", flush=True)


if __name__ == "__main__":
    main()
