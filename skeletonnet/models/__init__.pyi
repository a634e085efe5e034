from .loading import load_model as load_model
from .promask.model import ProMask as ProMask
from .skeletonnet_v2.model import SkeletonNetV2 as SkeletonNetV2
