"""A fused head that works on single pixels."""

from typing import Any

import keras
from keras import ops

_CONTEXT = 16  # channels that each pixel gets from the trunk
_BLOCKS = 2


class Refiner(keras.layers.Layer):
    """The trunk tells which lines there are; these few residual 3×3 convolutions place them to the pixel."""

    def __init__(self, width: int, patch: int, context: int, detail: int, name: str) -> None:
        super().__init__(name=name)
        self.patch = patch

        def convolution(inputs: int, outputs: int, size: int, **options: Any) -> keras.layers.Layer:
            layer = keras.layers.Conv2D(outputs, size, padding="same", **options)
            layer.build((None, None, None, inputs))
            return layer

        active = {"activation": "relu", "kernel_initializer": "he_normal"}
        self.spread = convolution(context, _CONTEXT * patch**2, 1)
        self.first = convolution(_CONTEXT + detail, width, 3, **active)
        self.inner = [convolution(width, width, 3, **active) for _ in range(_BLOCKS)]
        self.outer = [convolution(width, width, 1, kernel_initializer="zeros") for _ in range(_BLOCKS)]
        self.last = convolution(width, 1, 1)
        self.built = True

    def call(self, context: Any, detail: Any) -> Any:
        context = self.spread(context)
        context = context if self.patch == 1 else ops.depth_to_space(context, self.patch)
        features = self.first(ops.concatenate([context, detail], axis=-1))
        for inner, outer in zip(self.inner, self.outer, strict=True):
            features += outer(inner(features))
        return self.last(features)

    def compute_output_spec(self, context: Any, detail: Any) -> keras.KerasTensor:
        return keras.KerasTensor((*detail.shape[:-1], 1), self.compute_dtype)
