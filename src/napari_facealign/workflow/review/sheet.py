"""The proposals on a contact sheet, and accepting many of them at once."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace
from typing import TYPE_CHECKING

from ...labels import FaceAlignError, Progress
from ...project import ImageKey, Project, Record, Stage, Summary
from ..session import Session
from .waiting import UNTOUCHED, proposals

if TYPE_CHECKING:
    from ...engine import Model

MOST_FRESH = 120  # proposals that are made while the user waits


@dataclass
class Sheet:
    scores: dict[ImageKey, float | None]  # the worst first
    fresh: dict[ImageKey, Record]  # proposals made for this sheet; the others are in the project
    left_out: int  # waiting images that there was no time to propose on

    def records(self, project: Project, key: ImageKey) -> list[Record]:
        return [self.fresh[key]] if key in self.fresh else project.load(key)


def gather(
    project: Project,
    model: "Model | None",
    keys: Sequence[ImageKey],
    summaries: Mapping[ImageKey, Summary],
    progress: Progress,
) -> Sheet:
    """Every stored proposal among `keys`, and new ones for the first that have none."""
    blank = Summary()
    stages = {key: summaries.get(key, blank).stage for key in keys}
    scores = {key: summaries[key].score for key in keys if stages[key] is Stage.PROPOSED}
    empty = [key for key in keys if stages[key] is Stage.EMPTY]
    tried = empty[:MOST_FRESH] if model else []
    fresh = proposals(project.read_image, model, tried, progress) if model else {}
    scores |= {key: record.score for key, record in fresh.items()}
    if not scores:
        if empty and model is None:
            raise FaceAlignError("There is no model yet. It learns from the images you accept.")
        raise FaceAlignError("No readable image in the list is waiting to be accepted.")
    worst_first = sorted(scores.items(), key=lambda item: item[1] or 0)
    return Sheet(dict(worst_first), fresh, len(empty) - len(tried))


def accept_many(session: Session, shown: Mapping[ImageKey, Sequence[Record]]) -> None:
    """Accept these proposals as one undo step. An image that a person has touched is left alone.

    They get no count of drags: picked for needing none, they would flatter the plot.
    """
    project, annotator = session.project, session.settings["annotator"] or None
    # A landmark that the model has never seen still waits for a click.
    after = {
        key: [replace(record.accepted(annotator), unseen=record.unseen) for record in records]
        for key, records in shown.items()
    }
    before: dict[ImageKey, list[Record]] = {}

    def do() -> None:
        before.clear()
        for key, records in after.items():
            if project.summary(key).stage in UNTOUCHED:
                before[key] = project.load(key)
                after[key] = project.save(key, records)  # with ids, for a redo

    def undo() -> None:
        for key, records in before.items():
            project.save(key, records)

    session.perform(do, undo)
