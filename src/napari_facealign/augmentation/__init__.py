"""Changed copies of images, with landmarks that stay on their pixels."""

from .copies import Copy, make_copy
from .recipe import Recipe
from .shapes import Reshaper

__all__ = ["Copy", "Recipe", "Reshaper", "make_copy"]
