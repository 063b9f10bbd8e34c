"""Time `facealign predict` on one core and on two, with its peak memory.

python benchmarks/batch_scaling.py [--images 600]
"""

import argparse
import shutil
import tempfile
from pathlib import Path

from exchange_scale import measure
from shared_data import SHARED, dataset, train

import napari_facealign as fa
from napari_facealign.images import read_image
from napari_facealign.project import Project


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--images", type=int, default=600)
    parser.add_argument("--jobs", nargs="+", default=["1", "2"])
    options = parser.parse_args()
    files = sorted((SHARED / "datasets" / "imm" / "images").iterdir())
    with tempfile.TemporaryDirectory() as scratch:
        model, folder = Path(scratch, "model.npz"), Path(scratch, "images")
        train(dataset("imm"), range(10)).save(model)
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
