"""How the two families are doing."""

from typing import NamedTuple


class Standing(NamedTuple):
    """Each family's mean distance from the latest labels, measured before it learned them.

    There is one figure for each label, oldest first, as a share of the shape's RMS radius.
    """

    asm: tuple[float, ...] = ()
    bam: tuple[float, ...] = ()
    bam_share: float = 0.0  # of the points that "auto" proposes
