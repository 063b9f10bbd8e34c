"""TIFF, through tifffile."""

from pathlib import Path

import tifffile

from .info import ImageInfo, Pixels, check_frame


def info(path: Path) -> ImageInfo:
    with tifffile.TiffFile(path) as tiff:
        return ImageInfo(tiff.pages.first.imagewidth, tiff.pages.first.imagelength, len(tiff.pages))


def read(path: Path, frame: int) -> Pixels:
    with tifffile.TiffFile(path) as tiff:
        check_frame(frame, len(tiff.pages))
        return tiff.pages[frame].asarray()
