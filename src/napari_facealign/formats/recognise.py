"""Tell a file's format from its content, and from its suffix only where that says too little."""

import re

from ..labels import FaceAlignError
from . import deeplabcut, long_csv, napari_csv, pts, tps, wide_csv
from .registry import FORMATS, Format, usual_for
from .source import Source

_XML_ROOTS = {"dataset": "dlib", "annotations": "cvat"}
_JSON_KEYS = {"shapes": "labelme", "annotations": "coco", "groups": "ljson", "landmarks": "ljson"}
_YOLO_LINE = re.compile(r"\d+(\.0*)?(\s+-?([01](\.\d*)?|\.\d+|\d(\.\d*)?e-\d+)){4}(\s|$)")


def recognise(source: Source) -> Format:
    usual = usual_for(source.path.suffix)
    what = "a landmark file" if usual is None else usual.title
    head = source.head.lstrip()
    if head.startswith("\ufffdHDF"):
        return FORMATS["sleap"]
    if not head:
        if usual is FORMATS["yolo"]:
            return FORMATS["yolo"]
        raise FaceAlignError("it is empty, and holds no landmarks.")
    if "\0" in head:
        raise FaceAlignError(f"it is not {what}: it is binary, or text not saved as UTF-8.")
    if head.startswith("<"):
        if source.xml_root not in _XML_ROOTS:
            what = "a dlib or CVAT file" if usual is FORMATS["dlib"] else what
            raise FaceAlignError(f"it is not {what}: it is XML with a <{source.xml_root}> root.")
        return FORMATS[_XML_ROOTS[source.xml_root]]
    if re.match(r'\{\s*["}]|\[\s*[{\[\]]', head) or source.path.suffix.lower().endswith("json"):
        return _json_format(source)
    return _text_format(source, usual, what)


def _json_format(source: Source) -> Format:
    document = source.json
    for key, name in _JSON_KEYS.items():
        if isinstance(document, dict) and key in document:
            return FORMATS[name]
    if '"image_id"' in source.head:
        return FORMATS["coco"]
    raise FaceAlignError("it is JSON, but not a COCO, LabelMe or menpo landmark file.")


def _text_format(source: Source, usual: Format | None, what: str) -> Format:
    head = "\n" + source.head.lower()
    if "=" in head and tps.RECORD.search(head):
        return FORMATS["tps"]
    if pts.HEADER.search(head):
        return FORMATS["pts"]
    if usual is not None and usual.name in ("tps", "pts", "asf", "tem"):
        return usual
    first = next(source.lines(), (0, ""))[1]
    if _YOLO_LINE.match(first):
        return FORMATS["yolo"]
    if "bodyparts" in head and deeplabcut.find_table(source):
        return FORMATS["deeplabcut"]
    if "axis" in head and napari_csv.find_table(source):
        return FORMATS["napari"]
    if long_csv.find_table(source):
        return FORMATS["csv"]
    if wide_csv.find_table(source):
        return FORMATS["wide-csv"]
    if "AAM Shape File" in source.head:
        return FORMATS["asf"]
    if wide_csv.find_headless(source):
        raise FaceAlignError(
            "it has no header. If each row is a name and then x, y pairs, give --format wide-csv."
        )
    if re.fullmatch(r"[-+\d.,;eE\s]+", first):
        raise FaceAlignError(
            "it has no header, so its format is unknown. Add a header with x and y columns, or "
            "name the format with --format."
        )
    raise FaceAlignError(f"it is not {what}: it has no header with x and y columns.")
