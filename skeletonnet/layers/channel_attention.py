"""Channel attention."""

from typing import Any

import keras
from keras import ops


@keras.saving.register_keras_serializable("skeletonnet")
class ChannelAttention(keras.layers.Layer):
    """Weigh each channel: ``x * sigmoid(mlp(mean(x)) + mlp(max(x)))``, pooling over the whole image.

    Parameters
    ----------
    reduction : int
        How many times narrower than the input the perceptron's hidden layer is.

    References
    ----------
    Woo et al., "CBAM: Convolutional Block Attention Module", ECCV 2018.

    Examples
    --------
    >>> tuple(ChannelAttention()(np.zeros((1, 8, 8, 4))).shape)
    (1, 8, 8, 4)
    """

    def __init__(self, reduction: int = 4, **kwargs: Any) -> None:
        super().__init__(**kwargs)
        self.reduction = reduction

    def build(self, shape: tuple) -> None:
        channels, hidden = shape[-1], max(1, shape[-1] // self.reduction)
        self.squeeze = self.add_weight(shape=(channels, hidden), initializer="he_normal", name="squeeze")
        self.excite = self.add_weight(shape=(hidden, channels), initializer="glorot_uniform", name="excite")

    def call(self, features: Any) -> Any:
        mean, peak = ops.mean(features, axis=(1, 2)), ops.max(features, axis=(1, 2))
        hidden = ops.relu(ops.matmul(mean, self.squeeze)) + ops.relu(ops.matmul(peak, self.squeeze))
        weights = ops.sigmoid(ops.matmul(hidden, self.excite))  # linear, so one product serves both terms
        return features * ops.reshape(weights, (-1, 1, 1, features.shape[-1]))

    def compute_output_shape(self, shape: tuple) -> tuple:
        return shape

    def get_config(self) -> dict[str, Any]:
        return {**super().get_config(), "reduction": self.reduction}
