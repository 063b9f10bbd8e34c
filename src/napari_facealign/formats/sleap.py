"""SLEAP's .slp files, through sleap-io."""

from collections import defaultdict
from pathlib import Path
from types import ModuleType
from typing import Any

import numpy as np

from ..images.find import VIDEO_SUFFIXES
from ..labels import FaceAlignError, Instance, Labels, Schema, State
from .collector import Collector
from .common import by_image, category_of
from .source import Source


def _library() -> ModuleType:
    try:
        import sleap_io
    except ImportError:
        raise FaceAlignError(
            "SLEAP files need an extra: pip install 'napari-facealign[sleap]'."
        ) from None
    return sleap_io  # type: ignore[no-any-return]


def read(source: Source, found: Collector) -> None:
    sio = _library()
    try:
        document = sio.load_slp(str(source.path), open_videos=False)
    except (OSError, KeyError, RuntimeError) as error:
        raise FaceAlignError(
            f"it is not a readable SLEAP file ({error}). From DeepLabCut, use the CSV."
        ) from None
    kinds = {}
    for number, skeleton in enumerate(document.skeletons):
        category = "" if len(document.skeletons) == 1 else f"{skeleton.name or ''} {number}".strip()
        schema = Schema(skeleton.node_names, skeleton.edge_inds, skeleton.symmetry_inds)
        found.declare(schema, category)
        kinds[id(skeleton)] = category, tuple(schema.landmarks)
    left_out = 0
    for labelled in document.labeled_frames:
        video, frame = labelled.video, int(labelled.frame_idx)
        image = (video.source_video or video).filename  # a package names its own file otherwise
        if isinstance(image, list):
            image, frame = image[frame], 0
        corrected = {id(one.from_predicted) for one in labelled.instances}
        for instance in labelled.instances:
            if id(instance) in corrected:  # SLEAP keeps a prediction beside its correction
                continue
            predicted = isinstance(instance, sio.PredictedInstance)
            if predicted and not found.predictions:
                left_out += 1
                continue
            category, names = kinds[id(instance.skeleton)]
            found.add(
                image,
                instance.numpy(),
                names,
                State.PROPOSED if predicted else State.PLACED,
                frame=frame,
                confidence=instance.points["score"].astype(float) if predicted else None,
                identity=instance.track.name if instance.track else None,
                category=category,
            )
    if left_out:
        found.note(f"{left_out} predicted instances are left out. Import as proposals for them.")


def write(labels: Labels, path: Path) -> None:
    sio = _library()
    names = labels.schema.landmarks
    skeleton = sio.Skeleton(
        list(names),
        edges=[(names[a], names[b]) for a, b in labels.schema.edges],
        symmetries=[(names[a], names[b]) for a, b in labels.schema.mirror if a != b],
        name=category_of(labels),
    )
    groups = by_image(labels.instances)
    moving = {image for image, frame in groups if frame}
    # SLEAP takes still images of one size as the frames of one video.
    sources = defaultdict(list)
    for image, frame in groups:
        still = image not in moving and not image.lower().endswith(VIDEO_SUFFIXES)
        sources[labels.sizes[image] if still else image].append((image, frame))
    videos, frames = [], []  # of each frame: its video, its place in that, and its instances
    for source, keys in sources.items():
        files = [((labels.folder or Path()) / image).as_posix() for image, _ in keys]
        single = isinstance(source, str)
        backend: dict[str, Any] = {"filename": files[0]}
        if not single:
            width, height = labels.sizes[keys[0][0]]
            backend |= {"type": "ImageVideo", "filenames": files, "grayscale": False}
            backend |= {"height_": height, "width_": width, "channels_": 3}
            backend["shape"] = [len(files), height, width, 3]
        name = files[0] if single else files
        videos.append(sio.Video(name, backend_metadata=backend, open_backend=False))
        for position, key in enumerate(keys):
            frames.append((len(videos) - 1, key[1] if single else position, groups[key]))
    sio.save_slp(sio.Labels([], videos=videos, skeletons=[skeleton]), str(path), verbose=False)
    _fill_tables(path, frames, len(names))


def _fill_tables(path: Path, frames: list[tuple[int, int, list[Instance]]], count: int) -> None:
    """Fill the empty tables that sleap-io made. It would spend 400 bytes of memory a point."""
    import h5py

    kinds: tuple[list[Instance], list[Instance]] = [], []  # a person's, and a model's
    frame_rows: list[tuple[int, ...]] = []
    instance_rows: list[tuple[float, ...]] = []
    for video, place, instances in frames:
        frame, first = len(frame_rows), len(instance_rows)
        frame_rows.append((frame, video, place, first, first + len(instances)))
        for number, one in enumerate(instances, first):
            kind = int(State.PROPOSED in one.states.tobytes())
            start, score = len(kinds[kind]) * count, _scores(one).mean() if kind else 0
            instance_rows.append((number, kind, frame, 0, -1, -1, score, start, start + count, 0))
            kinds[kind].append(one)
    with h5py.File(path, "a") as file:
        tables = {
            "frames": np.array(frame_rows, file["frames"].dtype),
            "instances": np.array(instance_rows, file["instances"].dtype),
        }
        for name, instances in zip(("points", "pred_points"), kinds, strict=True):
            table = tables[name] = np.zeros(len(instances) * count, file[name].dtype)
            if instances:
                table["x"], table["y"] = np.concatenate([one.points for one in instances]).T
                table["visible"] = ~np.isnan(table["x"])
        if kinds[1]:
            tables["pred_points"]["score"] = np.concatenate([_scores(one) for one in kinds[1]])
        for name, table in tables.items():
            del file[name]
            file[name] = table


def _scores(instance: Instance) -> Any:
    known = instance.confidence
    return np.ones(len(instance.points)) if known is None else np.nan_to_num(known)
