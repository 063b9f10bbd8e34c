"""Coordinates to and from text."""

import math
import re
from array import array
from collections.abc import Sequence
from contextlib import suppress
from itertools import chain

import numpy as np
import orjson
from numpy.typing import ArrayLike, NDArray

from ..labels import FaceAlignError, Points

_NO_VALUE = frozenset({"", "na", "n/a", "#n/a", "nan", "null", "none", "-", ".", "?"})


class BadNumberError(FaceAlignError):
    """Carries the text, so that its line can be looked up only when there is an error."""

    def __init__(self, text: str, cause: str = "is not a number") -> None:
        super().__init__(f"{text.strip()[:40]!r} {cause}.")
        self.text = text.strip()


def number(text: str) -> float:
    """A number with a decimal point or comma. NaN for an empty cell, NA and the like."""
    if text.strip().lower() in _NO_VALUE:
        return math.nan
    try:
        return float(text.replace(",", ".").replace("\N{MINUS SIGN}", "-"))
    except ValueError:
        if re.fullmatch(r"\s*-?\d{1,3}([.,'\s]\d{3})+([.,]\d+)?\s*", text):
            raise BadNumberError(text, "has a thousands separator. Save without them") from None
        raise BadNumberError(text) from None


def numbers(texts: Sequence[str]) -> NDArray[np.float64]:
    # orjson reads plain numbers several times faster than float(). It would take true for 1.
    if "u" not in (joined := ",".join(texts)) and "l" not in joined:
        with suppress(orjson.JSONDecodeError, TypeError):
            if len(values := orjson.loads(f"[{joined}]")) == len(texts):
                return np.frombuffer(array("d", values))
    try:
        return np.fromiter(map(float, texts), float, len(texts))
    except ValueError:
        return np.fromiter(map(number, texts), float, len(texts))


def whole(text: str | float, what: str) -> int:
    """A count or an index, which spreadsheets may have turned into 3.0."""
    value = number(text) if isinstance(text, str) else float(text)
    if not (value.is_integer() and 0 <= value < 2**31):
        raise BadNumberError(str(text), f"is not a valid {what}")
    return int(value)


def point_lines(lines: Sequence[tuple[int, str]]) -> Points:
    """(n, 2) from numbered lines of `x y`."""
    rows = [line.split() for _, line in lines]
    if set(map(len, rows)) != {2} or any(row[0][-1] in ",;" for row in rows):
        rows = [_pair(*line) for line in lines]
    return numbers(list(chain.from_iterable(rows))).reshape(-1, 2)


def _pair(line_number: int, line: str) -> list[str]:
    row = re.split(r"\s*;\s*|,?\s+" if len(line.split()) > 1 else "[,;]", line)
    if len(row) > 2 and all(re.fullmatch(r"[-+\d.,eE]+", cell) for cell in row[-3:]):
        raise FaceAlignError(f"line {line_number} holds a 3D point; only 2D can be read.")
    if len(row) != 2:
        raise FaceAlignError(f"line {line_number} should hold x and y, not {line[:40]!r}.")
    return row


def spell(values: ArrayLike, missing: str = "") -> list[str]:
    """Each value, flattened, as the shortest text that reads back exactly."""
    flat = np.ascontiguousarray(values, dtype=float).ravel()
    text = orjson.dumps(flat, option=orjson.OPT_SERIALIZE_NUMPY)[1:-1].decode()
    return text.replace("null", missing).split(",") if flat.size else []


def spell_points(
    points: Points, separator: str = " ", missing: str = "NaN", decimals: int = 9
) -> list[str]:
    """One `x y` a point, without the noise that a flip or a shift leaves in the last digits."""
    cells = spell(points.round(decimals), missing)
    return list(map(separator.join, zip(cells[::2], cells[1::2], strict=True)))
