"""Hand our exports to the tools that people take them to, and compare what those tools see.

python benchmarks/consumers.py [--r-setup 'library(geomorph)']

Needs dlib, pycocotools and sleap-io from PyPI, and R with geomorph.
"""

import argparse
import subprocess
import tempfile
from copy import deepcopy
from pathlib import Path

import dlib
import numpy as np
import sleap_io
from pycocotools.coco import COCO

import napari_facealign as fa
from napari_facealign.images import image_info, read_image
from napari_facealign.workflow.sample import sample_folder


def with_dlib(labels, folder):
    """It trains from our XML, and its part i is our landmark i."""
    fa.write(labels, folder / "faces.xml")
    options = dlib.shape_predictor_training_options()
    options.oversampling_amount, options.cascade_depth, options.num_trees_per_cascade_level = (
        5,
        6,
        100,
    )
    dlib.train_shape_predictor(str(folder / "faces.xml"), str(folder / "model.dat"), options)
    predictor = dlib.shape_predictor(str(folder / "model.dat"))
    seen = []
    for one in fa.read(folder / "faces.xml").instances:
        left, top, width, height = map(int, one.box)
        box = dlib.rectangle(left, top, left + width - 1, top + height - 1)
        seen.append(
            [(p.x, p.y) for p in predictor(read_image(folder / one.image).copy(), box).parts()]
        )
    return seen


def with_pycocotools(labels, folder):
    fa.write(labels, folder / "faces.json")
    annotations = COCO(folder / "faces.json").anns.values()
    return [np.reshape(annotation["keypoints"], (-1, 3))[:, :2] for annotation in annotations]


def with_sleap_io(labels, folder):
    """It also finds the right picture for each frame."""
    fa.write(labels, folder / "faces.slp")
    frames = sleap_io.load_slp(str(folder / "faces.slp")).labeled_frames
    for frame, one in zip(frames, labels.instances, strict=True):
        assert np.abs(frame.image - read_image(labels.folder / one.image).astype(int)).mean() < 2
    return [frame.instances[0].numpy() for frame in frames]


def with_geomorph(labels, folder, setup):
    """It also gets each specimen's name, its scale, its two curves and a missing point."""
    rng, labels = np.random.default_rng(0), deepcopy(labels)
    for one in labels.instances:
        one.scale = rng.uniform(1e-5, 0.1)
        one.curves = rng.uniform(5, 50, (3, 2)), rng.uniform(5, 50, (4, 2))
    labels.instances[1].points[2] = np.nan
    fa.write(labels, folder / "faces.tps")
    script = f"""{setup}
        a <- readland.tps("faces.tps", "ID", negNA = TRUE, readcurves = TRUE, warnmsg = FALSE)
        cat(dimnames(a)[[3]], "\\n", sprintf("%.17g", aperm(a, c(2, 1, 3))))"""
    printed = subprocess.check_output(["Rscript", "-e", script], cwd=folder, text=True)
    names, values = printed.splitlines()
    assert names.split() == [one.image.rpartition(".")[0] for one in labels.instances]
    seen = np.array(values.replace("NA", "nan").split(), float).reshape(
        len(labels.instances), -1, 2
    )
    for points, one in zip(seen, labels.instances, strict=True):
        points /= one.scale
        points[:, 1] = image_info(labels.folder / one.image).height - points[:, 1]
        np.testing.assert_allclose(points, np.concatenate([one.points, *one.curves]), atol=1e-8)
    return seen[:, : len(labels.schema)]


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--r-setup", default="library(geomorph)", help="defines readland.tps")
    setup = parser.parse_args().r_setup
    labels = fa.read(sample_folder() / "landmarks.csv")
    truth = np.array([one.points for one in labels.instances])
    with tempfile.TemporaryDirectory() as scratch:
        for name, seen, allowed in [
            ("dlib, after training", with_dlib(labels, Path(scratch)), 1),
            ("pycocotools", with_pycocotools(labels, Path(scratch)), 0),
            ("sleap-io", with_sleap_io(labels, Path(scratch)), 0),
            ("geomorph", with_geomorph(labels, Path(scratch), setup), 1e-8),
        ]:
            distance = np.nanmean(np.linalg.norm(seen - truth, axis=2))
            print(f"{name}: {distance:.2g} px from our points on average")
            assert distance <= allowed and np.isnan(seen).sum() == 2 * (name == "geomorph")


if __name__ == "__main__":
    main()
