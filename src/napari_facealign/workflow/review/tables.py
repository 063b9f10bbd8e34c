"""The figures of an evaluation and of a blind check, as tables and sentences."""

from collections.abc import Sequence
from pathlib import Path
from typing import NamedTuple

import numpy as np

from ...formats.staging import staged
from ...formats.table import write_cell
from ...labels import Points, State
from ..wording import some
from .agreement import Agreement
from .evaluation import Evaluation

_FEW_PAIRS = 10


class Figures(NamedTuple):
    """One row for each landmark. NaN is an empty cell."""

    header: list[str]
    rows: list[tuple[str, int, list[float]]]  # a name, a count and the other columns

    def csv(self) -> str:
        return "".join(",".join(row) + "\n" for row in self._cells("{:.6g}", "", guard=True))

    def text(self) -> str:
        cells = self._cells("{:.2f}", "-")
        widths = [max(map(len, column)) for column in zip(*cells, strict=True)]
        return "\n".join(
            "  ".join([row[0].ljust(widths[0]), *map(str.rjust, row[1:], widths[1:], strict=True)])
            for row in cells
        )

    def _cells(self, number: str, nothing: str, *, guard: bool = False) -> list[list[str]]:
        word = write_cell if guard else str
        return [[*map(word, self.header)]] + [
            [word(name), str(count), *(number.format(v) if v == v else nothing for v in values)]
            for name, count, values in self.rows
        ]


def write_files(folder: Path, files: dict[str, str], *, overwrite: bool) -> None:
    with staged(folder, overwrite) as stage:
        for name, text in files.items():
            (stage / name).write_text(text, encoding="utf-8", newline="")


def error_figures(result: Evaluation) -> Figures:
    header = ["landmark", "labels", "median px", "mean px", "90th px", "median %", "to drag %"]
    layers = [result.errors, 100 * result.relative]
    if result.unit is not None:
        header += [f"median {result.unit}", f"mean {result.unit}"]
        layers.append(result.errors * np.array([[record.scale] for record in result.records]))
    errors = np.stack(layers)

    def row(name: str, values: Points) -> tuple[str, int, list[float]]:
        pixels, percent, *lengths = values[:, np.isfinite(values[0])]
        if not len(pixels):
            return name, 0, [np.nan] * (len(header) - 2)
        cells = [np.median(pixels), pixels.mean(), np.quantile(pixels, 0.9), np.median(percent)]
        cells.append(100 * np.mean(percent > 100 * result.tolerance))
        cells += [average(one) for one in lengths for average in (np.median, np.mean)]
        return name, len(pixels), cells

    rows = [row(name, errors[..., index]) for index, name in enumerate(result.landmarks)]
    return Figures(header, [*rows, row("(all)", errors.reshape(len(layers), -1))])


def method_notes(result: Evaluation) -> list[str]:
    """How the labels were held out, and whatever makes the figures look better than they are."""
    parts, records = result.split, result.records
    notes = [f"{len(records):,} labels in {len(parts.folds)} folds"]
    if parts.in_blocks:
        notes[0] += " of neighbouring images. All are of one subject or video, so another "
        notes[0] += "will do worse."
    elif parts.groups == len(records) and not any(record.subject for record in records):
        notes[0] += ". No subjects are set: if one is in several images, new ones will do worse "
        notes[0] += "than this. See facealign subjects."
    else:
        notes[0] += f", with each of {parts.groups:,} subjects or files kept on one side."
    states = np.array([record.states for record in records])[np.isfinite(result.errors)]
    if accepted := np.count_nonzero(states == State.ACCEPTED):
        notes.append(
            f"{accepted / len(states):.0%} of the points were accepted as proposed, "
            "which favours the model."
        )
    notes.append(
        "% is of the object's size, its RMS radius. "
        f"A point over {100 * result.tolerance:g}% off needs a drag."
    )
    return notes


def blind_figures(result: Agreement, names: Sequence[str]) -> Figures:
    header = ["landmark", "pairs", "bias x %", "bias y %", "bias p", "scatter %"]
    columns = [100 * result.bias, result.bias_p, 100 * result.scatter]
    values = np.column_stack([*columns, result.repeatability, result.variance_ratio])
    overall = [np.nan] * 4 + [result.overall_repeatability, result.overall_ratio]
    rows = [*zip(names, result.counts.tolist(), values.tolist(), strict=True)]
    return Figures(
        [*header, "repeatability", "variance ratio"], [*rows, ("(all)", result.pairs, overall)]
    )


def blind_notes(result: Agreement, names: Sequence[str]) -> list[str]:
    low, high = result.ratio_interval
    biased = [names[index] for index in np.flatnonzero(result.biased).tolist()]
    notes = [
        f"On {result.pairs} pairs, the labels have {result.overall_ratio:.2f} of the blind ones' "
        f"shape variance (95%: {low:.2f} to {high:.2f}).",
        f"Repeatability is {result.overall_repeatability:.2f}.",
        f"Biased: {some(biased)}." if biased else "No bias stands out from chance.",
    ]
    return notes + ["So few pairs can show only a large effect."] * (result.pairs < _FEW_PAIRS)
