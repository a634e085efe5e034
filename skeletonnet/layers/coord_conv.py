"""CoordConv's coordinate channels."""

from typing import Any

import keras
from keras import ops


@keras.saving.register_keras_serializable("skeletonnet")
class CoordConv(keras.layers.Layer):
    """Append two channels, the row and the column, each running from −1 to 1, for the next convolution to read.

    (B, H, W, C) gives (B, H, W, C + 2). Along a side of one pixel the coordinate is −1.
    """

    def call(self, features: Any) -> Any:
        ones = ops.ones_like(features[..., :1], dtype="float32")
        coordinates = []
        for axis in (1, 2):
            index = ops.cumsum(ones, axis=axis) - 1  # `linspace` with a count known only at run time will not export
            last = ops.maximum(ops.max(index, axis=axis, keepdims=True), 1)
            coordinates.append(ops.cast(2 * index / last - 1, features.dtype))
        return ops.concatenate([features, *coordinates], axis=-1)

    def compute_output_shape(self, shape: tuple) -> tuple:
        return (*shape[:-1], shape[-1] + 2)
