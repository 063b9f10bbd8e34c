"""The part of a project that is not about images: its file, settings and landmarks."""

import json
import os
import sqlite3
from collections.abc import Iterator, Sequence
from contextlib import contextmanager, suppress
from pathlib import Path
from typing import Any, Self

from ..labels import FaceAlignError, Schema
from .backups import RollingBackups, first_step, list_backups
from .database import Database
from .errors import ConflictError, DamagedProjectError, ProjectError
from .files import Identity
from .landmarks import Landmarks, read_landmarks, selected, write_landmarks
from .location import MODEL_NAME, locate, side_folder, start_file
from .record import ImageKey, as_key
from .rows import from_json


class ProjectBase:
    """An open project file. `Project` adds the images and their labels."""

    def __init__(self, path: str | os.PathLike[str], *, create: bool = True) -> None:
        self.folder, self.path = locate(path)
        if not self.path.exists():
            if not create:
                raise ProjectError(f"{self.folder} has no project yet. {first_step(self.folder)}")
            self.path = start_file(self.folder, self.path)
        elif self.path.stat().st_size == 0 and list_backups(self.path):
            raise DamagedProjectError.at(self.path, "it is empty")
        self._database = Database(self.path)
        self._backups = RollingBackups(self._database)
        self._seen: dict[ImageKey, int] = {}  # the work on each image when it was last loaded
        self._shown: dict[str, Identity] = {}  # each file when its pixels were last read
        self._landmarks: Landmarks
        try:
            self.refresh()
        except FaceAlignError:
            self._database.close()
            raise

    def close(self) -> None:
        self._backups.finish()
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
        if not self._database.in_transaction():
            self._backups.note_change()

    @property
    def model_path(self) -> Path:
        """Where the project's model is cached."""
        with suppress(OSError):  # saving the model there will say what is wrong
            if self.path.exists():  # or the share has gone, and this is its empty mount point
                side_folder(self.path).mkdir(exist_ok=True)
        return side_folder(self.path) / MODEL_NAME

    # Settings

    def setting(self, name: str, default: Any = None) -> Any:
        with self._database.reading() as db:
            row = db.execute("SELECT json FROM setting WHERE name = ?", [name]).fetchone()
            return default if row is None else from_json(row[0])

    def set_setting(self, name: str, value: Any) -> None:
        """Keep anything that JSON can hold."""
        with self._database.writing() as db:  # not worth a backup
            db.execute("REPLACE INTO setting VALUES (?, ?)", (name, json.dumps(value)))

    @property
    def position(self) -> ImageKey | None:
        """The image to resume at."""
        match self.setting("position"):
            case [str(image), int(frame)]:
                return ImageKey(image, frame)
        return None

    @position.setter
    def position(self, key: ImageKey) -> None:
        self.set_setting("position", as_key(key))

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
