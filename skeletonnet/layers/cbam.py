"""The convolutional block attention module."""

from typing import Any

import keras

from .channel_attention import ChannelAttention
from .spatial_attention import SpatialAttention


@keras.saving.register_keras_serializable("skeletonnet")
class CBAM(keras.layers.Layer):
    """Spatial attention applied to the result of channel attention.

    Parameters
    ----------
    reduction : int
        How many times narrower than the input the perceptron's hidden layer is.
    kernel_size : int
        Of the spatial convolution.

    References
    ----------
    Woo et al., "CBAM: Convolutional Block Attention Module", ECCV 2018.

    Examples
    --------
    >>> tuple(CBAM()(np.zeros((1, 8, 8, 4))).shape)
    (1, 8, 8, 4)
    """

    def __init__(self, reduction: int = 4, kernel_size: int = 7, **kwargs: Any) -> None:
        super().__init__(**kwargs)
        self.channel = ChannelAttention(reduction, dtype=self.dtype_policy)
        self.spatial = SpatialAttention(kernel_size, dtype=self.dtype_policy)

    def build(self, shape: tuple) -> None:
        self.channel.build(shape)
        self.spatial.build(shape)

    def call(self, features: Any) -> Any:
        return self.spatial(self.channel(features))

    def compute_output_shape(self, shape: tuple) -> tuple:
        return shape

    def get_config(self) -> dict[str, Any]:
        return {**super().get_config(), "reduction": self.channel.reduction, "kernel_size": self.spatial.kernel_size}
