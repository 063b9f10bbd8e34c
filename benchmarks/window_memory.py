"""The memory of the window and its trainer while 2,000 images are accepted one after another.

xvfb-run -s "-screen 0 1366x768x24" python benchmarks/window_memory.py
"""

import tempfile
from pathlib import Path

import psutil
from PIL import Image
from qtpy.QtCore import Qt
from qtpy.QtTest import QTest
from review_data import Dataset
from robot import Robot

IMAGES, LABELLED = 2000, 8


def main(folder: Path) -> None:
    data = Dataset("openfield")
    data.label(folder, truth := data.copy(folder, LABELLED), LABELLED)
    suffix = Path(next(iter(truth))).suffix
    for number in range(IMAGES + 1):  # of many sizes, so that no buffer serves twice running
        with Image.open(data.folder / data.images[number % len(data.images)]) as image:
            image.crop((0, 0, image.width - number % 7, image.height)).save(
                folder / f"then_{number}{suffix}"
            )
    robot = Robot()
    robot.open(folder)
    robot.dock.unfold("Images")
    for number in range(1, IMAGES + 1):
        robot.until(lambda: robot.editor.record and robot.editor.record.model_version, timeout=600)
        QTest.keyClick(robot.canvas, Qt.Key.Key_Return)
        robot.pause(0.01)
        if number % 250 == 0:
            window, trainer = (
                psutil.Process(pid).memory_info().rss / 1e6
                for pid in (None, robot.session.trainer.pid)
            )
            done = robot.session.worklist.accepted - LABELLED
            print(
                f"{done:5} accepted: window {window:.0f} MB, trainer {trainer:.0f} MB", flush=True
            )
    robot.viewer.close()


if __name__ == "__main__":
    with tempfile.TemporaryDirectory() as scratch:
        main(Path(scratch, "images"))
