"""Undoable changes to the landmarks themselves."""

from collections.abc import Callable, Iterable, Sequence
from itertools import count

from ..labels import FaceAlignError, Points, Schema
from ..project import ImageKey, Record
from . import edits
from .session import Session

Pair = tuple[int, int]


def change(session: Session, write: Callable[[], object], key: ImageKey | None = None) -> None:
    """Perform `write`, which may change the landmarks and the instances of one image."""
    project = session.project
    states: list[tuple[Schema, tuple[int, ...], list[Record]]] = []  # before, then after

    def note() -> None:
        states.append((project.schema, project.landmark_ids, project.load(key) if key else []))

    def restore(which: int) -> None:
        schema, ids, records = states[which]
        project.set_schema(schema, ids)
        if key is not None:
            project.save(key, records)

    def do() -> None:
        if states:  # a redo must bring back the same ids
            restore(1)
        else:
            note()
            write()
            note()

    session.perform(do, lambda: restore(0))


def add(session: Session, xy: Points, instance: int = 0) -> None:
    """Define a new landmark by putting it on the current image."""
    project, key, page = session.project, session.key, session.page
    if key is None:
        return
    on_screen = page.records if page else None

    def write() -> None:
        if on_screen is not None:  # an untouched proposal has not been stored yet
            project.save(key, on_screen)
        taken, new = set(project.schema.landmarks), len(project.schema)
        project.add_landmark(next(name for name in map(str, count(new + 1)) if name not in taken))
        records = project.load(key) or [edits.blank(key, new + 1)]
        records[instance] = edits.counted(edits.placed(records[instance], new, xy))
        project.save(key, records)

    change(session, write, key)


def start_from(session: Session, schema: Schema, record: Record) -> None:
    """Take a template's landmarks, with `record` as the only instance on its image."""

    def write() -> None:
        session.project.set_schema(schema)
        session.project.save(record.key, [record])

    change(session, write, record.key)


def rename(session: Session, landmark: int, name: str) -> None:
    if not (name := name.strip()):
        raise FaceAlignError("A landmark needs a name.")
    change(session, lambda: session.project.rename_landmark(landmark, name))


def rearrange(session: Session, order: Sequence[int]) -> None:
    """Keep these landmarks, in this order. The points of the others stay in the project."""
    change(session, lambda: session.project.select_landmarks(order))


def bring_back(session: Session, landmark_id: int, name: str) -> None:
    """Restore a removed landmark, with all its points."""
    project = session.project

    def write() -> None:
        old = project.schema
        free = f"{name} ({landmark_id})" if name in old.landmarks else name
        schema = Schema([*old.landmarks, free], old.edges, old.mirror)
        project.set_schema(schema, [*project.landmark_ids, landmark_id])

    change(session, write)


def link(session: Session, edges: Iterable[Pair], mirror: Iterable[Pair]) -> None:
    schema = Schema(session.schema.landmarks, edges, mirror)
    change(session, lambda: session.project.set_schema(schema))


def toggle_edge(session: Session, pair: Pair) -> None:
    edges = [edge for edge in session.schema.edges if set(edge) != set(pair)]
    is_new = len(edges) == len(session.schema.edges)
    link(session, [*edges, pair] if is_new else edges, session.schema.mirror)


def toggle_mirror(session: Session, pair: Pair) -> None:
    """Pair two landmarks, which ends their other pairings, or part them if they are a pair."""
    is_new = set(pair) not in map(set, session.schema.mirror)
    others = [old for old in session.schema.mirror if not set(old) & set(pair)]
    link(session, session.schema.edges, [*others, pair] if is_new else others)
