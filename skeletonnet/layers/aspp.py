"""Atrous spatial pyramid pooling."""

from collections.abc import Sequence
from typing import Any

import keras
from keras import KerasTensor, ops


@keras.saving.register_keras_serializable("skeletonnet")
class ASPP(keras.layers.Layer):
    """Dilated 3×3 convolutions side by side, concatenated and mixed by a 1×1 convolution. ReLU follows each.

    Parameters
    ----------
    filters : int
        Channels of each branch and of the output, which is (batch, H, W, filters).
    rates : sequence of int
        One dilation rate a branch.

    Examples
    --------
    >>> tuple(ASPP(6)(np.zeros((1, 8, 8, 4))).shape)
    (1, 8, 8, 6)
    """

    def __init__(self, filters: int = 256, rates: Sequence[int] = (2, 5, 9, 16), **kwargs: Any) -> None:
        super().__init__(**kwargs)
        self.filters = filters
        self.rates = tuple(rates)
        options = {"activation": "relu", "kernel_initializer": "he_normal", "dtype": self.dtype_policy}
        self.branches = [keras.layers.Conv2D(filters, 3, padding="same", dilation_rate=r, **options) for r in rates]
        self.mix = keras.layers.Conv2D(filters, 1, **options)

    def build(self, input_shape: tuple) -> None:
        for branch in self.branches:
            branch.build(input_shape)
        self.mix.build((*input_shape[:-1], self.filters * len(self.rates)))

    def call(self, inputs: KerasTensor) -> KerasTensor:
        return self.mix(ops.concatenate([branch(inputs) for branch in self.branches], axis=-1))

    def compute_output_shape(self, input_shape: tuple) -> tuple:
        return (*input_shape[:-1], self.filters)

    def get_config(self) -> dict[str, Any]:
        return super().get_config() | {"filters": self.filters, "rates": self.rates}
