"""The size of a TIFF's pixels, from its OME or ImageJ metadata or its resolution tags."""

import math
import re
from html import unescape

from tifffile import TiffFile, TiffPageSeries

_MILLIMETRES = {
    "nm": 1e-6,
    "um": 1e-3,
    "\N{MICRO SIGN}m": 1e-3,
    "\N{GREEK SMALL LETTER MU}m": 1e-3,
    "\\u00b5m": 1e-3,  # as ImageJ writes it
    "micron": 1e-3,
    "microns": 1e-3,
    "mm": 1.0,
    "cm": 10.0,
    "in": 25.4,
    "inch": 25.4,
    "m": 1000.0,
}
_TAG_UNITS = {2: "inch", 3: "cm", 4: "mm", 5: "um"}
_PLACEHOLDER_DPI = (1, 72, 96)  # what programs write when they know nothing


def read_scale(tiff: TiffFile, series: TiffPageSeries) -> float | None:
    """Millimetres per pixel. None if the file does not say, or its pixels are not square."""
    if series.kind == "ome":
        x, y = _ome_sizes(tiff.ome_metadata or "", tiff.series.index(series))
    else:
        page = series.keyframe
        unit = (tiff.imagej_metadata or {}).get("unit") or _TAG_UNITS.get(page.resolutionunit)
        length = _MILLIMETRES.get(str(unit).lower(), math.nan)
        x, y = (length / count if count else math.nan for count in page.resolution)
        if "XResolution" not in page.tags or (
            not tiff.is_imagej
            and any(math.isclose(x, 25.4 / dpi, rel_tol=1e-3) for dpi in _PLACEHOLDER_DPI)
        ):
            return None
    return x if 0 < x < math.inf and math.isclose(x, y, rel_tol=1e-3) else None


def _ome_sizes(xml: str, image: int) -> tuple[float, float]:
    elements = re.findall(r"<(?:\w+:)?Pixels\s[^>]*>", xml)
    if image >= len(elements):
        return math.nan, math.nan
    values = dict(re.findall(r"""(\w+)=["']([^"']*)""", elements[image]))
    x, y = (
        float(values.get(f"PhysicalSize{axis}", "nan"))
        * _MILLIMETRES.get(unescape(values.get(f"PhysicalSize{axis}Unit", "um")), math.nan)
        for axis in "XY"
    )
    return x, y
