"""Delimited text as people save it, and cells that stay text in a spreadsheet."""

import csv
import io
import re
from collections.abc import Callable, Iterable, Iterator, Sequence
from contextlib import suppress
from dataclasses import dataclass
from functools import lru_cache
from itertools import chain, groupby, islice
from typing import TextIO

import numpy as np
from numpy.typing import NDArray

from ..labels import FaceAlignError
from .numerals import BadNumberError, numbers
from .source import Source

Columns = list[list[str]]

_BLOCK, _BLOCK_ROWS = 1 << 15, 200  # characters, and rows, that stay in the processor's cache
_TITLE_ROWS = 50
_FOOTERS = frozenset({"Total", "TOTAL", "Total:", "Grand Total"})
_NEEDS_GUARD = re.compile(r"'*[=+\-@\s]|.+\s\Z", re.DOTALL)
_THOUSANDS = re.compile(r"\s*-?[1-9]\d{0,2},\d{3}\s*")


@dataclass
class Table:
    source: Source
    delimiter: str
    skipped: int  # rows down to and including the header
    header: list[str]

    @classmethod
    def find(cls, source: Source, is_header: Callable[[list[str]], object]) -> Table | None:
        """The table whose header comes first, under any title and with any usual separator."""
        found, reach = None, _TITLE_ROWS
        for delimiter in ",;\t| ":
            if found and (not reach or delimiter == " "):
                break
            rows = csv.reader(
                io.StringIO(source.head, newline=""), delimiter=delimiter, skipinitialspace=True
            )
            with suppress(csv.Error):  # the wrong separator can make one enormous cell
                for count, row in enumerate(islice(rows, reach), 1):
                    if is_header(cells := [read_cell(cell) for cell in row]):
                        if _has_row_name(next(rows, []), cells):
                            cells.insert(0, "")
                        found, reach = cls(source, delimiter, count, cells), count - 1
                        break
        return found

    def rows(self) -> Iterator[list[str]]:
        """The rows under the header, all of its width, without empty ones, sums or repeats."""
        with self.source.open() as file:
            header, line = self._skip_header(file)
            yield from self._tidied(file, header, line, at_top=True)

    def blocks(self) -> Iterator[Columns]:
        """The same rows, many at a time, as columns. Plain text is split far faster so."""
        with self.source.open() as file:
            header, top = self._skip_header(file)
            line = top
            while (text := file.read(_BLOCK) + file.readline()) and (block := self._split(text)):
                line += len(block[0])
                yield block
            rest = chain(io.StringIO(text, newline=""), file)
            rows = self._tidied(rest, header, line, at_top=line == top)
            while some := list(islice(rows, _BLOCK_ROWS)):
                yield list(map(list, zip(*some, strict=True)))

    def _skip_header(self, file: TextIO) -> tuple[list[str], int]:
        """The header as it is written, and its line."""
        rows = csv.reader(file, delimiter=self.delimiter, skipinitialspace=True)
        return [[], *islice(rows, self.skipped)][-1], rows.line_num

    def _split(self, text: str) -> Columns | None:
        """The columns of whole lines, if none of them needs quotes read or tidying."""
        gap, width = self.delimiter, len(self.header)
        text = text.replace("\r\n", "\n").removesuffix("\n")
        cells = f"{gap}{text}".replace("\n", f"{gap}\n{gap}")
        if '"' in text or "\r" in text or (" " in text and f"{gap} " in cells):
            return None
        flat = cells.split(gap)
        lines, spare = divmod(len(flat), width + 1)
        if spare or not flat[:: width + 1].count("\n") == text.count("\n") == lines - 1:
            return None
        block = [flat[index + 1 :: width + 1] for index in range(width)]
        odd = not _FOOTERS.union(("", self.header[0])).isdisjoint(block[0])
        return None if odd or _is_units(flat[1 : width + 1]) else block

    def _tidied(
        self, lines: Iterable[str], header: list[str], above: int, at_top: bool
    ) -> Iterator[list[str]]:
        width = len(self.header)
        rows = csv.reader(lines, delimiter=self.delimiter, skipinitialspace=True)
        first = next(rows, [])
        for row in chain([] if at_top and _is_units(first) else [first], rows):
            if row == header or not any(row) or row[0] in _FOOTERS:
                continue
            if len(row) != width:
                if any(cell.strip() for cell in row[width:]):
                    raise FaceAlignError(
                        f"line {above + rows.line_num} has {len(row)} cells, but the header has "
                        f"{width}. Is there an unquoted {self.delimiter!r} in a cell?"
                    )
                row = row[:width] + [""] * (width - len(row))
            yield row

    def numbers(self, cells: Sequence[str]) -> NDArray[np.float64]:
        """The cells' values. Between commas, "1,234" could be either of two numbers."""
        if self.delimiter == "," and "," in "".join(cells):
            for cell in filter(_THOUSANDS.fullmatch, cells):
                raise BadNumberError(
                    cell, "could have a decimal comma or a thousands separator. Use neither"
                )
        return numbers(cells)


def runs(table: Table, keys: Sequence[int]) -> Iterator[Columns]:
    """The columns of each stretch of rows that agree in the `keys` columns."""
    run: Columns = []
    previous: object = None
    for block in table.blocks():
        start = 0
        rows = zip(*(block[key] for key in keys), strict=True) if keys else [()] * len(block[0])
        for key, group in groupby(rows):
            stop = start + len(list(group))
            piece = [cells[start:stop] for cells in block]
            if key == previous:
                extend(run, piece)
            else:
                if run:
                    yield run
                run = piece
            start, previous = stop, key
    if run:
        yield run


def extend(columns: Columns, more: Columns) -> None:
    for cells, further in zip(columns, more, strict=True):
        cells += further


def _has_row_name(row: list[str], header: list[str]) -> bool:
    """R's write.table and CelebA start each row with a name that has no cell in the header."""
    extra = len(row) == len(header) + 1 and bool(row[-1]) == bool(header[-1])
    return extra and any(map(str.isalpha, row[0])) and "x" in header[0].lower()


def _is_units(row: list[str]) -> bool:
    return all(plain(cell) in ("", "px", "pixel", "pixels") for cell in row)


@lru_cache(maxsize=1 << 14)
def plain(name: str) -> str:
    """A column's name in the form in which it is compared: `Image Name` is `imagename`."""
    return re.sub(r"[\W_]", "", name).lower()


def column(header: Sequence[str], *names: str) -> int | None:
    """Where the first of `names` that the header has stands."""
    return _column(tuple(header), names)


@lru_cache(maxsize=64)  # a folder may hold thousands of tables with one header
def _column(header: tuple[str, ...], names: tuple[str, ...]) -> int | None:
    plains = [plain(cell) for cell in header]
    return next((plains.index(name) for name in names if name in plains), None)


@lru_cache(maxsize=1 << 12)
def write_cell(text: str) -> str:
    """`text` as a CSV cell. An apostrophe keeps a spreadsheet from running it as a formula."""
    if _NEEDS_GUARD.match(text):
        text = "'" + text
    return '"' + text.replace('"', '""') + '"' if re.search(r'[",;\t\r\n]', text) else text


@lru_cache(maxsize=16)
def read_names(cells: tuple[str, ...]) -> tuple[str, ...]:
    """A column of landmark names, which is the same for one instance after another."""
    return tuple(map(read_cell, cells))


def read_cell(cell: str) -> str:
    return cell[1:] if cell[:1] == "'" and _NEEDS_GUARD.match(cell, 1) else cell.strip()
