"""Lists of names, cut to a length that a message can carry."""

from collections.abc import Sequence

from ..project import ImageKey

_IN_A_LIST, _IN_A_LINE = 50, 5


def listed(heading: str, items: Sequence[str | ImageKey]) -> list[str]:
    """One message that names the items, or none if there are none."""
    names = [item if isinstance(item, str) else item.title for item in items[:_IN_A_LIST]]
    if len(items) > _IN_A_LIST:
        names.append(f"and {len(items) - _IN_A_LIST} more")
    return ["\n  ".join([f"{heading} ({len(items)}):", *names])] if items else []


def some(names: Sequence[str], most: int = _IN_A_LINE) -> str:
    """The first few names, for one line."""
    return ", ".join(names[:most]) + f" and {len(names) - most} more" * (len(names) > most)
