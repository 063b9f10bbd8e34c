"""Time new processes from start to exit, as the median of seven.

python benchmarks/startup.py
"""

import os
import shutil
import statistics
import sys
import tempfile
from pathlib import Path

from timing import FACEALIGN, process_seconds

from napari_facealign.workflow.sample import sample_folder


def facealign(*arguments):
    return process_seconds(*FACEALIGN, *arguments)


def report(title, measure):
    print(f"{title:<52}{statistics.median(measure() for _ in range(7)):6.2f} s", flush=True)


def main(parent):
    os.environ.pop("PYTHONDONTWRITEBYTECODE", None)  # an installed package has its bytecode
    faces = shutil.copytree(sample_folder(), parent / "faces")
    facealign("import", faces, faces / "landmarks.csv")
    facealign("train", faces, "--output", parent / "model.npz")

    def predict_elsewhere():
        folder = tempfile.mkdtemp(dir=parent)
        shutil.copy(faces / "face_01.jpg", folder)
        return facealign("predict", folder, "--model", parent / "model.npz")

    def predict_one_more():
        shutil.copy(faces / "face_01.jpg", tempfile.mkdtemp(dir=faces))
        return facealign("predict", faces)

    importing = [sys.executable, "-c", "import napari_facealign"]
    report("import napari_facealign", lambda: process_seconds(*importing))
    report("facealign --help", lambda: facealign("--help"))
    report("facealign status, 30 images", lambda: facealign("status", faces))
    report("facealign predict, 1 image, another project's model", predict_elsewhere)
    report("facealign predict, 1 image, the project's model", predict_one_more)


if __name__ == "__main__":
    with tempfile.TemporaryDirectory() as parent:
        main(Path(parent))
