"""CVAT's XML 1.1: skeletons and points, on images or in the tracks of a video."""

import re
from collections import defaultdict
from html import unescape
from operator import itemgetter
from pathlib import Path
from xml.etree.ElementTree import Element

import numpy as np

from ..labels import FaceAlignError, Labels, Points, Schema, State
from .collector import Collector
from .common import by_image, category_of, create, occluded_states, within, xml_text
from .loose_points import LoosePoint, add_loose_points
from .numerals import numbers, spell_points, whole
from .source import Source

_YES = frozenset({"1", "true", "True"})
_NAMING = re.compile(r"(?i)^(name|(landmark|key_?point|joint|part)([ _]?(name|id))?)$")


def read(source: Source, found: Collector) -> None:
    videos: list[str] = []
    tracked: dict[int, list[LoosePoint]] = defaultdict(list)  # by frame; a track for each landmark
    for element in source.xml("annotations"):
        if element.tag == "meta":
            videos = [(video.text or "").strip() for video in element.iter("source")]
            _declare(element, found)
        elif element.tag == "image":
            image = element.attrib["name"]
            found.size(image, element.get("width"), element.get("height"))
            _add_image(image, element, found)
        elif element.tag == "track":
            if len(videos) > 1:
                raise FaceAlignError("it holds tracks of several videos. Export each task apart.")
            for shape in element:
                frame = whole(shape.attrib["frame"], "frame")
                tracked[frame] += _add_shape("".join(videos), frame, element, shape, {}, found)
    for frame, points in tracked.items():
        add_loose_points("".join(videos), points, [], {}, found, frame)


def _declare(meta: Element, found: Collector) -> None:
    """The label list gives the order of a skeleton's points, and its drawing gives the edges."""
    children, drawings, singles = defaultdict(list), {}, []
    for label in meta.iter("label"):
        name = label.findtext("name", "")
        if parent := label.findtext("parent"):
            children[parent].append(name)
        elif label.findtext("type") == "points":
            singles.append(name)
        drawings[name] = label.findtext("svg", "")
    for parent, names in children.items():
        slot = {name: index for index, name in enumerate(names)}
        tags = [
            dict(re.findall(r'\b(data-[a-z-]{1,20})="([^"]*)"', tag))
            for tag in drawings.get(parent, "").split("<")
        ]
        nodes = {
            tag["data-node-id"]: slot.get(unescape(tag.get("data-label-name", "")), -1)
            for tag in tags
            if "data-node-id" in tag
        }
        edges = [
            [nodes.get(t.get(f"data-node-{end}", ""), -1) for end in ("from", "to")] for t in tags
        ]
        found.declare(Schema(slot, within(edges, len(slot))), parent)
    if len(singles) > 1:
        found.declare(Schema(dict.fromkeys(singles)))


def _xy(text: str) -> Points:
    cells = text.strip("; ").replace(";", ",").split(",")
    if len(cells) % 2:
        raise FaceAlignError(f"the points {text[:40]!r} are not pairs of x and y.")
    return numbers(cells).reshape(-1, 2)


def _add_image(image: str, element: Element, found: Collector) -> None:
    curves = defaultdict(list)
    for line in element.findall("polyline"):
        if group := line.get("group_id"):
            curves[group].append(_xy(line.attrib["points"]))
    corners = itemgetter("xtl", "ytl", "xbr", "ybr")
    boxes = [numbers(corners(box.attrib)).reshape(2, 2) for box in element.findall("box")]
    loose = [p for shape in element for p in _add_shape(image, 0, shape, shape, curves, found)]
    add_loose_points(image, loose, boxes, curves, found)


