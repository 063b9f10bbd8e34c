"""Enter and mouse moves in the real window, while the trainer runs.

xvfb-run -s "-screen 0 1366x768x24" python benchmarks/feel.py CASE
"""

import argparse
import time
from collections.abc import Callable
from dataclasses import replace
from functools import wraps
from pathlib import Path
from typing import Any

import numpy as np
from cases import CASES, run_prepared
from qtpy.QtCore import Qt
from qtpy.QtTest import QTest
from robot import Robot

ENTERS = 20
LOOKING = {"24mp": 1.0, "share": 1.5}  # seconds before each drag, and else half a second


class Meter:
    """The time spent in the functions through which Qt enters our code."""

    def __init__(self) -> None:
        from napari_facealign.plugin import bench, canvas, gestures, keys

        self._spent, self._depth = 0.0, 0
        self.moves: list[float] = []
        self._clock(bench.Bench, "poll")
        self._clock(canvas.Canvas, "draw")
        self._clock(keys, "perform")
        self._clock(gestures.Gestures, "_move_point")

    def take(self) -> float:
        spent, self._spent = self._spent, 0.0
        return spent

    def _clock(self, owner: Any, name: str) -> None:
        function = getattr(owner, name)

        @wraps(function)
        def timed(*args: Any) -> None:
            start, self._depth = time.perf_counter(), self._depth + 1
            function(*args)
            self._depth -= 1
            self._spent += 0 if self._depth else time.perf_counter() - start
            if name == "_move_point":
                self.moves.append(time.perf_counter() - start)

        setattr(owner, name, timed)


def until_on_screen(robot: Robot, act: Callable[[], object], shown: Callable[[], object]) -> float:
    frames: list[float] = []

    def swapped() -> None:
        if shown() and robot.bench.canvas.up_to_date:
            frames.append(time.perf_counter())

    robot.canvas.frameSwapped.connect(swapped)
    start = time.perf_counter()
    act()
    robot.until(lambda: frames)
    robot.canvas.frameSwapped.disconnect(swapped)
    return frames[0] - start


def keep_training(robot: Robot) -> None:
    """Move the first label a little, since the trainer would else finish between two Enters."""
    session = robot.session
    project, first = session.project, session.worklist.keys[0]

    def move() -> None:
        project.save(first, [replace(r, points=r.points + 0.01) for r in project.load(first)])

    if not session.trainer.busy:
        session.saver.write(move, lambda _: session.trainer.request())
        robot.until(lambda: session.trainer.busy)
        robot.pause(0.17)  # it waits a moment before it starts


def label(case: str, folder: Path) -> None:
    meter, robot = Meter(), Robot()
    robot.open(folder)
    session, editor, start = robot.session, robot.editor, time.perf_counter()
    robot.until(lambda: editor.record and editor.record.model_version)
    print(f"first proposal after {time.perf_counter() - start:.1f} s")
    enters, ours, moves, training = [], [], [], 0
    for _ in range(ENTERS):
        robot.pause(LOOKING.get(case, 0.5))
        point = editor.record.points[8]
        robot.move(point, "mousedown", 1)
        keep_training(robot)
        for step in range(1, 5):
            meter.take()
            robot.move(point + 3 * step / robot.bench.canvas.zoom)
            robot.until(lambda: not editor.refitter.busy and robot.bench.canvas.up_to_date)
            moves.append(meter.take())
        robot.send("mouseup", 1)
        robot.pause(0.1)
        keep_training(robot)
        meter.take()
        enters.append(
            until_on_screen(
                robot,
                lambda: QTest.keyClick(robot.canvas, Qt.Key.Key_Return),
                lambda key=session.key: session.key != key and editor.record,
            )
        )
        ours.append(meter.take())
        training += session.trainer.busy
    print(f"the trainer was running at {training} of {ENTERS} Enters")
    for title, seconds in {
        "Enter to the next proposal on screen": enters,
        "of which ours": ours,
        "our work per mouse move": meter.moves,
        "with showing its refit, as when the mouse then rests": moves,
    }.items():
        median, high, longest = np.percentile(seconds, [50, 95, 100]) * 1000
        print(f"{title}: median {median:.0f}, 95% {high:.0f}, longest {longest:.0f} ms")
    robot.viewer.close()


def open_many(folder: Path) -> None:
    robot = Robot()
    _, robot.dock = robot.viewer.window.add_plugin_dock_widget("napari-facealign", "Landmarks")
    robot.until(lambda: not robot.dock.loader.busy)
    bench = robot.bench
    seconds = until_on_screen(robot, lambda: bench.open(folder), lambda: bench.canvas.layers)
    print(f"first of 100,000 images on screen after {seconds:.2f} s")
    robot.viewer.close()


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("case", choices=CASES)
    parser.add_argument("--prepared", type=Path, help=argparse.SUPPRESS)
    options = parser.parse_args()
    if not options.prepared:
        run_prepared(__file__, options.case, images=ENTERS + 2, labels=1)
    elif options.case == "100000":
        open_many(options.prepared)
    else:
        label(options.case, options.prepared)


if __name__ == "__main__":
    main()
