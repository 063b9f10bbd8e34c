"""napari's reader and writer for label files.

With a project open in the dock they import and export it. Otherwise a file becomes a Points
layer whose features name each point, and such a layer can be saved in another format.
"""

from collections import defaultdict
from collections.abc import Callable
from dataclasses import replace
from pathlib import Path
from typing import TYPE_CHECKING, Any

import numpy as np

from .. import formats
from ..formats.columns import STATE_NAMES
from ..formats.common import OURS, by_image
from ..formats.paths import ImageFinder
from ..formats.reading import naming
from ..formats.recognise import recognise
from ..formats.source import Source
from ..images import read_image
from ..labels import Axes, FaceAlignError, Instance, Labels, Schema, State
from .axes import from_napari, to_napari
from .panels import EXCHANGE

if TYPE_CHECKING:
    from .dock import Dock

LayerData = tuple[Any, ...]


def get_reader(path: str | list[str]) -> Callable[[Any], list[LayerData]] | None:
    try:
        with naming(path):
            kind = recognise(Source(Path(path if isinstance(path, str) else path[0])))
    except FaceAlignError:
        return None  # some other plugin's .json, .xml, .csv or .txt
    return None if kind.name == "napari" and _open_dock() is None else read_layers


def read_layers(path: str | list[str]) -> list[LayerData]:
    paths = [Path(one) for one in ([path] if isinstance(path, str) else path)]
    if (dock := _open_dock()) is not None:
        dock.folds[EXCHANGE].use(lambda panel: panel.import_files(paths))
        return [(None,)]
    layers = []
    for file in paths:
        labels = formats.read(file)
        _tell(labels.notes)
        layers += _image_layer(labels)
        kinds = list(map(labels.only, labels.categories)) if labels.is_mixed() else [labels]
        layers += [_points_layer(kind, file.stem) for kind in kinds]
    return layers


def write_layer(path: str, layers: list[LayerData]) -> list[str]:
    """napari's dialog has already asked whether an existing file may be replaced."""
    data, attributes, _ = next(layer for layer in layers if layer[2] == "points")
    dock = _open_dock()
    if dock is not None and attributes["name"] in [one.name for one in dock.bench.canvas.layers]:
        from ..workflow.exporting import export_project

        dock.bench.session.saver.caught_up().result()
        _tell(export_project(dock.bench.session.project, Path(path), overwrite=True, helped=False))
    else:
        labels = _labels(np.asarray(data), attributes, Path(path))
        _tell(formats.write(labels, path, overwrite=True))
    return [path]


def _open_dock() -> "Dock | None":
    import napari

    from .dock import Dock

    viewer = napari.current_viewer()
    widgets = viewer.window.dock_widgets.values() if viewer else ()
    return next((w for w in widgets if isinstance(w, Dock) and w.loop is not None), None)


def _tell(notes: list[str]) -> None:
    from napari.utils.notifications import show_info

    if notes:
        show_info("\n".join(notes))


def _image_layer(labels: Labels) -> list[LayerData]:
    """The image too, where the file is about only one and it is at hand."""
    (image, frame), *others = by_image(labels.instances)
    if others or not labels.folder or not (file := ImageFinder().near(image, labels.folder)):
        return []
    pixels = read_image(file, frame)
    return [(pixels, {"name": Path(file).stem, "rgb": pixels.ndim == 3}, "image")]


def _points_layer(labels: Labels, name: str) -> LayerData:
    """Several images lie along a first axis, in the order of the file."""
    planes = {key: plane for plane, key in enumerate(by_image(labels.instances))}
    count, instances = len(labels.schema), labels.instances
    points = to_napari(np.concatenate([one.points for one in instances]))
    if len(planes) > 1:
        plane = np.repeat([planes[one.image, one.frame] for one in instances], count)
        points = np.column_stack([plane, points])
    states = np.concatenate([one.states for one in instances])
    present = states != State.MISSING
    if not present.any():
        raise FaceAlignError(f"{name} holds curves, but no landmarks to show.")
    features = {
        "landmark": np.tile(labels.schema.landmarks, len(instances))[present],
        "instance": np.repeat(np.arange(len(instances)), count)[present],
        "state": np.array(STATE_NAMES)[states[present]],
    }
    if labels.axes is not Axes.PIXELS:
        name += " (y as written)"
        _tell(["Nothing says which way y runs. The dock's import shows both on an image."])
    extent = float(np.nanmax(np.ptp(points[present, -2:], axis=0)))
    settings = {
        "name": name,
        "features": features,
        "size": extent / 80 or 5,
        "face_color": "yellow",
        "metadata": {OURS: labels},  # what a layer has no place for: edges, curves, scale
    }
    return points[present], settings, "points"


def _labels(data: Any, attributes: dict[str, Any], path: Path) -> Labels:
    features, source = attributes["features"], attributes["metadata"].get(OURS)
    points = from_napari(data)
    if source is None:  # any Points layer: one instance on each plane, in the order of the clicks
        if data.shape[1] > 3 or (data[:, :-2] % 1).any():
            raise FaceAlignError(f"{attributes['name']} holds 3D points; only 2D can be written.")
        frames = data[:, 0].astype(int) if data.shape[1] == 3 else np.zeros(len(data), int)
        shapes = {int(frame): points[frames == frame] for frame in np.unique(frames)}
        schema = Schema.numbered(max(map(len, shapes.values()), default=0))
        states = np.full(len(schema), State.PLACED, np.uint8)
        image = _shown_image() or path.with_suffix("")
        instances = [Instance(image.name, xy, states, frame) for frame, xy in shapes.items()]
        return Labels(schema, instances, image.parent)
    return _edited(source, points, features)


def _shown_image() -> Path | None:
    """The file of the viewer's image, if it shows exactly one."""
    import napari

    viewer = napari.current_viewer()
    images = [
        layer
        for layer in (viewer.layers if viewer else ())
        if isinstance(layer, napari.layers.Image)
    ]
    return Path(images[0].source.path) if len(images) == 1 and images[0].source.path else None


def _edited(source: Labels, points: Any, features: Any) -> Labels:
    """The labels that a layer was made from, with its points as they are now."""
    slots = {name: slot for slot, name in enumerate(source.schema.landmarks)}
    rows = defaultdict(list)
    for row, number in enumerate(features["instance"]):
        rows[int(number)].append(row)
    names, state_names = list(features["landmark"]), list(features["state"])
    instances = []
    for number, members in rows.items():
        old, where = source.instances[number], [slots.get(names[row], -1) for row in members]
        if -1 in where or len(set(where)) < len(where):
            raise FaceAlignError(
                f"A point added to {old.image or 'the layer'} repeats a landmark or names none. "
                "Set its `landmark` feature, or label in the Landmarks dock."
            )
        new = replace(old, points=np.full_like(old.points, np.nan), states=old.states * 0)
        new.points[where] = points[members]
        new.states[where] = [STATE_NAMES.index(state_names[row]) for row in members]
        instances.append(new)
    return replace(source, instances=instances)
