"""The losses of SkeletonNetV2 and ProMask, and one for any network that segments thin structures."""

from .cl_dice import ClDice
from .dice_bce import DiceBCE
from .weighted_l2 import WeightedL2

__all__ = ["ClDice", "DiceBCE", "WeightedL2"]
