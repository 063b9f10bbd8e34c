"""The point distribution model that both aligners share.

Inside the engine a point is the complex number x + iy. In *shape units* the mean shape is
centred on 0 and has RMS radius 1. Vectors of length 2K run x0, y0, x1, y1 and so on.
"""

from ...labels.plane import to_complex, to_xy
from .model import ShapeModel
from .pose import Pose, fit_pose

__all__ = ["Pose", "ShapeModel", "fit_pose", "to_complex", "to_xy"]
