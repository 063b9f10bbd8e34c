"""Time new processes from start to exit, as the median of seven.

python benchmarks/startup.py
"""

import shutil
import statistics
import subprocess
import sys
import tempfile
import time
from pathlib import Path

from store import FACEALIGN

from napari_facealign.workflow.sample import sample_folder


def run(*arguments):
    start = time.perf_counter()
    subprocess.run([sys.executable, "-c", *arguments], check=True, capture_output=True)
    return time.perf_counter() - start


def report(title, measure):
    print(f"{title:<44}{statistics.median(measure() for _ in range(7)):6.2f} s", flush=True)


def main(parent):
    faces = shutil.copytree(sample_folder(), parent / "faces")
    run(FACEALIGN, "import", faces, faces / "landmarks.csv")
    run(FACEALIGN, "train", faces, "--output", parent / "model.npz")

    def predict_one():
        folder = tempfile.mkdtemp(dir=parent)
        shutil.copy(next(faces.glob("*.jpg")), folder)
        return run(FACEALIGN, "predict", folder, "--model", parent / "model.npz")

    report("import napari_facealign", lambda: run("import napari_facealign"))
    report("facealign --help", lambda: run(FACEALIGN, "--help"))
    report("facealign status, 30 images", lambda: run(FACEALIGN, "status", faces))
    report("facealign predict, 1 image, kernels cached", predict_one)


if __name__ == "__main__":
    with tempfile.TemporaryDirectory() as parent:
        main(Path(parent))
