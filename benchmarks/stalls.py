"""The longest pause of the real window during each piece of work, while it keeps redrawing.

    xvfb-run -s "-screen 0 1366x768x24" python benchmarks/stalls.py CASE

A pause is the time between two ticks of a 5 ms timer, so it counts napari's drawing and whatever
another thread keeps the interpreter for. The case `napari` shows its own pauses, with no plugin.
"""

import argparse
import time
from collections.abc import Callable
from functools import partial
from pathlib import Path

import napari
import numpy as np
from cases import CASES, run_prepared
from qtpy.QtCore import QTimer
from robot import Robot


class Watch:
    def __init__(self, robot: Robot) -> None:
        self._robot, self._ticks = robot, [0.0]
        self._heart, self._hand = QTimer(), QTimer()
        self._heart.timeout.connect(lambda: self._ticks.append(time.perf_counter()))
        self._heart.start(5)
        self._hand.timeout.connect(robot.canvas.update)
        self._hand.start(200)

    def __call__(self, title: str, act: Callable[[], object], busy: Callable[[], object]) -> None:
        self._ticks = [start := time.perf_counter()]
        act()
        self._robot.until(lambda: len(self._ticks) > 30)
        while busy():
            self._robot.until(lambda: not busy())
            self._robot.pause(0.1)
        longest, seconds = np.diff(self._ticks).max() * 1000, time.perf_counter() - start
        print(f"{longest:5.0f} ms  {title} ({seconds:.1f} s)", flush=True)


def napari_alone(robot: Robot, watch: Watch) -> None:
    viewer, rng = robot.viewer, np.random.default_rng(0)
    for title, act in {
        "its first image": partial(viewer.add_image, np.zeros((1350, 1350, 3), np.uint8)),
        "its first vectors": partial(viewer.add_vectors, rng.uniform(0, 99, (99, 2, 2))),
        "its first points": partial(viewer.add_points, rng.uniform(0, 1350, (189, 2))),
        "redrawing": lambda: None,
    }.items():
        watch(title, act, lambda: False)


def work_through(robot: Robot, watch: Watch, folder: Path) -> None:
    def add_dock() -> None:
        _, robot.dock = robot.viewer.window.add_plugin_dock_widget("napari-facealign", "Landmarks")

    watch("opening the dock", add_dock, lambda: robot.dock.loader.busy)
    dock, bench, step = robot.dock, robot.dock.bench, partial(watch, busy=lambda: robot.busy)
    step("the first project, with napari's first layers", partial(bench.open, folder))
    watch("the first model", lambda: None, lambda: robot.busy or bench.session.model is None)
    step("opening a project again", partial(bench.open, folder))
    watch("the model again", lambda: None, lambda: robot.busy or bench.session.model is None)
    for title, fold in dock.folds.items():
        watch(f"unfolding {title}", fold.toggle, lambda f=fold: robot.busy or previews(f.panel))
        fold.toggle()

    def command(name: str, title: str = "") -> None:
        step(title or name, partial(dock.keys.perform, name))

    for title in ("least confident first", "most different first", "by name"):
        command("Order", f"ordering {title}")
    command("Next suspect", "checking the labels")
    command("Contact sheet")
    sheet = dock.unfold("Review").sheet
    step("accepting a page of it", lambda: (sheet.grid.selectAll(), sheet.accept_ticked()))
    sheet.close()
    command("Undo", "undoing that")
    command("Start a blind check")
    step("leaving it", dock.unfold("Blind check").desk.leave)
    exchange, out = dock.unfold("Import and export"), folder.parent
    step("exporting", partial(exchange.export_to, out / "labels.csv"))
    exchange.replace.setChecked(True)
    step("importing", partial(exchange.import_files, [out / "labels.csv"]))
    dock.unfold("Landmarks")
    for name in ("Suggest pairs", "Landmark down", "Remove landmark", "Undo"):
        bench.editor.select(3)
        command(name)
    step("looking for a face", partial(bench.run, partial(find_face, bench.session.page.picture)))
    augment = dock.unfold("Augment")
    augment.copies.setValue(1)
    if len(bench.session.worklist.keys) < 1000:
        step("augmenting", partial(augment.write_to, out / "augmented"))


def previews(panel: object) -> bool:
    return getattr(panel, "busy", False)


def find_face(picture: object, _: object) -> None:
    """What a template does first, and only in a project with no labels."""
    from napari_facealign.workflow.proposing import on_face
    from napari_facealign.workflow.templates import TEMPLATES

    on_face(TEMPLATES["Face, 68 points"], picture.pixels)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("case", choices=[*CASES, "napari"])
    parser.add_argument("--prepared", type=Path, help=argparse.SUPPRESS)
    options = parser.parse_args()
    if options.case != "napari" and not options.prepared:
        run_prepared(__file__, options.case, images=20, labels=8)
        return
    robot = Robot()
    robot.pause(1)
    watch = Watch(robot)
    if options.prepared:
        work_through(robot, watch, options.prepared)
    else:
        napari_alone(robot, watch)
    napari.Viewer.close_all()


if __name__ == "__main__":
    main()
