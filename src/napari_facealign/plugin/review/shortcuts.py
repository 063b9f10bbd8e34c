"""What the reviewing keys do: each unfolds its panel, and presses a button there."""

from typing import TYPE_CHECKING, Any, cast

from ..bench import Bench

if TYPE_CHECKING:
    from ..dock import Dock

REVIEW, BLIND = "Review", "Blind check"


def dock_of(bench: Bench) -> "Dock":
    return cast("Dock", bench.dock)


def open_sheet(bench: Bench) -> None:
    _panel(bench, REVIEW).open_sheet()


def next_suspect(bench: Bench) -> None:
    _panel(bench, REVIEW).next_suspect()


def start_blind(bench: Bench) -> None:
    _panel(bench, BLIND).start()


def next_order(bench: Bench) -> None:
    _panel(bench, "Images").order.cycle()


def _panel(bench: Bench, title: str) -> Any:
    return dock_of(bench).unfold(title)
