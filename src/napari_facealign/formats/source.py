"""A label file on disk, as lines, JSON or XML."""

import io
import json
import stat
from collections.abc import Iterator
from contextlib import suppress
from functools import cached_property
from pathlib import Path
from typing import Any, TextIO
from xml.etree.ElementTree import Element, TreeBuilder, XMLParser
from xml.parsers import expat

import numpy as np
import orjson

from ..labels import FaceAlignError

MAX_FILE_BYTES = 2_000_000_000
_BLOCK = 1 << 13  # XML elements are then freed before the garbage collector looks at them
_HEAD = 1 << 18  # holds the header of the widest table


class Source:
    """One file. Errors name the cause only; the caller adds the file's name."""

    def __init__(self, path: Path) -> None:
        self.path = path
        status = path.stat()
        if not stat.S_ISREG(status.st_mode):
            raise FaceAlignError("it is not a file.")
        if status.st_size > MAX_FILE_BYTES:
            raise FaceAlignError(f"it is past the limit of {MAX_FILE_BYTES / 1e9:g} GB a file.")
        self._small = status.st_size <= _HEAD  # so that `head` is all of it
        with path.open("rb") as file:
            # A stray byte in a comment or in another machine's folder name must not stop a file.
            self.head = file.read(min(status.st_size, _HEAD)).decode("utf-8-sig", "replace")

    def open(self) -> TextIO:
        if self._small:
            return io.StringIO(self.head, newline="")
        return self.path.open(encoding="utf-8-sig", errors="replace", newline="")

    def lines(self) -> Iterator[tuple[int, str]]:
        """Numbered, stripped lines, without the blank ones and the # comments."""
        with self.open() as file:
            for number, line in enumerate(file, 1):
                if (line := line.strip(" \t\r\n\x1a")) and line[0] != "#":
                    yield number, line

    def line_of(self, text: str) -> int | None:
        """The first line that holds `text`."""
        return next((number for number, line in self.lines() if text in line), None)

    @cached_property
    def json(self) -> Any:
        if self._small:
            with suppress(orjson.JSONDecodeError):  # which is quick, but knows no NaN
                return orjson.loads(self.head)
        try:
            with self.open() as file:
                return json.load(file, object_hook=_compact)
        except json.JSONDecodeError as error:
            raise FaceAlignError(
                f"it is not valid JSON (line {error.lineno}, column {error.colno}: {error.msg})."
            ) from None

    @cached_property
    def xml_root(self) -> str:
        """The root's tag. Entities can only be declared before it, and are refused here."""
        tags: list[str] = []
        parser = expat.ParserCreate()
        parser.StartElementHandler = lambda tag, _: tags.append(tag)
        parser.EntityDeclHandler = _refuse_entity
        for block in self._xml_blocks():
            parser.Parse(block)
            if tags:
                return tags[0]
        raise FaceAlignError("it holds no XML element.")

    def xml(self, root: str, container: str | None = None) -> Iterator[Element]:
        """The root's children one at a time, with those of `container` in its place."""
        if self.xml_root != root:
            raise FaceAlignError(f"its XML root is <{self.xml_root}>, not <{root}>.")
        builder = TreeBuilder()
        top = builder.start("top", {})  # gives a view of the tree while it grows
        parser = XMLParser(target=builder)
        for block in self._xml_blocks():
            parser.feed(block)
            if len(top):
                yield from _harvest(top[0], container, finished=False)
        parser.close()
        yield from _harvest(top[0], container, finished=True)

    def _xml_blocks(self) -> Iterator[bytes]:
        with self.path.open("rb") as file:
            yield file.read(_BLOCK).lstrip()
            while block := file.read(_BLOCK):
                yield block


def _harvest(parent: Element, container: str | None, finished: bool) -> Iterator[Element]:
    """Take the complete children out of `parent`, so that memory stays flat."""
    count = len(parent) if finished else max(len(parent) - 1, 0)
    complete = parent[:count]
    del parent[:count]
    for child in complete:
        yield from child if child.tag == container else [child]
    if len(parent) and parent[0].tag == container:
        yield from _harvest(parent[0], None, finished=False)


def _refuse_entity(name: str, *_: object) -> None:
    raise FaceAlignError(f"it declares the XML entity {name!r}, which is not safe to expand.")


def _compact(entry: dict[str, Any]) -> dict[str, Any]:
    """Keep COCO annotations small while the rest of a large file is parsed."""
    if "image_id" in entry:
        entry.pop("segmentation", None)
        if isinstance(entry.get("keypoints"), list):
            entry["keypoints"] = np.array(entry["keypoints"], dtype=float)
    return entry
