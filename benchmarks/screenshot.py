"""Make docs/images/window.png from the London set: xvfb-run python benchmarks/screenshot.py

The photo is from the Face Research Lab London Set, DeBruine and Jones 2017, CC BY 4.0.
"""

import tempfile
from pathlib import Path

import numpy as np
from review_data import Dataset
from robot import Robot

LABELLED = 5


def main(folder: Path) -> None:
    data = Dataset("london")
    data.label(folder, truths := data.copy(folder, 30), LABELLED)
    robot = Robot()
    robot.open(folder)
    robot.settle(training=True)
    robot.dock.unfold("Images")
    truth = truths[robot.session.key.image]
    for drag in range(5):
        points = robot.editor.record.points
        worst = np.linalg.norm(points - truth, axis=1).argmax()
        robot.drag(points[worst], truth[worst], release=drag < 4)
        robot.settle()
    (images := Path(__file__).parents[1] / "docs" / "images").mkdir(exist_ok=True)
    robot.screenshot(images / "window.png")
    robot.send("mouseup", 1)
    robot.viewer.close()


if __name__ == "__main__":
    with tempfile.TemporaryDirectory() as scratch:
        main(Path(scratch, "london"))
