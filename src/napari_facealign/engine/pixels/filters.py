"""Small filters of flattened planes, which vectorise best.

The left and right edges bleed into each other, inside the margin that every frame has.
"""

from numpy import float32, int32, uint8, uint16

from ..runtime import Array, kernel


@kernel
def to_byte(value: float32) -> int32:
    return int32(min(max(value, float32(0)), float32(255)))


@kernel
def difference(plane: Array, gap: int, out: Array) -> None:
    after, middle = plane[2 * gap :], out[gap:]
    for i in range(len(after)):
        middle[i] = after[i] - plane[i]
    for i in range(gap):
        out[i] = out[len(out) - 1 - i] = 0


@kernel
def local_mean(plane: Array, width: int, out: Array, spare: Array) -> None:
    """A triangular filter 15 pixels wide."""
    source = plane
    for gap in (1, 2, 4):
        blur(source, width, gap, out, spare)
        source = out


@kernel
def _smooth(plane: Array, gap: int, out: Array) -> None:
    here, after, middle = plane[gap:], plane[2 * gap :], out[gap:]
    for i in range(len(after)):
        middle[i] = float32(0.25) * (plane[i] + after[i]) + float32(0.5) * here[i]
    for i in range(min(gap, len(out))):
        out[i], out[len(out) - 1 - i] = plane[i], plane[len(out) - 1 - i]


@kernel
def pool(raw: Array, width: int, sums: Array, out: Array) -> None:
    """Filter with [1 2 1] / 4 both ways, in integers."""
    here, below, middle = raw[width:], raw[2 * width :], sums[width:]
    for i in range(len(below)):
        middle[i] = raw[i] + 2 * here[i] + below[i]
    for i in range(width):
        sums[i], sums[len(raw) - 1 - i] = 4 * raw[i], 4 * raw[len(raw) - 1 - i]
    here, after, target = sums[1:], sums[2:], out[1:]
    for i in range(len(after)):
        target[i] = uint8(uint16(sums[i] + 2 * here[i] + after[i]) >> 4)
    out[0], out[-1] = out[1], out[-2]


@kernel
def blur(plane: Array, width: int, gap: int, out: Array, spare: Array) -> None:
    """Filter with [1 2 1] / 4 both ways, `gap` pixels apart. `out` may be `plane`."""
    _smooth(plane, gap, spare)
    _smooth(spare, gap * width, out)
