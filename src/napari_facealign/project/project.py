"""A folder of images and its labels."""

from collections import Counter, defaultdict
from collections.abc import Iterable, Iterator, Mapping
from typing import Any

import numpy as np

from ..images import ImageError, Listing, Pixels, find_images, list_images, natural_key, read_image
from ..labels import Labels, Points, State
from . import files, imports, instances, rechecks
from .base import ProjectBase
from .errors import ConflictError
from .instances import CURRENT
from .overview import Effort, Stage, Summary, summarise
from .record import ImageDetails, ImageKey, Record, as_key
from .rows import to_record
from .scan import ScanReport, reconcile

_BATCH = 500  # instances read in one transaction, so that a long read never blocks a writer
_RECENT = 10  # instances that the recent drags are averaged over
_TRAINABLE = "stamp IS NOT NULL AND NOT skipped AND NOT replaced"


class Project(ProjectBase):
    """The labels of one folder. Any thread may call it, and each write is on disk when it returns.

    `path` is the folder or its project file. A folder with no project gets one, unless
    `create` is false. An image is named by an `ImageKey`, or by its relative path alone.
    """

    # Images

    def images(self, *, quick: bool = False) -> list[ImageKey]:
        """Every image and frame now in the folder, in natural order.

        `quick` opens no file, so a stack or video that was never counted shows only frame 0.
        """
        names = find_images(self.folder)
        counts = files.frame_counts(self._database, self.folder, names, quick=quick)
        return [ImageKey(name, frame) for name in names for frame in range(counts.get(name, 1))]

    def scan(self) -> ScanReport:
        """Let labels follow renamed files, and report replaced and missing ones."""
        return self._scan(list_images(self.folder))

    def survey(self) -> tuple[ScanReport, Counter[Stage]]:
        """`scan`, and how many of `images()` are at each stage, from one pass over the folder."""
        listing = list_images(self.folder)
        report = self._scan(listing)
        counts = files.frame_counts(self._database, self.folder, listing, quick=False)
        stages = Counter(
            summary.stage
            for (image, frame), summary in self.overview().items()
            if image in listing and frame < counts.get(image, 1)
        )
        total = len(listing) + sum(count - 1 for name, count in counts.items() if name in listing)
        stages[Stage.EMPTY] += total - stages.total()
        return report, stages

    def _scan(self, listing: Listing) -> ScanReport:
        report = reconcile(self._database, self.folder, listing)
        for image in (*report.replaced, *report.renamed, *report.renamed.values()):
            self._shown.pop(image, None)
        if report.renamed:
            with self._writing():
                self._seen.clear()
                if (position := self.position) and position.image in report.renamed:
                    self.position = position._replace(image=report.renamed[position.image])
        return report

    def read_image(self, key: ImageKey | str) -> Pixels:
        """Labels that are saved afterwards belong to this content, whatever becomes of the file."""
        key = as_key(key)
        if fault := key.name_fault():
            raise ImageError(f"In {self.folder}, {fault}.")
        identity = files.identify(self.folder, key.image, self._shown.get(key.image))
        pixels = read_image(self.folder / key.image, key.frame)
        self._shown[key.image] = identity
        return pixels

    def details(self, key: ImageKey | str) -> ImageDetails:
        with self._database.reading() as db:
            return files.read_details(db, self.folder, as_key(key))

    def set_details(self, keys: Iterable[ImageKey | str], **details: Any) -> None:
        """Set any of `scale`, `unit`, `subject` and `skipped` on these images."""
        with self._writing() as db:
            files.write_details(db, self.folder, map(as_key, keys), details)

    # The instances of one image

    def load(self, key: ImageKey | str) -> list[Record]:
        """The instances of an image, oldest first."""
        key = as_key(key)
        with self._database.reading() as db:
            records = instances.read_records(db, self.landmark_ids, "path = ? AND frame = ?", key)
            self._seen[key] = instances.work_in(r.source[1] for r in records if r.source)
        return records

    def save(self, key: ImageKey | str, records: Iterable[Record]) -> list[Record]:
        """Make these the instances of an image, and return them with their ids.

        Saving what `load` gave earlier undoes everything since. Raises ConflictError if a person
        changed this image elsewhere after it was last loaded here.
        """
        key, records = as_key(key), list(records)
        with self._writing() as db:
            stored = instances.read_rows(db, key)
            work = instances.work_in(stored)
            if self._seen.get(key, work) != work:
                raise ConflictError(
                    f"{key.image} was changed elsewhere meanwhile, so this edit was not saved."
                )
            identity = self._shown.get(key.image) or files.identify(
                self.folder, key.image, files.known_identity(db, key)
            )
            image = files.ensure_image(db, self.folder, key, identity)
            rows = instances.replace_rows(db, image, stored, records, self.landmark_ids)
            if rows != stored:
                db.execute("UPDATE image SET import = NULL WHERE id = ? AND import", [image])
                files.adopt(db, image, identity)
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
            by_image[as_key(record.key)].append(record)
        identities = self._identify(key.image for key in by_image)
        count = 0
        with self._writing() as db:
            for key, group in by_image.items():
                image = files.ensure_image(db, self.folder, key, identities[key.image])
                if not db.execute("SELECT skipped FROM image WHERE id = ?", [image]).fetchone()[0]:
                    count += instances.store_proposals(db, image, key, group, self.landmark_ids)
                    if not any(row.has_work for row in instances.read_rows(db, key)):
                        files.adopt(db, image, identities[key.image])
        return count

    def _identify(self, images: Iterable[str]) -> dict[str, files.Identity]:
        """Done before a large write starts, so that other writers do not wait for the files."""
        return {image: files.identify(self.folder, image) for image in dict.fromkeys(images)}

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
        labels = Labels(self.schema, folder=self.folder)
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

    def label_count(self) -> int:
        """The number of instances to train on."""
        with self._database.reading() as db:
            query = f"SELECT count(*) FROM {CURRENT} WHERE {_TRAINABLE}"
            return int(db.execute(query).fetchone()[0])

    def overview(self) -> dict[ImageKey, Summary]:
        """A summary of each image that has anything stored. The others are `Summary()`."""
        with self._database.reading() as db:
            return summarise(db, self.landmark_ids)

    def summary(self, key: ImageKey | str) -> Summary:
        key = as_key(key)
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

    def recent_drags(self) -> float | None:
        """The mean drags of the last few instances that were accepted here."""
        recent = [effort.drags for effort in self.efforts()[-_RECENT:]]
        return sum(recent) / len(recent) if recent else None

    # Imports

    def import_labels(
        self,
        labels: Labels,
        *,
        title: str = "",
        as_proposals: bool = False,
        overwrite: bool = False,
        identities: Mapping[str, files.Identity] | None = None,
    ) -> imports.ImportReport:
        """Store all of `labels` or none. Their images must be named as in `images()`.

        Landmarks are matched by name, and new names are added. An image that a person has worked
        on is kept and reported, unless `overwrite` is set; proposals never overwrite it.
        `identities` are those of any images that have just been read.
        """
        known = dict(identities or {})
        known |= self._identify(one.image for one in labels.instances if one.image not in known)
        with self._writing() as db:
            report = imports.import_labels(
                db,
                self.folder,
                labels,
                known,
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
        with self._writing() as db:
            return rechecks.add_recheck(db, self.landmark_ids, record, points, annotator)

    def delete_recheck(self, recheck: int) -> None:
        with self._writing() as db:
            db.execute("DELETE FROM recheck WHERE id = ?", [recheck])

    def rechecks(self) -> list[tuple[Record, Record]]:
        """Each blind labelling, oldest first, as (the instance, the second attempt at it)."""
        with self._database.reading() as db:
            return rechecks.read_rechecks(db, self.landmark_ids)
