"""The plot of drags against labels, as SVG, for the dock and for a file."""

import math
from collections.abc import Mapping, Sequence
from itertools import count

import numpy as np

RECORDED, SIMULATED = "#2f95d0", "#d98c00"  # told apart by colour-blind readers, on any ground
_MOST_DOTS = 200
_LEFT, _RIGHT, _TOP, _BOTTOM = 30, 16, 24, 32


def drags_plot(
    recorded: Sequence[int],
    simulated: Mapping[int, float] | None = None,
    *,
    size: tuple[int, int] = (560, 320),
    ink: str = "#000000",
    paper: str = "#ffffff",
) -> str:
    """`recorded` has each accepted instance's drags in order, and `simulated` means by labels."""
    width, height = size
    simulated = simulated or {}
    dots, trend = _thinned(recorded)
    x_ticks = _ticks(max([len(recorded), *simulated]))
    y_ticks = _ticks(max([0, *dots.values(), *simulated.values()]))
    floor, right = height - _BOTTOM, width - _RIGHT

    def x_of(labels: float) -> float:
        return round(_LEFT + (right - _LEFT) * labels / x_ticks[-1], 1)

    def y_of(drags: float) -> float:
        return round(floor - (floor - _TOP) * drags / y_ticks[-1], 1)

    def text(x: float, y: float, words: object, anchor: str, fill: str = ink) -> str:
        return f'<text x="{x}" y="{y}" text-anchor="{anchor}" fill="{fill}">{words}</text>'

    def marks(points: Mapping[float, float] | Mapping[int, float], style: str) -> list[str]:
        return [f'<circle cx="{x_of(x)}" cy="{y_of(y)}" {style}/>' for x, y in points.items()]

    def line(points: Mapping[float, float] | Mapping[int, float], style: str) -> str:
        path = " ".join(f"{x_of(x)},{y_of(y)}" for x, y in points.items())
        return f'<polyline points="{path}" fill="none" stroke-width="2" {style}/>'

    parts = [f'<rect width="{width}" height="{height}" fill="{paper}"/>']
    for tick in y_ticks:
        parts.append(f'<path d="M{_LEFT},{y_of(tick)}H{right}" stroke="{ink}" opacity="0.2"/>')
        parts.append(text(_LEFT - 5, y_of(tick) + 4, tick, "end"))
    parts += [text(x_of(tick), floor + 14, f"{tick:,}", "middle") for tick in x_ticks]
    parts += [text(2, 12, "drags per image", "start")]
    parts += [text((_LEFT + right) / 2, height - 4, "labels", "middle")]
    if recorded:
        parts += marks(dots, f'r="2" fill="{RECORDED}" opacity="0.5"')
        parts.append(line(trend, f'stroke="{RECORDED}"'))
    if simulated:
        parts += marks(simulated, f'r="3.5" fill="{SIMULATED}"')
        parts.append(line(simulated, f'stroke="{SIMULATED}" stroke-dasharray="6 3"'))
        parts.append(text(right, 12, "- - simulated", "end", SIMULATED))
        parts += [text(right - 90, 12, "— yours", "end", RECORDED)] * bool(recorded)
    return (
        f'<svg xmlns="http://www.w3.org/2000/svg" width="{width}" height="{height}" '
        f'viewBox="0 0 {width} {height}" font-family="sans-serif" font-size="11">\n'
        + "\n".join(parts)
        + "\n</svg>\n"
    )


def _thinned(drags: Sequence[int]) -> tuple[dict[float, float], dict[float, float]]:
    """Dots, each the mean of a run if there are too many, and their running mean."""
    if not drags:
        return {}, {}
    runs = np.array_split(np.column_stack([np.arange(len(drags)) + 1, drags]), _MOST_DOTS)
    xs, ys = np.array([run.mean(axis=0) for run in runs if len(run)]).T.tolist()
    # The window narrows at the start, where the fall is steep.
    reach = [min(index, max(2, len(ys) // 12)) for index in range(len(ys))]
    means = [float(np.mean(ys[i - r : i + r + 1])) for i, r in enumerate(reach)]
    return dict(zip(xs, ys, strict=True)), dict(zip(xs, means, strict=True))


def _ticks(top: float) -> range:
    """Round whole numbers from 0 to at least `top`, in five steps at most."""
    steps = (factor * 10**power for power in count() for factor in (1, 2, 5))
    step = next(step for step in steps if 5 * step >= top)
    return range(0, max(1, math.ceil(top / step)) * step + 1, step)
