"""The losses of SkeletonNetV2 and ProMask."""

from .dice_bce import DiceBCE
from .weighted_l2 import WeightedL2

__all__ = ["DiceBCE", "WeightedL2"]
