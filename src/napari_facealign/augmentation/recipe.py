"""How much each kind of change may alter a copy."""

from dataclasses import dataclass, field, fields
from typing import Any

from ..labels import FaceAlignError


def _amount(default: float, most: float, meaning: str) -> Any:
    return field(default=default, metadata={"most": most, "meaning": meaning})


@dataclass(frozen=True, kw_only=True)
class Recipe:
    """Each is the largest change, and 0 turns that kind off. Sizes are relative to the object."""

    rotation: float = _amount(15, 180, "Degrees either way")
    scale: float = _amount(0.2, 2, "0.2 is up to 1.2 times larger or smaller")
    shift: float = _amount(0.1, 0.5, "Of the image's size")
    crop: float = _amount(0.1, 0.45, "Of the image's size, cut from each side")
    mirror: float = _amount(0.5, 1, "Share of copies; needs mirror pairs")
    warp: float = _amount(0.04, 0.2, "Smooth bending, of the object's size")
    shape: float = _amount(0.5, 1, "Share of the shape drawn anew from the shape model")
    light: float = _amount(0.3, 1, "Contrast, brightness and side light")
    blur: float = _amount(0.01, 0.05, "Of the object's size; on a third of the copies")
    noise: float = _amount(0.03, 0.3, "Of the image's range of values")
    occluders: float = _amount(0.2, 1, "Share of copies with a patch over part of the object")

    def __post_init__(self) -> None:
        for setting in fields(self):
            value, most = getattr(self, setting.name), setting.metadata["most"]
            if not 0 <= value <= most:
                raise FaceAlignError(f"{setting.name} must be from 0 to {most}, not {value}.")

    @classmethod
    def only(cls, **amounts: float) -> Recipe:
        """These changes and no others."""
        return cls(**dict.fromkeys((setting.name for setting in fields(cls)), 0.0) | amounts)
