"""Set the scale from two clicks and the length between them."""

from functools import partial

import numpy as np
from qtpy.QtCore import Qt
from qtpy.QtWidgets import (
    QComboBox,
    QDialog,
    QDialogButtonBox,
    QDoubleSpinBox,
    QFormLayout,
    QLineEdit,
)

from ..labels import Points
from ..workflow.scale import set_scale
from .bench import Bench, Prompt


def ask(bench: Bench) -> None:
    texts = [f"Click {end} end of a known length." for end in ("one", "the other")]
    bench.ask(Prompt(texts, partial(_ask_length, bench)))


def _ask_length(bench: Bench, ends: list[Points]) -> None:
    session, dialog = bench.session, QDialog(bench.dock)
    length, unit, scope = QDoubleSpinBox(), QLineEdit("mm"), QComboBox()
    length.setDecimals(4)
    length.setRange(1e-4, 1e9)
    length.setValue(1)
    scope.addItems(["This image", "All images in the list"])
    kinds = QDialogButtonBox.StandardButton
    buttons = QDialogButtonBox(kinds.Ok | kinds.Cancel)
    buttons.accepted.connect(dialog.accept)
    buttons.rejected.connect(dialog.reject)
    form = QFormLayout(dialog)
    for text, field, tip in (
        ("Length", length, "The true distance between your two clicks"),
        ("Unit", unit, "Of that length"),
        ("For", scope, "Filter the list first to choose some of the images"),
    ):
        field.setToolTip(tip)
        form.addRow(text, field)
    form.addRow(buttons)

    def store() -> None:
        keys = session.worklist.shown if scope.currentIndex() else [*filter(None, [session.key])]
        size = set_scale(session, keys, np.array(ends), length.value(), unit.text())
        bench.say(f"A pixel is {size:.5g} {unit.text()} on {len(keys):,} image(s).")

    dialog.setWindowTitle("Set the scale")
    dialog.setAttribute(Qt.WidgetAttribute.WA_DeleteOnClose)
    dialog.accepted.connect(partial(bench.attempt, store))
    dialog.open()  # not `exec`, which would wait inside napari's handling of the click
    length.setFocus()
    length.selectAll()