def _add_shape(
    image: str,
    frame: int,
    owner: Element,
    shape: Element,
    curves: dict[str, list[Points]],
    found: Collector,
) -> list[LoosePoint]:
    """Add a whole object, or return a single point. `owner` is the shape, or its track."""
    if shape.tag not in ("skeleton", "points") or shape.get("outside") in _YES:
        return []
    label, group = owner.get("label", ""), owner.get("group_id")
    if shape.tag == "points":
        points, names, occluded = _xy(shape.attrib["points"]), None, shape.get("occluded") in _YES
        if len(points) == 1:
            given = (
                a.text for a in shape.findall("attribute") if _NAMING.search(a.get("name", ""))
            )
            return [LoosePoint(next(given, None) or label, points[0], group, occluded)]
        states = occluded_states(occluded)
    else:
        parts = [p.attrib for p in shape.findall("points") if p.get("outside") not in _YES]
        if not parts:
            return []
        points = _xy(",".join(map(itemgetter("points"), parts)))
        if len(points) != len(parts):
            raise FaceAlignError(f"a skeleton of {image!r} has several points for one label.")
        names = list(map(itemgetter("label"), parts))
        states = occluded_states([part.get("occluded") in _YES for part in parts])
    outlines = tuple(curves.get(group or "", ()))
    found.add(image, points, names, states, frame=frame, category=label, curves=outlines)
    return []


def write(labels: Labels, path: Path) -> None:
    category = xml_text(category_of(labels))
    names = [xml_text(name) for name in labels.schema.landmarks]
    flags = [
        f'outside="{state == State.MISSING:d}" occluded="{state == State.OCCLUDED:d}"'
        for state in State
    ]
    with create(path) as file:
        file.write('<?xml version="1.0" encoding="utf-8"?>\n<annotations>\n')
        file.write(f"<version>1.1</version>\n<meta><task><labels>\n<label><name>{category}</name>")
        file.write(f"<type>skeleton</type><svg>{xml_text(_drawing(labels))}</svg></label>\n")
        for name in names:
            file.write(f"<label><name>{name}</name><type>points</type>")
            file.write(f"<parent>{category}</parent></label>\n")
        if any(instance.curves for instance in labels.instances):
            file.write("<label><name>curve</name><type>polyline</type></label>\n")
        file.write("</labels></task></meta>\n")
        for count, ((image, _), group) in enumerate(by_image(labels.instances).items()):
            width, height = labels.sizes[image]
            size = f'width="{width}" height="{height}"'
            lines = [f'<image id="{count}" name="{xml_text(image)}" {size}>']
            for number, instance in enumerate(group, 1):
                tie = f'group_id="{number}"'
                xy, states = spell_points(instance.points, ",", "0"), instance.states.tolist()
                lines.append(f' <skeleton label="{category}" {tie}>')
                lines += [
                    f'  <points label="{name}" {flags[state]} points="{point}"/>'
                    for name, point, state in zip(names, xy, states, strict=True)
                ]
                lines.append(" </skeleton>")
                for curve in instance.curves:
                    line = ";".join(spell_points(curve, ","))
                    lines.append(f' <polyline label="curve" occluded="0" {tie} points="{line}"/>')
            file.write("\n".join(lines) + "\n</image>\n")
        file.write("</annotations>\n")


def _drawing(labels: Labels) -> str:
    """The skeleton as CVAT draws it, on a canvas of 100 by 100."""
    points = max(labels.instances[:100], key=lambda one: np.count_nonzero(one.states)).points
    points = np.nan_to_num(points - np.fmin.reduce(points))
    xy = (10 + 80 * points / max(points.max(), 1)).round(2).tolist()
    lines = [
        f'<line x1="{xy[a][0]}" y1="{xy[a][1]}" x2="{xy[b][0]}" y2="{xy[b][1]}" '
        f'data-type="edge" data-node-from="{a + 1}" data-node-to="{b + 1}"></line>'
        for a, b in labels.schema.edges
    ]
    circles = [
        f'<circle r="0.75" cx="{x}" cy="{y}" data-type="element node" data-element-id="{n}" '
        f'data-node-id="{n}" data-label-name="{xml_text(name)}"></circle>'
        for n, (name, (x, y)) in enumerate(zip(labels.schema.landmarks, xy, strict=True), 1)
    ]
    return "".join(lines + circles)
