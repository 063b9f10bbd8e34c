"""The commands that change the landmarks themselves."""

from functools import partial

from qtpy.QtCore import Qt
from qtpy.QtGui import QCursor
from qtpy.QtWidgets import QInputDialog, QMenu

from ..labels import FaceAlignError, Points
from ..workflow import geometry, landmark_edits
from .actions import ask_pair
from .bench import Bench, Prompt


def rename(bench: Bench) -> None:
    landmark = _selected(bench)
    old = bench.session.schema.landmarks[landmark]
    name, confirmed = QInputDialog.getText(bench.dock, "Rename the landmark", "Name", text=old)
    if confirmed:
        landmark_edits.rename(bench.session, landmark, name)


def remove(bench: Bench) -> None:
    order = list(range(len(bench.session.schema)))
    name = bench.session.schema.landmarks[order.pop(_selected(bench))]
    bench.editor.select(None)
    landmark_edits.rearrange(bench.session, order)
    bench.say(f"“{name}” is removed from every image. Undo or Restore brings it back.")


def shift(bench: Bench, step: int) -> None:
    order, landmark = list(range(len(bench.session.schema))), _selected(bench)
    if landmark + step in order:
        order.insert(landmark + step, order.pop(landmark))
        landmark_edits.rearrange(bench.session, order)
        bench.editor.selected = landmark + step


def restore(bench: Bench) -> None:
    session = bench.session

    def offer(removed: dict[int, str]) -> None:
        if not removed:
            raise FaceAlignError("No landmark has been removed.")
        menu = QMenu(bench.dock)
        menu.setAttribute(Qt.WidgetAttribute.WA_DeleteOnClose)
        for landmark_id, name in removed.items():
            bring_back = partial(landmark_edits.bring_back, session, landmark_id, name)
            menu.addAction(name.replace("&", "&&"), bring_back)
        menu.popup(QCursor.pos())

    bench.run(lambda _: session.project.removed_landmarks(), offer)


def add(bench: Bench) -> None:
    def clicked(places: list[Points]) -> None:
        landmark_edits.add(bench.session, places[0], bench.editor.active)

    bench.ask(Prompt(["Click where the new landmark is."], clicked))


def toggle_edge(bench: Bench) -> None:
    ask_pair(bench, "join or part", partial(landmark_edits.toggle_edge, bench.session))


def toggle_mirror(bench: Bench) -> None:
    ask_pair(bench, "pair or unpair", partial(landmark_edits.toggle_mirror, bench.session))


def suggest_mirror(bench: Bench) -> None:
    session, shape = bench.session, bench.editor.reference
    if shape is None:
        raise FaceAlignError("Accept an image first: the pairs come from the mean shape.")

    def found(pairs: list[tuple[int, int]]) -> None:
        if not pairs:
            raise FaceAlignError("The mean shape is not symmetric, so it suggests no pairs.")
        landmark_edits.link(session, session.schema.edges, pairs)
        bench.say(f"Found {len(pairs)} mirror pairs. Check them in the list, or undo.")

    bench.run(lambda _: geometry.suggest_mirror(shape), found)


def _selected(bench: Bench) -> int:
    if bench.session.page is None:  # the indices may be about to change
        raise FaceAlignError("Still saving the last change. Try again.")
    if (landmark := bench.editor.selected) is None:
        raise FaceAlignError("Select a landmark first.")
    return landmark
