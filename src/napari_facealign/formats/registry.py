"""Every format: how it is read and written, and what it can hold."""

from collections.abc import Callable
from dataclasses import dataclass
from pathlib import Path
from typing import Literal

from ..labels import Axes, FaceAlignError, Labels
from . import (
    asf,
    coco,
    cvat,
    deeplabcut,
    dlib,
    labelme,
    ljson,
    long_csv,
    napari_csv,
    pts,
    sleap,
    tem,
    tps,
    wide_csv,
    yolo,
)
from .collector import Collector
from .source import Source


@dataclass(frozen=True, eq=False)
class Format:
    name: str
    suffix: str
    title: str  # completes "it is not ..."
    read: Callable[[Source, Collector], None]
    write: Callable[[Labels, Path], None]
    holds: str  # words of `losses.FEATURES`
    file_per: Literal["set", "image", "instance"] = "set"
    axes: Axes = Axes.PIXELS
    needs_sizes: bool = False  # to be written
    links_images: bool = False  # its tool finds the images by their path from the label file
    notes: Callable[[Labels], list[str]] | None = None  # further losses of this format alone
    write_beside: Callable[[Labels, Path], None] | None = None  # further files for the folder


# fmt: off
FORMATS = {format.name: format for format in [
    Format("csv", ".csv", "a landmark table", long_csv.read, long_csv.write,
           "names missing occluded proposals frames scale subject"),
    Format("wide-csv", ".csv", "a landmark table", wide_csv.read, wide_csv.write,
           "names missing frames scale subject"),
    Format("tps", ".tps", "a TPS landmark file", tps.read, tps.write,
           "missing scale curves", axes=Axes.Y_UP, needs_sizes=True, notes=tps.notes),
    Format("pts", ".pts", "an iBUG point file", pts.read, pts.write,
           "frames", file_per="instance"),
    Format("asf", ".asf", "an ASF shape file", asf.read, asf.write,
           "edges frames", file_per="instance", axes=Axes.RELATIVE, needs_sizes=True,
           notes=asf.notes),
    Format("ljson", ".ljson", "a menpo landmark file", ljson.read, ljson.write,
           "names edges missing frames", file_per="instance"),
    Format("tem", ".tem", "a template file", tem.read, tem.write,
           "edges frames", file_per="instance"),
    Format("dlib", ".xml", "a dlib dataset", dlib.read, dlib.write,
           "names edges mirror missing", links_images=True, notes=dlib.notes),
    Format("coco", ".json", "a COCO keypoint file", coco.read, coco.write,
           "names edges mirror missing occluded frames", needs_sizes=True),
    Format("deeplabcut", ".csv", "a DeepLabCut table", deeplabcut.read, deeplabcut.write,
           "names missing"),
    Format("sleap", ".slp", "a SLEAP file", sleap.read, sleap.write,
           "names edges mirror missing proposals frames", needs_sizes=True),
    Format("cvat", ".xml", "a CVAT annotation file", cvat.read, cvat.write,
           "names edges missing occluded curves", needs_sizes=True),
    Format("labelme", ".json", "a LabelMe file", labelme.read, labelme.write,
           "names edges mirror missing occluded frames curves", file_per="image",
           needs_sizes=True, links_images=True),
    Format("yolo", ".txt", "a YOLO pose file", yolo.read, yolo.write,
           "names mirror missing occluded frames", file_per="image", axes=Axes.RELATIVE,
           needs_sizes=True, notes=yolo.notes, write_beside=yolo.write_dataset),
    Format("napari", ".csv", "a napari Points table", napari_csv.read, napari_csv.write,
           "names missing occluded proposals frames", file_per="image"),
]}
# fmt: on
SUFFIXES = frozenset(format.suffix for format in FORMATS.values()) | {".tsv"}


def named(name: str) -> Format:
    if name.lower() not in FORMATS:
        raise FaceAlignError(f"There is no format {name!r}. Choose from {', '.join(FORMATS)}.")
    return FORMATS[name.lower()]


def usual_for(suffix: str) -> Format | None:
    """The format that a file name most likely means."""
    return next((format for format in FORMATS.values() if format.suffix == suffix.lower()), None)
