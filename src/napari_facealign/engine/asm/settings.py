"""The choices that separate our recipe from the paper's plain one."""

from dataclasses import dataclass
from typing import NamedTuple


class Level(NamedTuple):
    """One stage of the cascade. Lengths are in its frame's pixels."""

    resolution: int  # per shape unit
    narrow: int  # searched each way from a landmark's current estimate
    reach: int  # from a pixel to its farthest probe
    thinning: int = 1  # divides the number of trees: a coarse map need not be as exact


@dataclass(frozen=True)
class Settings:
    levels: tuple[Level, ...] = (
        Level(12, 7, 8, thinning=2),
        Level(26, 6, 12, thinning=2),
        Level(54, 6, 16),
        Level(108, 7, 20),
    )
    grey_only: bool = False  # compare grey levels, and no gradients or colours
    soft_labels: bool = True  # otherwise 5 x 5 pixels are positive, and there are no decoys
    best_candidate: bool = False  # use each map's highest pixel alone, and not the whole map
