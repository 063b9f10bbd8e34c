"""BAM's part of the model file. Everything that steers the kernels is checked on loading."""

from collections.abc import Collection
from dataclasses import asdict

import numpy as np

from ...labels import Schema
from .. import storage
from ..archive import Archive
from ..asm.inference import Prior
from ..confidence import Calibration
from ..inputs import as_ids
from ..memory import Id
from .cascade import Bam
from .constraint import CELLS, Constraint
from .haar import within_reach
from .lanes import LANES
from .level import Level
from .record import OPINIONS, Contest, Record
from .score import Classifiers
from .settings import Settings
from .space import Space

MOST_LEVELS = 8
FINEST = 256  # pixels per shape unit
FARTHEST = 64  # pixels of reach, and shape units from the centre of the mean
SANE = (-1e6, 1e6)


def put_record(archive: Archive, record: Record) -> None:
    if record.contests:
        ids, errors, odds, opinions, dragged = zip(*record.contests, strict=True)
        archive.header["contest_ids"] = ids
        archive.put("record", errors=errors, odds=odds, opinions=opinions, dragged=dragged)


def get_record(archive: Archive, landmarks: int) -> Record:
    if not (ids := as_ids(archive.header.get("contest_ids", ()))):
        return Record()
    errors = archive.get("record/errors", complex, len(ids), 3, landmarks, missing=True)
    if np.isnan(errors).all(2).any():
        raise ValueError("its record has a label with no point")
    contests = map(
        Contest,
        ids,
        errors,
        archive.get("record/odds", float, len(ids), landmarks, within=SANE),
        archive.get("record/opinions", float, len(ids), landmarks, OPINIONS, within=SANE),
        archive.get("record/dragged", float, len(ids), landmarks, missing=True),
        strict=True,
    )
    return Record(tuple(contests))


def put_learned(archive: Archive, bam: Bam, calibration: Calibration, ids: Collection[Id]) -> None:
    first = bam.stages[0]
    part = Archive({"ids": sorted(ids, key=ascii), "reach": first.settings.reach})
    part.header["resolutions"] = [level.resolution for level in bam.stages]
    part.put("shape", **asdict(first.space.model))
    part.put("constraint", **first.space.constraint._asdict())
    storage.put_calibration(part, calibration)
    for index, level in enumerate(bam.stages):
        part.put(f"level{index}", **level.classifiers._asdict())
    archive.header["bam"] = part.header
    archive.put("bam", **part.arrays)


def get_learned(archive: Archive, schema: Schema) -> tuple[Bam, Calibration, frozenset[Id]] | None:
    if "bam" not in archive.header:
        return None
    arrays = {name[4:]: array for name, array in archive.arrays.items() if name[:4] == "bam/"}
    part, landmarks = Archive(archive.header["bam"], arrays), len(schema)
    model = storage.get_shape_model(part, landmarks)
    resolutions, reach = tuple(map(int, part.header["resolutions"])), int(part.header["reach"])
    if not (
        0 < len(resolutions) <= MOST_LEVELS
        and 0 < min(resolutions) <= max(resolutions) <= FINEST
        and 1 < reach <= FARTHEST
        and abs(model.mean).max() <= FARTHEST
        and model.seen.any()
    ):
        raise ValueError("its BAM has an impossible size")
    space = Space(Prior(model), _get_constraint(part, landmarks), schema.mirror_order())
    settings = Settings(resolutions=resolutions, reach=reach)
    levels = tuple(
        Level(space, settings, resolution, _get_classifiers(part, index, landmarks, reach))
        for index, resolution in enumerate(resolutions)
    )
    if len(rounds := {level.classifiers.rounds for level in levels}) > 1:
        raise ValueError("the levels of its BAM do not match")
    ids = frozenset(as_ids(part.header["ids"]))
    return Bam(levels, inherited=rounds.pop()), storage.get_calibration(part, landmarks), ids


def _get_constraint(part: Archive, landmarks: int) -> Constraint:
    analysis = part.get("constraint/analysis", float, None, 2 * landmarks, within=SANE)
    modes = len(analysis)
    return Constraint(
        analysis,
        part.get("constraint/synthesis", float, *analysis.shape, within=SANE),
        part.get("constraint/triples", np.int64, modes, 3, within=(0, modes - 1)),
        part.get("constraint/tables", bool, modes, CELLS, CELLS, CELLS),
    )


def _get_classifiers(part: Archive, index: int, landmarks: int, reach: int) -> Classifiers:
    name = f"level{index}"
    features = part.get(f"{name}/features", np.int64, landmarks, None, 6, within=SANE)
    if not (features.size and within_reach(features, landmarks, reach)):
        raise ValueError(f"the features of BAM's {name} look outside their frame")
    shape = features.shape[:2]
    return Classifiers(
        features,
        part.get(f"{name}/channels", np.int64, *shape, within=(0, LANES - 1)),
        part.get(f"{name}/gains", float, *shape, within=SANE),
        part.get(f"{name}/thresholds", float, *shape, within=SANE),
    )
