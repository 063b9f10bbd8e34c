"""Delimited text as people save it, and cells that stay text in a spreadsheet."""

import csv
import io
import re
from collections.abc import Callable, Iterator, Sequence
from contextlib import suppress
from dataclasses import dataclass
from functools import lru_cache
from itertools import chain, islice

import numpy as np
from numpy.typing import NDArray

from ..labels import FaceAlignError
from .numerals import BadNumberError, numbers
from .source import Source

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
    def find(cls, source: Source, is_header: Callable[[list[str]], object]) -> "Table | None":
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
        width = len(self.header)
        with self.source.open() as file:
            rows = csv.reader(file, delimiter=self.delimiter, skipinitialspace=True)
            header = [[], *islice(rows, self.skipped)][-1]
            first = next(rows, [])
            for row in chain([] if _is_units(first) else [first], rows):
                if row == header or not any(row) or row[0] in _FOOTERS:
                    continue
                if len(row) != width:
                    if any(cell.strip() for cell in row[width:]):
                        raise FaceAlignError(
                            f"line {rows.line_num} has {len(row)} cells, but the header has "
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
