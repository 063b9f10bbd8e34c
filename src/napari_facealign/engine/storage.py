"""The model file: a zip of plain arrays and one JSON header.

The kernels do not check their indices, so everything that steers them is checked on loading.
"""

import os
from collections.abc import Callable
from dataclasses import asdict
from itertools import starmap
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np

from ..labels import FaceAlignError, Schema
from .archive import Archive
from .asm.cascade import Cascade
from .asm.forest import LEAVES, TEST_POOL, Forests
from .asm.inference import Prior
from .asm.settings import Level, Settings
from .asm.stage import Stage
from .confidence import FIRST_WEIGHTS, Calibration, Trial
from .inputs import as_ids
from .knowledge import Knowledge
from .leaning import Correction
from .locator.faces import FaceStart
from .locator.locator import Locator
from .locator.poses import PosePrior
from .locator.surroundings import Surroundings
from .locator.template import Template
from .memory import Label, Memory
from .pixels.channels import CHANNELS, NORMALISED
from .pixels.frames import Frame
from .shape import Pose, ShapeModel

FORMAT = "napari-facealign model"
VERSION = 5  # 3 added channels, 4 lets stages differ in their trees, and 5 added surroundings
LARGEST_FRAME = 8192  # pixels each way


class Saved(NamedTuple):
    schema: Schema
    method: str
    seed: int
    memory: Memory
    knowledge: Knowledge
    partner: Any  # BAM, which writes and reads its own part, or None


def save(path: str | os.PathLike[str], model: Saved) -> None:
    schema, method, seed, memory, knowledge, partner = model
    archive = Archive({"format": FORMAT, "version": VERSION, "method": method, "seed": seed})
    archive.header["schema"] = [schema.landmarks, schema.edges, schema.mirror]
    _put_memory(archive, memory)
    _put_cascade(archive, knowledge.cascade)
    _put_locator(archive, knowledge.locator)
    put_calibration(archive, knowledge.calibration)
    if partner:
        partner.put(archive)
    archive.write(Path(path))


def load(path: str | os.PathLike[str], get_partner: Callable[..., Any]) -> Saved:
    with Archive.reading(Path(path)) as archive:
        header = archive.header
        if header["format"] != FORMAT:
            raise ValueError("it is some other kind of file")
        if header["version"] > VERSION:
            raise FaceAlignError("it was saved by a newer napari-facealign; upgrade to use it")
        if header["version"] == 1:
            _add_empty_corrections(archive)
        schema = Schema(*header["schema"])
        knowledge = Knowledge(
            _get_cascade(archive, len(schema)),
            _get_locator(archive),
            get_calibration(archive, len(schema)),
        )
        memory = _get_memory(archive, len(schema))
        method, seed = str(header["method"]), abs(int(header["seed"]))
        partner = get_partner(archive, schema, method, memory, knowledge)
        return Saved(schema, method, seed, memory, knowledge, partner)


def _add_empty_corrections(archive: Archive) -> None:
    """Format 2 added them to each family's trials."""
    for name, dragged in list(archive.arrays.items()):
        if name.endswith("calibration/dragged"):
            trials, landmarks = dragged.shape
            empty = np.zeros((trials, len(Correction._fields), landmarks), complex)
            archive.put(name.removesuffix("/dragged"), corrections=empty)


def _put_memory(archive: Archive, memory: Memory) -> None:
    ids, shapes, placed, sizes, *_ = zip(*memory.labels, strict=True)
    archive.header |= {"ids": memory.ids, "kept_ids": ids}
    archive.put("labels", shapes=shapes, placed=placed, sizes=sizes)


def _get_memory(archive: Archive, landmarks: int) -> Memory:
    ids = as_ids(archive.header["kept_ids"])
    labels = map(
        Label,
        ids,
        archive.get("labels/shapes", complex, len(ids), landmarks, missing=True),
        archive.get("labels/placed", bool, len(ids), landmarks),
        archive.get("labels/sizes", complex, len(ids)),
        strict=True,
    )
    return Memory(tuple(as_ids(archive.header["ids"])), tuple(labels))


def _put_cascade(archive: Archive, cascade: Cascade) -> None:
    archive.header |= {"settings": asdict(cascade.settings), "stages": len(cascade.stages)}
    archive.put("shape", **asdict(cascade.prior.shape_model))
    for index, stage in enumerate(cascade.stages):
        _, origin, height, width = stage.frame
        frame = [int(origin.real), int(origin.imag), height, width]
        archive.put(f"stage{index}", frame=frame, tests=stage.tests, **stage.forests._asdict())


def get_shape_model(archive: Archive, landmarks: int) -> ShapeModel:
    return ShapeModel(
        archive.get("shape/mean", complex, landmarks),
        archive.get("shape/modes", float, 2 * landmarks, None),
        archive.get("shape/own_variance", float, 2 * landmarks, within=(1e-9, 1e3)),
        archive.get("shape/pose_weights", float, landmarks, within=(1e-12, 2)),
        archive.get("shape/seen", bool, landmarks),
    )


