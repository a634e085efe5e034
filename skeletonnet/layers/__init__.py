"""The layers of SkeletonNetV2 and ProMask, in `keras.ops`."""

from .aspp import ASPP
from .cbam import CBAM
from .channel_attention import ChannelAttention
from .coord_conv import CoordConv
from .dcab import DCAB
from .scse import SCSE
from .spatial_attention import SpatialAttention
from .vector_router import VectorRouter

__all__ = ["ASPP", "CBAM", "DCAB", "SCSE", "ChannelAttention", "CoordConv", "SpatialAttention", "VectorRouter"]
