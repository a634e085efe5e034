"""ProMask's vector router."""

from typing import Any

import keras
from keras import KerasTensor, ops

# The kernels of each branch, in series, by the number of branches.
WIRINGS = {
    1: [[(1, 5), (5, 1), (1, 11), (11, 1)]],
    3: [[(1, 5), (5, 1)], [(1, 11), (11, 1)], [(1, 1)]],
    4: [[(1, 5)], [(5, 1)], [(1, 11)], [(11, 1)]],
}


@keras.saving.register_keras_serializable("skeletonnet")
class VectorRouter(keras.layers.Layer):
    """Row and column kernels of 5 and 11, in branches that a 1×1 convolution mixes. ReLU follows each convolution.

    Parameters
    ----------
    filters : int
        Channels of each branch and of the output, which is (batch, H, W, filters).
    branches : {3, 1, 4}
        3 is the paper's: 1×5 then 5×1, 1×11 then 11×1, and 1×1. Its ablation puts the four vector kernels all in
        series (1) or all side by side (4).

    Examples
    --------
    >>> tuple(VectorRouter(6)(np.zeros((1, 8, 8, 4))).shape)
    (1, 8, 8, 6)
    """

    def __init__(self, filters: int = 256, branches: int = 3, **kwargs: Any) -> None:
        super().__init__(**kwargs)
        if branches not in WIRINGS:
            raise ValueError(f"A vector router has 1, 3 or 4 branches, not {branches!r}.")
        self.filters = filters
        self.branches = branches
        options = {"activation": "relu", "kernel_initializer": "he_normal", "dtype": self.dtype_policy}
        self.routes = [
            [keras.layers.Conv2D(filters, kernel, padding="same", **options) for kernel in kernels]
            for kernels in WIRINGS[branches]
        ]
        self.mix = keras.layers.Conv2D(filters, 1, **options)

    def build(self, input_shape: tuple) -> None:
        for first, *rest in self.routes:
            first.build(input_shape)
            for convolution in rest:
                convolution.build(self.compute_output_shape(input_shape))
        self.mix.build((*input_shape[:-1], self.filters * self.branches))

    def call(self, inputs: KerasTensor) -> KerasTensor:
        ends = []
        for route in self.routes:
            x = inputs
            for convolution in route:
                x = convolution(x)
            ends.append(x)
        return self.mix(ops.concatenate(ends, axis=-1))

    def compute_output_shape(self, input_shape: tuple) -> tuple:
        return (*input_shape[:-1], self.filters)

    def get_config(self) -> dict[str, Any]:
        return super().get_config() | {"filters": self.filters, "branches": self.branches}
