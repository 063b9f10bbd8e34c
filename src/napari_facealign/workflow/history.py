"""What can be undone and redone."""

from collections import deque
from collections.abc import Callable
from dataclasses import dataclass

from ..project import ImageKey
from .pages import Content

_DEPTH = 1000


@dataclass(eq=False)
class PageEdit:
    """A change to what is on one image."""

    key: ImageKey
    before: Content
    after: Content


@dataclass(eq=False)
class ProjectEdit:
    """Any other change, as a pair of writes to the project."""

    do: Callable[[], object]
    undo: Callable[[], object]


Step = PageEdit | ProjectEdit


class History:
    def __init__(self) -> None:
        self.done: deque[Step] = deque(maxlen=_DEPTH)
        self.undone: list[Step] = []

    def add(self, step: Step) -> None:
        self.done.append(step)
        self.undone.clear()

    def back(self) -> Step:
        self.undone.append(self.done.pop())
        return self.undone[-1]

    def forward(self) -> Step:
        self.done.append(self.undone.pop())
        return self.done[-1]

    def discard(self, step: Step) -> None:
        """Forget a step that could not be made."""
        for steps in (self.done, self.undone):
            if step in steps:
                steps.remove(step)

    def clear(self) -> None:
        self.done.clear()
        self.undone.clear()
