"""Time `facealign predict` on one core and on two, with its peak memory.

python benchmarks/batch_scaling.py DATASET_FOLDER [--images 600]
"""

import argparse
import json
import shutil
import tempfile
from pathlib import Path

import numpy as np
from exchange_scale import measure

import napari_facealign as fa
from napari_facealign.images import read_image
from napari_facealign.project import Project


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("dataset", type=Path)
    parser.add_argument("--images", type=int, default=600)
    parser.add_argument("--jobs", nargs="+", default=["1", "2"])
    options = parser.parse_args()
    items = json.loads((options.dataset / "truth.json").read_text("utf-8"))["items"]
    files = [options.dataset / "images" / item["image"] for item in items]
    with tempfile.TemporaryDirectory() as scratch:
        model, folder = Path(scratch, "model.npz"), Path(scratch, "images")
        shapes = np.array([item["xy"] for item in items[:10]], float)
        fa.train(map(read_image, files[:10]), shapes).save(model)
        fa.load_model(model).align(read_image(files[0]))  # so that every kernel is compiled
        folder.mkdir()
        for number in range(options.images):
            file = files[number % len(files)]
            shutil.copyfile(file, folder / f"{number}{file.suffix}")
        for jobs in options.jobs:
            print(f"--jobs {jobs}:", measure("predict", folder, "--model", model, "--jobs", jobs))
            with Project(folder) as project:
                assert project.clear_proposals() == options.images


if __name__ == "__main__":
    main()
