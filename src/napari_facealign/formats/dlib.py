"""The XML of dlib's imglab and its shape predictor trainer."""

import json
import math
from itertools import chain
from operator import itemgetter
from pathlib import Path
from xml.etree.ElementTree import Element

import numpy as np

from ..labels import Labels, Schema
from .collector import Collector
from .common import (
    OURS,
    box_of,
    by_image,
    create,
    limited,
    schema_from_json,
    schema_to_json,
    xml_text,
)
from .numerals import number, numbers
from .source import Source

_NOT_PRESENT = 2**31 - 1  # dlib's coordinate for a missing part


def read(source: Source, found: Collector) -> None:
    original: dict[str, str] = {}
    for element in source.xml("dataset", container="images"):
        text = (element.text or "").strip()
        if element.tag == "comment" and text.startswith(OURS + " {"):
            schema = schema_from_json(json.loads(text.removeprefix(OURS)))
            original = dict(zip(part_names(schema), schema.landmarks, strict=True))
            found.declare(schema)
        elif element.tag == "image":
            image = element.attrib["file"]
            found.size(image, element.get("width"), element.get("height"))
            for box in element.findall("box"):
                _add(image, box, original, found)


def _add(image: str, box: Element, original: dict[str, str], found: Collector) -> None:
    parts = [part.attrib for part in box.findall("part")]
    limited(len(parts))
    names = list(map(itemgetter("name"), parts))
    points = numbers(list(chain.from_iterable(map(itemgetter("x", "y"), parts)))).reshape(-1, 2)
    points[points == _NOT_PRESENT] = math.nan
    extent = tuple(number(box.get(side, "")) for side in ("left", "top", "width", "height"))
    names = list(map(original.get, names, names, strict=True))
    found.add(image, points, names, box=extent if math.isfinite(sum(extent)) else None)


def part_names(schema: Schema) -> list[str]:
    """dlib numbers parts in alphabetical order, so names are made to sort as the schema does."""
    names = schema.landmarks
    if names == sorted(names):
        return names
    digits = len(str(len(names)))
    padded = [name.zfill(digits) for name in names]
    if all(map(str.isdecimal, names)) and padded == sorted(set(padded)):
        return padded
    return [f"{slot:0{digits}}_{name}" for slot, name in enumerate(names)]


def notes(labels: Labels) -> list[str]:
    found = []
    if any((instance.points % 1 > 0).any() for instance in labels.instances):
        found.append("dlib holds whole pixels only, so coordinates are rounded.")
    if (names := part_names(labels.schema)) != labels.schema.landmarks:
        found.append(f"dlib sorts parts by name, so they are named {names[0]!r} and so on.")
    if odd := next((one.image for one in labels.instances if "&" in one.image), None):
        found.append(f"dlib cannot open a path with & in it. Rename {odd} and its like.")
    return found


def write(labels: Labels, path: Path) -> None:
    names = [xml_text(name) for name in part_names(labels.schema)]
    comment = xml_text(f"{OURS} {json.dumps(schema_to_json(labels.schema))}").replace("&quot;", '"')
    with create(path) as file:
        file.write('<?xml version="1.0" encoding="UTF-8"?>\n<dataset>\n<name>Landmarks</name>\n')
        file.write(f"<comment>{comment}</comment>\n<images>\n")
        for (image, _), group in by_image(labels.instances).items():
            lines = [f'  <image file="{xml_text(image)}">']
            for instance in group:
                left, top, width, height = map(round, box_of(instance))
                lines.append(
                    f'    <box top="{top}" left="{left}" width="{width}" height="{height}">'
                )
                xy = np.nan_to_num(instance.points).round().astype(int).tolist()
                lines += [
                    f'      <part name="{name}" x="{x}" y="{y}"/>'
                    for name, (x, y), state in zip(names, xy, instance.states.tolist(), strict=True)
                    if state
                ]
                lines.append("    </box>")
            file.write("\n".join(lines) + "\n  </image>\n")
        file.write("</images>\n</dataset>\n")
