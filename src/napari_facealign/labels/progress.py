"""How a long job says how far it has come."""

from collections.abc import Callable

Progress = Callable[[int, int], object]  # given the steps done, and their total
