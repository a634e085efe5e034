"""Spatial attention."""

from typing import Any

import keras
from keras import ops


@keras.saving.register_keras_serializable("skeletonnet")
class SpatialAttention(keras.layers.Layer):
    """Weigh each pixel: ``x * sigmoid(conv([mean(x), max(x)]))``, pooling over the channels.

    Parameters
    ----------
    kernel_size : int
        Of the spatial convolution.

    References
    ----------
    Woo et al., "CBAM: Convolutional Block Attention Module", ECCV 2018.

    Examples
    --------
    >>> tuple(SpatialAttention()(np.zeros((1, 8, 8, 4))).shape)
    (1, 8, 8, 4)
    """

    def __init__(self, kernel_size: int = 7, **kwargs: Any) -> None:
        super().__init__(**kwargs)
        self.kernel_size = kernel_size
        self.conv = keras.layers.Conv2D(1, kernel_size, padding="same", activation="sigmoid", dtype=self.dtype_policy)

    def build(self, shape: tuple) -> None:
        self.conv.build((*shape[:-1], 2))

    def call(self, features: Any) -> Any:
        pooled = [ops.mean(features, axis=-1, keepdims=True), ops.max(features, axis=-1, keepdims=True)]
        return features * self.conv(ops.concatenate(pooled, axis=-1))

    def compute_output_shape(self, shape: tuple) -> tuple:
        return shape

    def get_config(self) -> dict[str, Any]:
        return {**super().get_config(), "kernel_size": self.kernel_size}