def _get_cascade(archive: Archive, landmarks: int) -> Cascade:
    shape_model = get_shape_model(archive, landmarks)
    options = archive.header["settings"]
    levels = tuple(Level(*map(int, level)) for level in options["levels"])
    settings = Settings(**{**options, "levels": levels})
    stages = []
    for index, level in enumerate(levels[: archive.header["stages"]]):
        name = f"stage{index}"
        x, y, height, width = archive.get(
            f"{name}/frame", np.int64, 4, within=(-LARGEST_FRAME, LARGEST_FRAME)
        ).tolist()
        tests = archive.get(f"{name}/tests", np.int8, TEST_POOL, 2, 3)
        leaves = archive.get(f"{name}/leaves", np.uint8, landmarks, None, LEAVES)
        nodes = archive.get(f"{name}/nodes", np.int16, *leaves.shape, 2)
        if not (
            min(level) > 0
            and min(height, width) >= 2 * level.reach + 4
            and 0 <= nodes[..., 0].min() <= nodes[..., 0].max() < TEST_POOL
            and 0 <= tests[..., 0].min() <= tests[..., 0].max() < CHANNELS
            and -level.reach <= tests[..., 1:].min() <= tests[..., 1:].max() <= level.reach
        ):
            raise ValueError(f"the trees of {name} look outside their frame")
        frame = Frame(level.resolution, complex(x, y), height, width)
        forests = Forests(nodes, leaves)
        stages.append(Stage(level, frame, tests, forests, shape_model, inherited=forests.trees))
    if not stages:
        raise ValueError("it has no trees")
    return Cascade(settings, Prior(shape_model), tuple(stages))


def _put_locator(archive: Archive, locator: Locator) -> None:
    poses, faces = locator.poses, locator.face_start
    archive.header |= {"posed": poses.labels, "reflected": poses.reflected, "tried": faces.tried}
    archive.put("template", **asdict(locator.template))
    if locator.surroundings:
        archive.put("surroundings", **asdict(locator.surroundings.template))
    archive.put("poses", scales=poses.scales, places=poses.places, diagonals=poses.diagonals)
    archive.put("faces", found=np.array(faces.found, complex).reshape(-1, 2))


def _get_template(archive: Archive, name: str) -> Template:
    weights = archive.get(f"{name}/weights", np.float32, None, None, NORMALISED)
    if not weights.size:
        raise ValueError(f"{name}/weights is empty")
    return Template(
        weights,
        float(archive.get(f"{name}/bias", float)),
        complex(archive.get(f"{name}/origin", complex)),
    )


def _get_locator(archive: Archive) -> Locator:
    header, template = archive.header, _get_template(archive, "template")
    has_surroundings = "surroundings/weights" in archive.arrays
    surroundings = (
        Surroundings(_get_template(archive, "surroundings")) if has_surroundings else None
    )
    scales = archive.get("poses/scales", complex, None)
    poses = PosePrior(
        scales,
        archive.get("poses/places", complex, len(scales)),
        archive.get("poses/diagonals", float, len(scales), within=(1, 1e8)),
        max(1, int(header["posed"])),
        None if header["reflected"] is None else float(header["reflected"]),
    )
    if not (scales.size and scales.all()):
        raise ValueError("its locator is empty")
    found = tuple(Pose(*pose) for pose in archive.get("faces/found", complex, None, 2))
    return Locator(template, surroundings, poses, FaceStart(abs(int(header["tried"])), found))


def put_calibration(archive: Archive, calibration: Calibration) -> None:
    trials, landmarks = calibration.trials, len(calibration.proneness)
    archive.header["trial_ids"] = [trial.id for trial in trials]
    archive.put(
        "calibration",
        proneness=calibration.proneness,
        weights=calibration.weights,
        scores=[trial.score for trial in trials],
        clues=np.reshape([trial.clues for trial in trials], (-1, landmarks, len(FIRST_WEIGHTS))),
        dragged=np.reshape([trial.dragged for trial in trials], (-1, landmarks)),
        corrections=np.array([t.correction for t in trials], complex).reshape(-1, 2, landmarks),
    )


def get_calibration(archive: Archive, landmarks: int) -> Calibration:
    ids = as_ids(archive.header["trial_ids"])
    corrections = archive.get("calibration/corrections", complex, len(ids), 2, landmarks)
    if (abs(corrections) > 1).any():
        raise ValueError("calibration/corrections is out of range")
    trials = map(
        Trial,
        ids,
        archive.get("calibration/scores", float, len(ids)),
        archive.get("calibration/clues", float, len(ids), landmarks, len(FIRST_WEIGHTS)),
        archive.get("calibration/dragged", float, len(ids), landmarks, missing=True),
        starmap(Correction, corrections),
        strict=True,
    )
    return Calibration(
        archive.get("calibration/proneness", float, landmarks),
        archive.get("calibration/weights", float, len(FIRST_WEIGHTS)),
        tuple(trials),
    )
