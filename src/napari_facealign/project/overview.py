"""How far the work has come, read without touching any coordinates."""

import sqlite3
from collections.abc import Sequence
from enum import StrEnum
from functools import lru_cache
from typing import NamedTuple

from ..labels import State
from .record import ImageKey
from .rows import UNSEEN, holds_work


class Stage(StrEnum):
    """Where an image stands."""

    EMPTY = "empty"
    PROPOSED = "proposed"  # only a model has been here
    STARTED = "started"  # a person has, but not every instance is accepted
    REVIEW = "review"  # accepted, but a landmark was added or the file replaced since
    DONE = "done"
    SKIPPED = "skipped"


class Summary(NamedTuple):
    stage: Stage = Stage.EMPTY
    instances: int = 0
    score: float | None = None  # the lowest of its instances'


class Effort(NamedTuple):
    """What one accepted instance cost."""

    accepted_at: float
    drags: int
    seconds: float | None


def summarise(
    db: sqlite3.Connection, ids: tuple[int, ...], where: str = "1", values: Sequence[object] = ()
) -> dict[ImageKey, Summary]:
    @lru_cache(maxsize=4096)
    def stage_of(states: bytes, accepted: bool) -> Stage:
        if not accepted:
            return Stage.STARTED if holds_work(None, states) else Stage.PROPOSED
        waits = any(i >= len(states) or states[i] in (State.PROPOSED, UNSEEN) for i in ids)
        return Stage.REVIEW if waits else Stage.DONE

    summaries: dict[ImageKey, Summary] = {}
    for path, frame, skipped, replaced, states, accepted, score in db.execute(
        "SELECT path, frame, skipped, replaced, states, accepted_at IS NOT NULL, score FROM image "
        f"LEFT JOIN instance ON instance.image = image.id AND displaced_by IS NULL WHERE {where}",
        values,
    ):
        key = ImageKey(path, frame)
        stage, count = (Stage.EMPTY, 0) if states is None else (stage_of(states, accepted), 1)
        if skipped:
            stage = Stage.SKIPPED
        elif replaced and stage is Stage.DONE:
            stage = Stage.REVIEW
        if (other := summaries.get(key)) is not None:
            count += other.instances
            score = min((s for s in (score, other.score) if s is not None), default=None)
            if stage is not other.stage:
                accepted_all = {stage, other.stage} == {Stage.REVIEW, Stage.DONE}
                stage = Stage.REVIEW if accepted_all else Stage.STARTED
        summaries[key] = Summary(stage, count, score)
    return summaries
