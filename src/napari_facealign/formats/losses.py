"""What a format cannot hold of some labels."""

from collections.abc import Callable

from ..labels import FaceAlignError, Labels, State
from .common import is_numbered
from .registry import FORMATS, Format


def _has(state: State) -> Callable[[Labels], bool]:
    return lambda labels: any(state in one.states.tobytes() for one in labels.instances)


FEATURES: dict[str, tuple[str, Callable[[Labels], bool]]] = {
    "names": ("landmark names", lambda labels: not is_numbered(labels.schema)),
    "edges": ("edges", lambda labels: bool(labels.schema.edges)),
    "mirror": ("mirror pairs", lambda labels: bool(labels.schema.mirror)),
    "missing": ("missing points (written as NaN, which some tools refuse)", _has(State.MISSING)),
    "occluded": ("which points are occluded", _has(State.OCCLUDED)),
    "proposals": ("which points are only proposed", _has(State.PROPOSED)),
    "scale": ("the scale", lambda labels: any(one.scale for one in labels.instances)),
    "subject": ("subjects", lambda labels: any(one.subject for one in labels.instances)),
    "curves": ("curves", lambda labels: any(one.curves for one in labels.instances)),
}


def losses(labels: Labels, format: Format) -> list[str]:
    """Sentences for the user. Raises where the loss would put points on the wrong picture."""
    held = format.holds.split()
    if "frames" not in held and any(instance.frame for instance in labels.instances):
        able = ", ".join(name for name, other in FORMATS.items() if "frames" in other.holds)
        raise FaceAlignError(
            f"{format.name} cannot say which frame of a stack or video a label is on. Use one of "
            f"{able}, or write the frames as images with `facealign augment --copies 0`."
        )
    lost = [text for name, (text, used) in FEATURES.items() if name not in held and used(labels)]
    notes = [f"{format.name} cannot hold: {'; '.join(lost)}."] if lost else []
    return notes + (format.notes(labels) if format.notes else [])
