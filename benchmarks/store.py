"""Time the store on folders of 10,000 and 100,000 images, each with an instance of 68 points.

python benchmarks/store.py [IMAGES...]
"""

import io
import os
import subprocess
import sys
import tempfile
from pathlib import Path

import numpy as np
from PIL import Image
from timing import FACEALIGN, timed

import napari_facealign as fa

LANDMARKS = 68


def fill(folder, count):
    png = io.BytesIO()
    Image.new("L", (64, 64)).save(png, "PNG")
    names = [f"specimen_{number}.png" for number in range(count)]
    for name in names:
        (folder / name).write_bytes(png.getvalue() + name.encode())  # no two are the same
    return names


def measure(folder, count):
    names = fill(folder, count)
    points = np.random.default_rng(0).uniform(0, 64, (count, LANDMARKS, 2))
    states = np.full(LANDMARKS, fa.State.PLACED, np.uint8)
    instances = [fa.Instance(name, p, states) for name, p in zip(names, points, strict=True)]
    with timed("create, list, read the first image"):
        project = fa.Project(folder)
        project.read_image(project.images(quick=True)[0])
    with timed("facealign status, with no labels"):
        subprocess.check_output([*FACEALIGN, "status", folder])
    with timed("import"):
        project.import_labels(fa.Labels(fa.Schema.numbered(LANDMARKS), instances))
    with timed("close, with its backup"):
        project.close()
    print(f"  {'file size':<34}{project.path.stat().st_size / 1e6:10.1f} MB")
    with timed("facealign status"):
        subprocess.check_output([*FACEALIGN, "status", folder])
    with fa.Project(folder) as project:
        for title, call in {
            "ask the system for each file's size": lambda: [e.stat() for e in os.scandir(folder)],
            "scan for changed files": project.scan,
            "overview": project.overview,
            "list the labels to train on": project.label_stamps,
            "read every label": project.labels,
        }.items():
            with timed(title):
                call()
        with timed("load an image's labels", 100):
            loaded = [project.load(name) for name in names[:100]]
        with timed("save an edit", 100):
            for (record,) in loaded:
                record.points[0] += 1
                project.save(record.key, [record])
        with timed("add a landmark"):
            project.add_landmark("late")
        with timed("undo the import"):
            project.undo_import()


if __name__ == "__main__":
    for count in map(int, sys.argv[1:] or [10_000, 100_000]):
        print(f"{count:,} images")
        with tempfile.TemporaryDirectory() as folder:
            measure(Path(folder), count)
