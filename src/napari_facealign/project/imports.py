"""Bring in many instances at once, all or nothing, in a way that can be undone."""

import json
import sqlite3
import time
from collections import defaultdict
from collections.abc import Mapping
from dataclasses import dataclass, field, replace
from pathlib import Path

import numpy as np

from ..labels import Instance, Labels, Schema, State
from .errors import ProjectError
from .files import Identity, add_image, adopt, find_image
from .instances import read_rows
from .landmarks import read_landmarks, selected, write_landmarks
from .record import ImageKey, Record
from .rows import UNSEEN, WRITE, from_json, holds_work, to_row

_BATCH = 500  # instances written at once


@dataclass
class ImportReport:
    instances: int = 0
    images: int = 0
    kept: list[ImageKey] = field(default_factory=list)  # left alone: a person had labelled them
    replaced: list[ImageKey] = field(default_factory=list)  # a person's labels gave way
    added_landmarks: list[str] = field(default_factory=list)


def import_labels(
    db: sqlite3.Connection,
    folder: Path,
    labels: Labels,
    identities: Mapping[str, Identity],
    *,
    title: str,
    as_proposals: bool,
    overwrite: bool,
) -> ImportReport:
    ids, added = _merge_schema(db, labels.schema)
    report = ImportReport(added_landmarks=list(added.values()))
    now = time.time()
    batch = db.execute(
        "INSERT INTO import VALUES (NULL, ?, ?, ?)", (title, now, json.dumps(list(added)))
    ).lastrowid
    by_image = defaultdict(list)
    for instance in labels.instances:
        by_image[ImageKey(instance.image, int(instance.frame))].append(instance)
    details = []
    waiting: list[tuple[object, ...]] = []
    for key, instances in by_image.items():
        records = [_as_record(instance, title, now, as_proposals) for instance in instances]
        rows = [to_row(record, ids) for record in records]
        by_a_person = any(row.has_work for row in rows)
        if (image := find_image(db, key)) is None:
            image = add_image(db, folder, key, identities[key.image])
        else:
            if any(row.has_work for row in read_rows(db, key)):
                if not overwrite or as_proposals or not by_a_person:
                    report.kept.append(key)
                    continue
                report.replaced.append(key)
            adopt(db, image, identities[key.image])
            db.execute(
                "UPDATE instance SET displaced_by = ? WHERE image = ? AND displaced_by IS NULL",
                (batch, image),
            )
        scale = next((float(i.scale) for i in instances if i.scale is not None), None)
        subject = next((i.subject for i in instances if i.subject is not None), None)
        details.append((batch, not by_a_person, scale, subject, image))
        waiting += [(image, *row) for row in rows]
        if len(waiting) >= _BATCH:
            db.executemany(WRITE, waiting)
            waiting.clear()
        report.images += 1
        report.instances += len(rows)
    db.executemany(WRITE, waiting)
    db.executemany(
        "INSERT INTO before_import SELECT ?, id, import, scale, unit, subject, skipped "
        "FROM image WHERE id = ?",
        [(batch, row[-1]) for row in details],
    )
    db.executemany(
        "UPDATE image SET import = ?1, skipped = skipped AND ?2, "
        "unit = CASE WHEN coalesce(?3, scale) IS scale THEN unit END, "
        "scale = coalesce(?3, scale), subject = coalesce(?4, subject) WHERE id = ?5",
        details,
    )
    if not report.images and not added:
        db.execute("DELETE FROM import WHERE id = ?", [batch])
    return report


def undo_import(db: sqlite3.Connection) -> ImportReport:
    latest = db.execute("SELECT id, added_landmarks FROM import ORDER BY id DESC").fetchone()
    if latest is None:
        raise ProjectError("There is no import to undo.")
    batch, added = latest
    report = ImportReport()
    for image, path, frame, untouched, *before in db.execute(
        "SELECT id, path, frame, image.import IS old.import, earlier_import, old.scale, old.unit, "
        "old.subject, old.skipped FROM before_import AS old JOIN image ON id = old.image "
        "WHERE old.import = ?",
        [batch],
    ).fetchall():
        if not untouched:
            report.kept.append(ImageKey(path, frame))
            continue
        report.images += 1
        report.instances += db.execute(
            "DELETE FROM instance WHERE image = ? AND displaced_by IS NULL", [image]
        ).rowcount
        db.execute(
            "UPDATE instance SET displaced_by = NULL WHERE image = ? AND displaced_by = ?",
            (image, batch),
        )
        db.execute(
            "UPDATE image SET import = ?, scale = ?, unit = ?, subject = ?, skipped = ? "
            "WHERE id = ?",
            (*before, image),
        )
    db.execute("DELETE FROM before_import WHERE import = ?", [batch])
    db.execute("DELETE FROM import WHERE id = ?", [batch])
    _remove_unused(db, set(from_json(added)))
    return report


def _merge_schema(db: sqlite3.Connection, other: Schema) -> tuple[tuple[int, ...], dict[int, str]]:
    """Add the landmarks that are new by name. Returns the ids of `other`'s, and the new ones."""
    schema, ids = read_landmarks(db)
    known = set(schema.landmarks)
    new = [name for name in other.landmarks if name not in known]
    index = {name: i for i, name in enumerate(schema.landmarks + new)}
    order = [index[name] for name in other.landmarks]
    if new:
        paired = {i for pair in schema.mirror for i in pair}
        edges, mirror = (
            [(order[a], order[b]) for a, b in pairs if max(order[a], order[b]) >= len(known)]
            for pairs in (other.edges, other.mirror)
        )
        merged = Schema(
            index,
            [*schema.edges, *edges],
            [*schema.mirror, *(pair for pair in mirror if paired.isdisjoint(pair))],
        )
        ids = write_landmarks(db, merged, [*ids, *[None] * len(new)]).ids
    return tuple(ids[i] for i in order), {ids[index[name]]: name for name in new}


def _remove_unused(db: sqlite3.Connection, unused: set[int]) -> None:
    """Remove those of these landmarks that no instance has a point for."""
    for (states,) in db.execute("SELECT DISTINCT states FROM instance WHERE displaced_by IS NULL"):
        unused = {i for i in unused if i >= len(states) or states[i] in (State.MISSING, UNSEEN)}
    if unused:
        schema, ids = read_landmarks(db)
        order = [i for i, landmark in enumerate(ids) if landmark not in unused]
        write_landmarks(db, selected(schema, order), [ids[i] for i in order])


def _as_record(instance: Instance, title: str, now: float, as_proposals: bool) -> Record:
    if isinstance(instance, Record) and not as_proposals:  # it brings its own history
        return replace(instance, id=None, source=None)
    states = np.asarray(instance.states, np.uint8)
    if as_proposals:
        states = np.minimum(states, int(State.PROPOSED))
    proposed = State.PROPOSED in states.tobytes()
    untouched = proposed and not holds_work(None, states.tobytes())
    return Record(
        instance.image,
        instance.points,
        states,
        instance.frame,
        instance.curves,
        confidence=instance.confidence,
        identity=instance.identity,
        category=instance.category,
        box=instance.box,
        origin=title,
        first_proposal=instance.points if untouched else None,
        accepted_at=None if as_proposals or proposed else now,
    )
