"""How the real window feels while the trainer runs: xvfb-run python benchmarks/feel.py CASE"""

import argparse
import os
import subprocess
import sys
import tempfile
import time
from collections import defaultdict
from collections.abc import Callable
from functools import wraps
from pathlib import Path
from typing import Any

import numpy as np
from PIL import Image
from qtpy.QtCore import Qt, QTimer
from qtpy.QtTest import QTest
from robot import Dataset, Robot

from napari_facealign.labels import Instance, Labels, State
from napari_facealign.plugin import backdrop, bench, canvas, gestures, keys
from napari_facealign.project import Project

CASES = {  # dataset, images, seconds of looking before each drag
    "68": ("lfpw", 21, 0.8),
    "189": ("london", 21, 0.8),
    "24mp": ("london", 12, 1.5),
    "share": ("london", 9, 2.0),
    "first-run": ("london", 5, 0.3),
}
CALLS = ("_poll", "perform", "_move_point", "draw", "_sharpen")
spent: dict[str, list[float]] = defaultdict(list)


def clock(owner: Any, name: str) -> None:
    """Time every call of one of the functions through which Qt enters our code."""
    function = getattr(owner, name)

    @wraps(function)
    def timed(*args: Any) -> Any:
        start = time.perf_counter()
        result = function(*args)
        spent[name].append(time.perf_counter() - start)
        return result

    setattr(owner, name, timed)


def prepare(case: str, folder: Path) -> None:
    data = Dataset(CASES[case][0], folder, CASES[case][1])
    first, points = next(iter(data.truth.items()))
    if case == "24mp":
        for name in data.truth:
            large = Image.new("RGB", (6000, 4000), "lightgrey")
            large.paste(Image.open(folder / name).resize((4000, 4000)), (1000, 0))
            large.save(folder / name, quality=92)
        points = np.add((points + 0.5) * 4000 / 1350 - 0.5, (1000, 0))
    states = np.full(len(points), State.PLACED, np.uint8)
    with Project(folder) as project:
        project.import_labels(Labels(data.schema, [Instance(first, points, states)]))


def until_on_screen(robot: Robot, act: Callable[[], object], shown: Callable[[], object]) -> float:
    frames: list[float] = []
    robot.canvas.frameSwapped.connect(lambda: shown() and frames.append(time.perf_counter()))
    start = time.perf_counter()
    act()
    robot.until(lambda: frames)
    robot.canvas.frameSwapped.disconnect()
    return frames[0] - start


def label(case: str, folder: Path) -> None:
    robot = Robot()
    robot.open(folder)
    print(f"opening the project took {spent['open'][0] * 1000:.0f} ms")
    session, editor = robot.session, robot.editor
    robot.pause(1)  # napari compiles its shaders for the new layers
    spent.clear()
    beats, heart = [time.perf_counter()], QTimer()
    heart.timeout.connect(lambda: beats.append(time.perf_counter()))
    heart.start(5)
    robot.until(lambda: editor.record and editor.record.model_version)
    print(f"first proposal after {time.perf_counter() - beats[0]:.1f} s")
    training = []
    for _ in range(CASES[case][1] - 2):
        robot.pause(CASES[case][2])
        point = editor.record.points[8]
        robot.drag(point, point + 12 / robot.bench.canvas.zoom, steps=4)
        robot.pause(0.1)
        training.append(session.trainer.busy)
        spent["enter"].append(
            until_on_screen(
                robot,
                lambda: QTest.keyClick(robot.canvas, Qt.Key.Key_Return),
                lambda key=session.key: (
                    session.key != key and editor.record and robot.bench.canvas.up_to_date
                ),
            )
        )
    spent["gaps"] = list(np.diff(beats))
    spent["ours"] = [t for n in CALLS for t in spent[n]]
    print(f"the trainer was running at {sum(training)} of {len(training)} Enters")
    for name, title in (
        ("enter", "Enter to the next proposal on screen"),
        ("perform", "of which before napari draws"),
        ("_move_point", "our work per mouse move"),
        ("ours", "any one call of ours"),
        ("gaps", "pauses of the window, with napari's drawing"),
    ):
        median, high, longest = np.percentile(spent[name], [50, 95, 100]) * 1000
        print(f"{title}: median {median:.0f}, 95% {high:.0f}, longest {longest:.0f} ms")
    robot.viewer.close()


def open_many(folder: Path) -> None:
    folder.mkdir()
    Image.new("RGB", (640, 480), "grey").save(seed := folder / "0.jpg")
    for number in range(1, 100_000):
        if number % 50_000 == 0:  # a file can have only so many links
            Image.open(seed).save(seed := folder / f"{number}.jpg")
        else:
            (folder / f"{number}.jpg").hardlink_to(seed)
    robot = Robot()
    start = time.perf_counter()
    robot.viewer.window.add_plugin_dock_widget("napari-facealign", "Landmarks")
    print(f"the empty dock opened in {time.perf_counter() - start:.2f} s")
    robot.pause(0.5)
    start = time.perf_counter()
    robot.open(folder)
    robot.canvas.repaint()
    print(f"first of 100,000 images on screen after {time.perf_counter() - start:.2f} s")
    robot.settle()
    start = time.perf_counter()
    robot.dock.unfold("Images").repaint()
    print(f"list unfolded in {(time.perf_counter() - start) * 1000:.0f} ms")
    robot.viewer.close()


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("case", choices=[*CASES, "100000"])
    parser.add_argument("--prepared", type=Path, help=argparse.SUPPRESS)
    options = parser.parse_args()
    if options.prepared:
        clock(bench.Bench, "_poll")
        clock(canvas.Canvas, "draw")
        clock(bench.Bench, "open")
        clock(keys, "perform")
        clock(gestures.Gestures, "_move_point")
        clock(backdrop.Backdrop, "_sharpen")
        label(options.case, options.prepared)
        return
    with tempfile.TemporaryDirectory() as scratch:
        folder = Path(scratch, "slow-share" if options.case == "share" else "images")
        if options.case == "100000":
            open_many(folder)
            return
        prepare(options.case, folder)
        environment = dict(os.environ)
        if options.case == "share":
            shim = environment["LD_PRELOAD"] = f"{scratch}/slow_files.so"
            source = Path(__file__).with_name("slow_files.c")
            subprocess.run(["cc", "-shared", "-fPIC", "-o", shim, source], check=True)
        elif options.case == "first-run":
            environment["NUMBA_CACHE_DIR"] = f"{scratch}/kernels"
        command = [sys.executable, __file__, options.case, "--prepared", str(folder)]
        subprocess.run(command, env=environment, check=True)


if __name__ == "__main__":
    main()
