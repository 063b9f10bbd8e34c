"""The choices that separate our recipe from the paper's plain one."""

from dataclasses import dataclass

from ..pixels.distortion import Jitter

JITTER = Jitter(rotation=0.1, log_scale=0.08, shear=0.08, wave=0.05, shift=0.03)


@dataclass(frozen=True)
class Settings:
    resolutions: tuple[int, ...] = (10, 20, 40, 80)  # pixels per shape unit, level by level
    reach: int = 7  # pixels from a landmark to the edge of its features
    classifiers: int = 1600  # of a level
    candidates: int = 400  # Haar features drawn for each spell of boosting, each on every channel
    frames: int = 128  # positives in a spell of boosting; up to twice that when many labels are new
    jitter: Jitter = JITTER  # of the positives
    negatives: int = 3  # for each positive
    perturbation: tuple[float, float] = (2.5, 8.0)  # a negative's RMS displacement, in pixels
    near_enough: float = 2.5  # pixels: a negative counts for little where it moved less
    hard_negatives: int = 16  # ascents whose ends join the negatives
    shrinkage: float = 0.15  # of a weak classifier's effect on the boosting weights
    steepness: float = 1.0  # of the arctangent, per standard deviation of its feature
    iterations: int = 10  # at most, on each level
    tolerance: float = 0.1  # the ascent stops at a step this short: pixels, RMS over the landmarks
    # Where the image says little, as along an outline, a start knows more than the mean shape.
    start_trust: float = 0.75  # the prior's centre lies this far from the mean toward the start
    by_landmark: bool = True  # otherwise one strong classifier judges the whole shape
    grey_only: bool = False
    plain_step: float = 0  # if set: gradient ascent by this step a landmark, with no shape prior
