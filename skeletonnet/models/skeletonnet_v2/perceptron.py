"""The pointwise layers of SkeletonNetV2's outputs."""

from typing import Any

import keras


class Perceptron(keras.layers.Layer):
    """Dense layers on the last axis: 1×1 convolutions, for pixels and for lists of nodes alike.

    The last layer is linear, and its kernel starts as `last`.
    """

    def __init__(self, channels: int, *widths: int, last: str = "he_normal", name: str) -> None:
        super().__init__(name=name)
        self.stack = [keras.layers.Dense(width, "relu", kernel_initializer="he_normal") for width in widths[:-1]]
        self.stack.append(keras.layers.Dense(widths[-1], kernel_initializer=last))
        self.build((None, channels))

    def build(self, shape: tuple) -> None:
        for layer in self.stack:
            layer.build(shape)
            shape = layer.compute_output_shape(shape)

    def call(self, features: Any) -> Any:
        for layer in self.stack:
            features = layer(features)
        return features

    def compute_output_shape(self, shape: tuple) -> tuple:
        return (*shape[:-1], self.stack[-1].units)
