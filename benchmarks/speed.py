"""Turnaround and alignment times beside dlib and menpofit, in one run.

    python benchmarks/speed.py PEERS_PYTHON [DATASET...]

It needs `dlib-bin`. The peers train in a Python of their own, as docs/performance.md describes.
"""

import argparse
import json
import subprocess
from pathlib import Path

import dlib
import numpy as np
from peer_timing import LABELS, turnaround
from PIL import Image
from shared_data import NAMES, dataset, geometric_mean, labels, referee
from timing import seconds

from napari_facealign import engine
from napari_facealign.engine.shape import to_complex, to_xy

TESTS = range(30, 50)
SETTINGS = {
    "dlib": ("dlib-ert", "dlib-ert-shallow"),
    "menpofit": ("menpofit-patch-aam", "menpofit-patch-aam-fine"),
}


def time_peer(python, family, name):
    """The times of the peer's faster setting."""
    script = Path(__file__).with_name("peer_timing.py")
    runs = [
        json.loads(subprocess.check_output([python, script, s, name])) for s in SETTINGS[family]
    ]
    return [min(run[key] for run in runs) for key in ("turnaround", "from_start")]


def time_ours(name):
    data = dataset(name)
    tool = referee.Product(data, "auto")
    for part in (range(LABELS - 5), *([n] for n in range(LABELS - 5, LABELS - 1))):
        tool.learn(*labels(data, part), None)
    result, model = {"turnaround": turnaround(tool, data)}, tool.model
    images, shapes = labels(data, TESTS)
    shape_model = model.shape_model
    starts = [to_xy(shape_model.pose_of(to_complex(s))(shape_model.mean + 0.05)) for s in shapes]
    result["from_start"] = np.median(
        [seconds(model.align, image, start) for image, start in zip(images, starts, strict=True)]
    )
    result["whole"] = [seconds(model.align, image) for image in images]
    if name in ("imm", "london"):
        detector = dlib.get_frontal_face_detector()
        greys = [np.array(Image.fromarray(image).convert("L")) for image in images]
        result["detector"] = np.median([seconds(detector, grey) for grey in greys])
    return result


def main():
    parser = argparse.ArgumentParser(description=__doc__.splitlines()[0])
    parser.add_argument("peers_python")
    parser.add_argument("datasets", nargs="*", default=NAMES)
    args = parser.parse_args()
    engine.compile_kernels()
    print(
        "ms         turnaround: ours   dlib  menpofit | from a start: ours  dlib  menpofit"
        " | whole: median   mean  dlib"
    )
    turnarounds, fits = [], []
    for name in args.datasets:
        # Back to back, because a machine's speed drifts within minutes.
        dlib_turn, dlib_fit = time_peer(args.peers_python, "dlib", name)
        ours = time_ours(name)
        menpo_turn, menpo_fit = time_peer(args.peers_python, "menpofit", name)
        turnarounds.append(min(dlib_turn, menpo_turn) / ours["turnaround"])
        fits.append(menpo_fit / ours["from_start"])
        row = [ours["turnaround"], dlib_turn, menpo_turn, ours["from_start"], dlib_fit, menpo_fit]
        row += [
            np.median(ours["whole"]),
            np.mean(ours["whole"]),
            ours.get("detector", np.nan) + dlib_fit,
        ]
        widths = (17, 7, 9, 21, 5, 9, 16, 6, 5)
        print(
            f"{name:10}",
            *(f"{1000 * v:{w}.1f}" for v, w in zip(row, widths, strict=True)),
            flush=True,
        )
    print(f"turnaround: {geometric_mean(turnarounds):.2f}x the faster peer's speed")
    print(f"from a start: {geometric_mean(fits):.1f}x menpofit's speed")


if __name__ == "__main__":
    main()
