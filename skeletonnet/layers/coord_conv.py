"""CoordConv's coordinate channels."""

from typing import Any

import keras
from keras import ops


@keras.saving.register_keras_serializable("skeletonnet")
class CoordConv(keras.layers.Layer):
    """Append two channels, the row and the column, each running from −1 to 1, for the next convolution to read.

    (B, H, W, C) gives (B, H, W, C + 2). Along a side of one pixel the coordinate is −1.

    Parameters
    ----------
    **kwargs
        As for any Keras layer.

    References
    ----------
    Liu et al., NeurIPS 2018.

    Examples
    --------
    >>> tuple(CoordConv()(np.zeros((1, 8, 8, 4))).shape)
    (1, 8, 8, 6)
    """

    def call(self, features: Any) -> Any:
        ones = ops.ones_like(features[..., :1], dtype="float32")
        coordinates = []
        for axis, line in ((1, ones[:1, :, :1]), (2, ones[:1, :1])):
            index = ops.cumsum(line, axis=axis) - 1  # `linspace` with a count known only at run time will not export
            coordinates.append(ops.cast(2 * index / ops.maximum(ops.max(index), 1) - ones, features.dtype))
        return ops.concatenate([features, *coordinates], axis=-1)

    def compute_output_shape(self, shape: tuple) -> tuple:
        return (*shape[:-1], shape[-1] + 2)
