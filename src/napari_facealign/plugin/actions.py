"""The commands that need more than one call: a dialog, some clicks, or the camera."""

from collections.abc import Callable
from typing import Any

import numpy as np
from qtpy.QtWidgets import QApplication

from ..labels import FaceAlignError, Points, State
from ..workflow import edits, geometry, landmark_edits, proposing
from ..workflow.editor import Editor
from ..workflow.templates import TEMPLATES, Template
from .bench import Bench, Prompt


def on_point(edit: Callable[[Editor], object]) -> Callable[[Bench], object]:
    """An edit of the point under the mouse, or else of the selected one."""

    def run(bench: Bench) -> None:
        if (hit := bench.gestures.hovered) is not None and not bench.editor.dragging:
            bench.editor.select(hit[1], hit[0])
        edit(bench.editor)

    return run


def selecting(select: Callable[[Editor], object]) -> Callable[[Bench], object]:
    """A change of selection, after which the selected point is brought into view."""

    def run(bench: Bench) -> None:
        editor = bench.editor
        bench.gestures.unhover()
        select(editor)
        if editor.record is not None and editor.selected is not None:
            bench.canvas.reveal(editor.positions(editor.record)[editor.selected])

    return run


def nudging(dx: float, dy: float) -> Callable[[Bench], object]:
    """Steps are in screen pixels, so zooming in makes them finer."""
    return lambda bench: bench.editor.nudge(dx / bench.canvas.zoom, dy / bench.canvas.zoom)


def in_panel(title: str, act: Callable[[Any], object]) -> Callable[[Bench], object]:
    return lambda bench: bench.dock.folds[title].use(act)


def entering(title: str) -> Callable[[Bench], object]:
    return lambda bench: bench.dock.folds[title].enter()


def cancel(bench: Bench) -> None:
    if (focus := QApplication.focusWidget()) and bench.dock.isAncestorOf(focus):
        focus.clearFocus()
    bench.ask(None)
    bench.gestures.unhover()
    bench.editor.cancel_drag()
    bench.editor.select(None)


def toggle_overlay(bench: Bench) -> None:
    bench.canvas.overlay.set_visible(not bench.canvas.overlay.visible)
    bench.restate()


def toggle_follow(bench: Bench) -> None:
    follow = bench.session.settings["follow"] is False
    bench.session.keep("follow", follow)
    bench.restate()
    bench.say(f"Proposed points now {'follow' if follow else 'ignore'} your drags.")


def use_template(bench: Bench) -> None:
    """Land a template on the face in the image or, if none is found, ask for three clicks."""
    session, page = bench.session, bench.session.page
    if page is None or page.picture is None:
        return
    if session.worklist.accepted:
        raise FaceAlignError("A template can only start a project, and this one has labels.")
    template, pixels = TEMPLATES[bench.template], page.picture.pixels

    def start(points: Points, pins: dict[int, Points]) -> None:
        record = proposing.sketched(page.key, points, proposing.IN_PLACE).record
        record = edits.placed(record, list(pins), points[list(pins)])
        bench.canvas.frame_next()
        landmark_edits.start_from(session, template.schema, record)

    def searched(points: Points | None) -> None:
        if session.page is not page:
            return
        if points is not None:
            start(points, {})
        else:
            bench.say("No face was found, so three clicks will place the template.")
            _ask_three(bench, template, start)

    bench.run(lambda _: proposing.on_face(template, pixels), searched)


def place_by_clicks(bench: Bench) -> None:
    """Put the usual shape on an object by clicking three of its landmarks."""
    editor, page = bench.editor, bench.session.page
    shape = editor.reference
    if shape is None and editor.record is not None:
        shape = editor.record.points
    if page is None or shape is None or not np.isfinite(shape).any():
        raise FaceAlignError("Label one image, or choose a template, first.")

    def start(points: Points, pins: dict[int, Points]) -> None:
        record = proposing.sketched(page.key, points, proposing.IN_PLACE).record
        editor.start_over(edits.with_points(record, list(pins), points[list(pins)], State.PLACED))

    _ask_three(bench, Template(bench.session.schema, shape), start)


def _ask_three(
    bench: Bench, template: Template, start: Callable[[Points, dict[int, Points]], None]
) -> None:
    landmarks = geometry.spread_landmarks(template.points)

    def clicked(places: list[Points]) -> None:
        pins = dict(zip(landmarks, places, strict=True))
        start(geometry.bend(template.points, pins, rigidity=proposing.RIGID), pins)

    texts = [f"Click landmark “{template.schema.landmarks[index]}”." for index in landmarks]
    bench.ask(Prompt(texts, clicked, guide=(template, landmarks)))


def add_instance(bench: Bench) -> None:
    text = "Click the middle of the next object."
    bench.ask(Prompt([text], lambda places: bench.editor.add_instance(places[0])))


def respace(bench: Bench) -> None:
    ask_pair(bench, "respace between", lambda pair: bench.editor.respace(*pair))


def ask_pair(bench: Bench, purpose: str, then: Callable[[tuple[int, int]], object]) -> None:
    texts = [f"Click the {which} of two landmarks to {purpose}." for which in ("first", "second")]
    bench.ask(Prompt(texts, lambda pair: then((pair[0], pair[1])), on_points=True))
