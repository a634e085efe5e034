"""Concurrent spatial and channel squeeze-and-excitation."""

from typing import Any

import keras
from keras import ops


@keras.saving.register_keras_serializable("skeletonnet")
class SCSE(keras.layers.Layer):
    """``x * sigmoid(mlp(mean(x))) + x * sigmoid(conv1x1(x))``: one gate for each channel, one for each pixel.

    Parameters
    ----------
    reduction : int
        How many times narrower than the input the perceptron's hidden layer is.

    References
    ----------
    Roy, Navab and Wachinger, MICCAI 2018.

    Examples
    --------
    >>> tuple(SCSE()(np.zeros((1, 8, 8, 4))).shape)
    (1, 8, 8, 4)
    """

    def __init__(self, reduction: int = 4, **kwargs: Any) -> None:
        super().__init__(**kwargs)
        self.reduction = reduction

    def build(self, shape: tuple) -> None:
        channels, hidden = shape[-1], max(1, shape[-1] // self.reduction)
        self.squeeze = keras.layers.Dense(hidden, activation="relu", dtype=self.dtype_policy)
        self.excite = keras.layers.Dense(channels, activation="sigmoid", dtype=self.dtype_policy)
        self.spatial = keras.layers.Conv2D(1, 1, activation="sigmoid", dtype=self.dtype_policy)
        self.squeeze.build((None, channels))
        self.excite.build((None, hidden))
        self.spatial.build(shape)

    def call(self, features: Any) -> Any:
        channel_gate = self.excite(self.squeeze(ops.mean(features, axis=(1, 2))))
        return features * (ops.reshape(channel_gate, (-1, 1, 1, features.shape[-1])) + self.spatial(features))

    def compute_output_shape(self, shape: tuple) -> tuple:
        return shape

    def get_config(self) -> dict[str, Any]:
        return {**super().get_config(), "reduction": self.reduction}
