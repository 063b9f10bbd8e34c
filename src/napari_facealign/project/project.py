"""A folder of images and its labels."""

import errno
import json
import math
import os
import sqlite3
import time
from collections import defaultdict
from collections.abc import Iterable, Iterator, Sequence
from contextlib import contextmanager, suppress
from dataclasses import replace
from pathlib import Path
from typing import Any, Self

import numpy as np

from ..images import Pixels, find_images, natural_key, read_image
from ..labels import Labels, Points, Schema, State
from . import files, imports, instances
from .database import Database
from .errors import ConflictError, ProjectError
from .instances import CURRENT
from .landmarks import read_landmarks, selected, write_landmarks
from .location import locate, side_folder, spare_file
from .overview import Effort, Summary, summarise
from .record import ImageDetails, ImageKey, Record
from .rows import BLANK, to_record, to_row

_BATCH = 500  # instances read in one transaction, so that a long read never blocks a writer
_TRAINABLE = "stamp IS NOT NULL AND NOT skipped AND NOT replaced"


class Project:
    """The labels of one folder. Any thread may call it, and each write is on disk when it returns.

    `path` is the folder or its project file. A folder with no project gets one, unless
    `create` is false. An image is named by an `ImageKey`, or by its relative path alone.
    """

    def __init__(self, path: str | os.PathLike[str], *, create: bool = True) -> None:
        self.folder, self.path = locate(path)
        if not self.path.exists():
            if not create:
                raise ProjectError(f"{self.folder} has no project yet. Label or import something.")
            self.path = _start_file(self.folder, self.path)
        self._database = Database(self.path)
        self._seen: dict[ImageKey, int] = {}  # the work on each image when it was last loaded
        try:
            self.refresh()
        except ProjectError:
            self._database.close()
            raise

    def close(self) -> None:
        self._database.close()

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *error: object) -> None:
        self.close()

    @contextmanager
    def transaction(self) -> Iterator[None]:
        """Make the writes inside one: all reach the disk together, or none does."""
        with self._writing():
            yield

    @contextmanager
    def _writing(self) -> Iterator[sqlite3.Connection]:
        before = None
        try:
            with self._database.writing() as db:
                before = self._landmarks, self._seen.copy()
                yield db
        except BaseException:
            if before is not None:
                self._landmarks, self._seen = before
            raise

    @property
    def model_path(self) -> Path:
        """Where the project's model is cached."""
        with suppress(OSError):  # saving the model there will say what is wrong
            side_folder(self.path).mkdir(exist_ok=True)
        return side_folder(self.path) / "model.npz"

    # Settings

    def setting(self, name: str, default: Any = None) -> Any:
        with self._database.reading() as db:
            row = db.execute("SELECT json FROM setting WHERE name = ?", [name]).fetchone()
        return default if row is None else json.loads(row[0])

    def set_setting(self, name: str, value: Any) -> None:
        """Keep anything that JSON can hold."""
        with self._writing() as db:
            db.execute("REPLACE INTO setting VALUES (?, ?)", (name, json.dumps(value)))

    @property
    def position(self) -> ImageKey | None:
        """The image to resume at."""
        position = self.setting("position")
        return None if position is None else ImageKey(*position)

    @position.setter
    def position(self, key: ImageKey) -> None:
        self.set_setting("position", _key(key))

    # Landmarks

    @property
    def schema(self) -> Schema:
        """The landmarks, which are none in a new project. See `refresh`."""
        return self._landmarks.schema

    @property
    def landmark_ids(self) -> tuple[int, ...]:
        return self._landmarks.ids

    def refresh(self) -> None:
        """Take up other processes' changes to the landmarks. Labels are always read afresh."""
        with self._database.reading() as db:
            self._landmarks = read_landmarks(db)

    def set_schema(self, schema: Schema, ids: Sequence[int | None] | None = None) -> None:
        """Change the landmarks in any way. One that is left out keeps its points, unseen.

        `ids` says which landmark each one is, with None for a new one; by default they are
        matched by name. Passing an earlier `schema` and `landmark_ids` undoes any change.
        """
        with self._writing() as db:
            if read_landmarks(db) != self._landmarks:
                raise ConflictError("The landmarks were changed elsewhere. Reopen the project.")
            if ids is None:
                by_name = dict(zip(self.schema.landmarks, self.landmark_ids, strict=True))
                ids = [by_name.get(name) for name in schema.landmarks]
            self._landmarks = write_landmarks(db, schema, ids)

    def add_landmark(self, name: str) -> None:
        self.set_schema(
            Schema([*self.schema.landmarks, name], self.schema.edges, self.schema.mirror)
        )

    def rename_landmark(self, index: int, name: str) -> None:
        names = list(self.schema.landmarks)
        names[index] = name
        self.set_schema(Schema(names, self.schema.edges, self.schema.mirror), self.landmark_ids)

    def select_landmarks(self, order: Sequence[int]) -> None:
        """Keep the landmarks at these indices, in this order: it both reorders and removes."""
        self.set_schema(selected(self.schema, order))

    def removed_landmarks(self) -> dict[int, str]:
        """Names by id. Giving such an id to `set_schema` brings its points back."""
        with self._database.reading() as db:
            return dict(db.execute("SELECT id, name FROM landmark WHERE position IS NULL"))

    # Images

    def images(self, *, quick: bool = False) -> list[ImageKey]:
        """Every image and frame now in the folder, in natural order.

        `quick` opens no file, so a stack or video that was never counted shows only frame 0.
        """
        names = find_images(self.folder)
        counts = files.frame_counts(self._database, self.folder, names, quick=quick)
        return [ImageKey(name, frame) for name in names for frame in range(counts.get(name, 1))]

    def scan(self) -> files.ScanReport:
        """Let labels follow renamed files, and report replaced and missing ones."""
        report = files.reconcile(self._database, self.folder, find_images(self.folder))
        if report.renamed:
            with self._writing():
                self._seen.clear()
                if (position := self.position) and position.image in report.renamed:
                    self.position = position._replace(image=report.renamed[position.image])
        return report

    def read_image(self, key: ImageKey | str) -> Pixels:
        image, frame = _key(key)
        return read_image(self.folder / image, frame)

    def details(self, key: ImageKey | str) -> ImageDetails:
        with self._database.reading() as db:
            row = db.execute(
                "SELECT scale, unit, subject, skipped, replaced FROM image "
                "WHERE path = ? AND frame = ?",
                _key(key),
            ).fetchone()
        return ImageDetails._make([*row[:3], *map(bool, row[3:])]) if row else ImageDetails()

    def set_details(self, keys: Iterable[ImageKey | str], **details: Any) -> None:
        """Set any of `scale`, `unit`, `subject` and `skipped` on these images."""
        if not details or details.keys() - {"scale", "unit", "subject", "skipped"}:
            raise TypeError("Give scale, unit, subject or skipped.")
        if details.get("scale") is not None:
            details["scale"] = float(details["scale"])
            if not 0 < details["scale"] < math.inf:
                raise ProjectError(f"A scale must be a positive number, not {details['scale']}.")
        columns = ", ".join(f"{name} = ?" for name in details)
        with self._writing() as db:
            for key in keys:
                image = files.ensure_image(db, self.folder, _key(key))
                db.execute(f"UPDATE image SET {columns} WHERE id = ?", (*details.values(), image))

    # The instances of one image

    def load(self, key: ImageKey | str) -> list[Record]:
        """The instances of an image, oldest first."""
        key = _key(key)
        with self._database.reading() as db:
            records = instances.read_records(db, self.landmark_ids, "path = ? AND frame = ?", key)
            self._seen[key] = instances.work_in(r.source[1] for r in records if r.source)
        return records

    def save(self, key: ImageKey | str, records: Iterable[Record]) -> list[Record]:
        """Make these the instances of an image, and return them with their ids.

        Saving what `load` gave earlier undoes everything since. Raises ConflictError if a person
        changed this image elsewhere after it was last loaded here.
        """
        key, records = _key(key), list(records)
        with self._writing() as db:
            stored = instances.read_rows(db, key)
            work = instances.work_in(stored)
            if self._seen.get(key, work) != work:
                raise ConflictError(
                    f"{key.image} was changed in another window, so this edit was not saved."
                )
            image = files.ensure_image(db, self.folder, key)
            rows = instances.replace_rows(db, image, stored, records, self.landmark_ids)
            if rows != stored:
                db.execute("UPDATE image SET import = NULL WHERE id = ? AND import", [image])
                files.adopt_replacement(db, self.folder, image)
            self._seen[key] = instances.work_in(rows)
            return [
                to_record(row, key, self.landmark_ids, record.scale, record.subject)
                for row, record in zip(rows, records, strict=True)
            ]

    # Many images

    def propose(self, records: Iterable[Record]) -> int:
        """Store a model's proposals wherever they harm nothing, and return how many were stored.

        One with no id replaces its image's proposals, unless a person has worked on the image or
        skipped it. One with the id of an instance fills in only that instance's pending points.
        """
        by_image = defaultdict(list)
        for record in records:
            by_image[_key(record.key)].append(record)
        identities = {key.image: files.identify(self.folder, key.image) for key in by_image}
        count = 0
        with self._writing() as db:
            for key, group in by_image.items():
                image = files.ensure_image(db, self.folder, key, identities[key.image])
                if not db.execute("SELECT skipped FROM image WHERE id = ?", [image]).fetchone()[0]:
                    count += instances.store_proposals(db, image, key, group, self.landmark_ids)
        return count

    def proposed_by(self, model_version: str) -> set[ImageKey]:
        """The images that have a proposal from this model, for resuming a batch."""
        with self._database.reading() as db:
            query = f"SELECT path, frame FROM {CURRENT} WHERE model_version = ?"
            return {ImageKey._make(row) for row in db.execute(query, [model_version])}

    def clear_proposals(self) -> int:
        """Delete the instances that only a model has touched, and return how many there were."""
        with self._writing() as db:
            return instances.delete_proposals(db)

    def records(self, ids: Iterable[int] | None = None) -> Iterator[Record]:
        """The instances with these ids, or all of them in image order, read a batch at a time."""
        wanted = self._ordered_ids() if ids is None else [int(i) for i in ids]
        for start in range(0, len(wanted), _BATCH):
            batch = wanted[start : start + _BATCH]
            where = f"instance.id IN ({', '.join('?' * len(batch))})"
            with self._database.reading() as db:
                found = {
                    r.id: r for r in instances.read_records(db, self.landmark_ids, where, batch)
                }
            yield from (found[i] for i in batch if i in found)

    def labels(self, *, include_proposals: bool = False) -> Labels:
        """What there is to export. Proposed points count as missing unless asked for."""
        labels = Labels(self.schema)
        for record in self.records(self._ordered_ids("NOT skipped")):
            record.source = None
            if not include_proposals:
                proposed = record.states == int(State.PROPOSED)
                record.points[proposed], record.states[proposed] = np.nan, State.MISSING
            if record.states.any() or record.curves:
                labels.instances.append(record)
        return labels

    def _ordered_ids(self, where: str = "1") -> list[int]:
        with self._database.reading() as db:
            rows = db.execute(f"SELECT path, frame, instance.id FROM {CURRENT} WHERE {where}")
            return [row[2] for row in sorted(rows, key=lambda r: (natural_key(r[0]), r[1], r[2]))]

    def label_stamps(self) -> dict[int, int]:
        """The instances to train on, oldest first: each id with a hash of its confirmed points."""
        with self._database.reading() as db:
            query = f"SELECT instance.id, stamp FROM {CURRENT} WHERE {_TRAINABLE}"
            return dict(db.execute(f"{query} ORDER BY accepted_at, instance.id"))

    def overview(self) -> dict[ImageKey, Summary]:
        """A summary of each image that has anything stored. The others are `Summary()`."""
        with self._database.reading() as db:
            return summarise(db, self.landmark_ids)

    def summary(self, key: ImageKey | str) -> Summary:
        key = _key(key)
        with self._database.reading() as db:
            return summarise(db, self.landmark_ids, "path = ? AND frame = ?", key).get(
                key, Summary()
            )

    def efforts(self) -> list[Effort]:
        """The drags and time that each instance accepted here took, oldest first."""
        with self._database.reading() as db:
            rows = db.execute(
                "SELECT accepted_at, drags, seconds FROM instance WHERE displaced_by IS NULL "
                "AND accepted_at IS NOT NULL AND drags IS NOT NULL ORDER BY accepted_at"
            )
            return [Effort._make(row) for row in rows]

    # Imports

    def import_labels(
        self,
        labels: Labels,
        *,
        title: str = "",
        as_proposals: bool = False,
        overwrite: bool = False,
    ) -> imports.ImportReport:
        """Store all of `labels` or none. Their images must be named as in `images()`.

        Landmarks are matched by name, and new names are added. An image that a person has worked
        on is kept and reported, unless `overwrite` is set; proposals never overwrite it.
        """
        names = {instance.image for instance in labels.instances}
        identities = {name: files.identify(self.folder, name) for name in names}
        with self._writing() as db:
            report = imports.import_labels(
                db,
                self.folder,
                labels,
                identities,
                title=title,
                as_proposals=as_proposals,
                overwrite=overwrite,
            )
            self.refresh()
        return report

    def import_titles(self) -> list[str]:
        """The imports that can be undone, oldest first."""
        with self._database.reading() as db:
            return [title for (title,) in db.execute("SELECT title FROM import ORDER BY id")]

    def undo_import(self) -> imports.ImportReport:
        """Take back the latest import. Images that were edited since are kept and reported."""
        with self._writing() as db:
            report = imports.undo_import(db)
            self.refresh()
        return report

    # Blind checks

    def add_recheck(self, record: Record, points: Points, annotator: str | None = None) -> int:
        """Keep a second, blind labelling of a saved instance, apart from the labels."""
        states = np.full(len(points), State.PLACED, np.uint8)
        row = to_row(Record(record.image, points, states), self.landmark_ids)
        with self._writing() as db:
            cursor = db.execute(
                "INSERT INTO recheck VALUES (NULL, ?, ?, ?, ?, ?)",
                (record.id, time.time(), annotator, row.states, row.points),
            )
            return int(cursor.lastrowid or 0)

    def delete_recheck(self, recheck: int) -> None:
        with self._writing() as db:
            db.execute("DELETE FROM recheck WHERE id = ?", [recheck])

    def rechecks(self) -> list[tuple[Record, Record]]:
        """Each blind labelling, oldest first, as (the instance, the second attempt at it)."""
        with self._database.reading() as db:
            rows = db.execute("SELECT * FROM recheck ORDER BY id").fetchall()
            firsts = {record.id: record for record in self.records({row[1] for row in rows})}
        pairs = []
        for recheck, instance, made_at, annotator, states, points in rows:
            if (first := firsts.get(instance)) is not None:
                row = BLANK._replace(states=states, points=points)
                second = to_record(row, first.key, self.landmark_ids, first.scale, first.subject)
                second = replace(second, id=recheck, accepted_at=made_at, annotator=annotator)
                pairs.append((first, second))
        return pairs


def _key(key: ImageKey | str) -> ImageKey:
    return ImageKey(key) if isinstance(key, str) else ImageKey(key[0], int(key[1]))


def _start_file(folder: Path, file: Path) -> Path:
    """Make the empty project file: beside the images, or elsewhere if they are read-only."""
    try:
        try:
            file.touch()
        except OSError as error:
            if error.errno not in (errno.EACCES, errno.EPERM, errno.EROFS):
                raise
            file = spare_file(folder)
            file.parent.mkdir(parents=True, exist_ok=True)
    except OSError as error:
        raise ProjectError(f"Cannot create {file}: {error.strerror}.") from error
    return file
