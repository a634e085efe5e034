from .loading import load_model as load_model
from .promask import ProMask as ProMask
from .skeletonnet_v2 import SkeletonNetV2 as SkeletonNetV2
