"""Label a dataset in the real window with mouse and keys, and count the drags.

    xvfb-run -s "-screen 0 1366x768x24" python benchmarks/label_in_window.py wings

The first image is clicked in. On the others the worst point is dragged until all are within the
dataset's tolerance. The annotator is a script that knows the true points.
"""

import argparse
import tempfile
from pathlib import Path

import numpy as np
from review_data import Dataset
from robot import Robot

from napari_facealign.labels import Points


def define(robot: Robot, data: Dataset, truths: dict[str, Points]) -> None:
    """Click in the landmarks on the first image that shows them all."""
    while np.isnan(truth := truths[robot.session.key.image]).any():
        robot.key("d")
        robot.settle()
    for count, point in enumerate(truth, 1):
        robot.editor.wait_until_idle(training=False)
        if robot.editor.pick(point, 8 / robot.bench.canvas.zoom):  # too near another to click
            robot.key("n")
        robot.click(point)
        robot.until(lambda count=count: len(robot.session.schema) == count, timeout=10)
    robot.settle()
    robot.key("Return")
    robot.settle(training=True)
    robot.key("shift+k")
    robot.settle(training=True)
    print(f"{len(robot.session.schema.mirror)} mirror pairs suggested, of which ", end="")
    print(f"{len(set(robot.session.schema.mirror) & set(data.schema.mirror))} are the dataset's")


def correct(robot: Robot, truth: Points, tolerance: float) -> int:
    editor = robot.editor
    tolerance *= np.sqrt(np.nanvar(truth, axis=0).sum())
    for hidden in np.flatnonzero(np.isnan(truth[:, 0])):
        editor.select(int(hidden))
        robot.send("mousemove", 5, 5)
        robot.bench.gestures.unhover()
        robot.key("m")
    for drags in range(3 * len(truth)):
        robot.until(lambda: not editor.refitter.busy)
        error = np.linalg.norm(editor.record.points - truth, axis=1)
        if np.nanmax(error) <= tolerance:
            return drags
        worst = int(np.nanargmax(error))
        start = editor.record.points[worst]
        if not (robot.sees(start) and robot.sees(truth[worst])):
            robot.key("f")
        if not robot.sees(start):
            robot.bench.canvas.reveal(start)
        editor.select(worst)  # as Q and E would, to tell it from a point in the same place
        robot.drag(start, truth[worst])
    raise RuntimeError(f"{robot.session.key.image} could not be corrected")


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("dataset")
    parser.add_argument("--images", type=int, default=30)
    parser.add_argument("--screenshots", type=Path, help="a folder for one picture of each image")
    options = parser.parse_args()
    with tempfile.TemporaryDirectory() as scratch:
        folder = Path(scratch, options.dataset)
        data, robot = Dataset(options.dataset), Robot()
        truths = data.copy(folder, options.images)
        robot.open(folder)
        define(robot, data, truths)
        drags = []
        while robot.session.worklist.accepted < options.images:
            name = robot.session.key.image
            if options.screenshots:
                robot.screenshot(options.screenshots / f"{Path(name).stem}.png")
            drags.append(correct(robot, truths[name], data.tolerance))
            print(drags[-1], end=" ", flush=True)
            robot.key("Return")
            robot.settle()
        print(f"\n{np.mean(drags):.1f} drags per image, {np.mean(drags[-10:]):.1f} on the last ten")
        robot.viewer.close()


if __name__ == "__main__":
    main()
