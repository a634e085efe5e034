"""The layers of SkeletonNetV2 and ProMask, in `keras.ops`."""

from .aspp import ASPP
from .cbam import CBAM
from .channel_attention import ChannelAttention
from .coord_conv import CoordConv
from .dcab import DCAB
from .distance_map import DistanceFeatures, DistanceMap
from .local_contrast import LocalContrast
from .scse import SCSE
from .soft_skeleton import SoftSkeleton
from .spatial_attention import SpatialAttention
from .vector_router import VectorRouter

__all__ = [
    "ASPP",
    "CBAM",
    "DCAB",
    "SCSE",
    "ChannelAttention",
    "CoordConv",
    "DistanceFeatures",
    "DistanceMap",
    "LocalContrast",
    "SoftSkeleton",
    "SpatialAttention",
    "VectorRouter",
]
