"""SkeletonNetV2's encoder and decoder."""

from collections.abc import Sequence
from typing import Any

import keras
from keras import ops

from skeletonnet.layers import CBAM, DCAB, SCSE, CoordConv, SpatialAttention

CONTEXT = 8  # channels that each decoder level hands to the outputs


class Trunk(keras.layers.Layer):
    """Eight DCABs down and four up. Gives five maps of the input's size: four levels, coarsest first, and all fused.

    Height and width must be multiples of 16.
    """

    def __init__(self, widths: Sequence[int], depth: int, attention: bool = True) -> None:
        super().__init__(name="trunk")

        def block(width: int, name: str) -> DCAB:
            return DCAB(width, depth, 4 if attention else None, name=name)

        def gate(layer: type[keras.layers.Layer], name: str) -> keras.layers.Layer:
            return (layer if attention else keras.layers.Identity)(name=name)

        levels = range(1, len(widths) + 1)
        self.coordinates = CoordConv(name="coordinates")
        self.encoder = [block(widths[level - 1], f"down{level}{half}") for level in levels for half in "ab"]
        self.decoder = [block(widths[-level], f"up{level}") for level in levels]
        self.excitations = [gate(SCSE, f"up{level}_scse") for level in levels]
        self.projections = [keras.layers.Conv2D(CONTEXT, 1, name=f"side{level}_context") for level in levels]
        self.attentions = [gate(SpatialAttention, f"side{level}_attention") for level in levels]
        self.fusion = gate(CBAM, "fused_attention")

    def build(self, shape: tuple) -> None:
        def chain(layers: list[keras.layers.Layer], channels: int) -> int:
            for layer in layers:
                layer.build((None, None, None, channels))
                channels = layer.compute_output_shape((None, None, None, channels))[-1]
            return channels

        channels = chain([self.coordinates, *self.encoder], shape[-1])
        for block, *rest in zip(self.decoder, self.excitations, self.projections, self.attentions, strict=True):
            chain([block, *rest], channels + block.filters)
            channels = block.filters
        chain([self.fusion], CONTEXT * len(self.decoder))

    def call(self, image: Any) -> list[Any]:
        features, skips = self.coordinates(image), []
        for first, second in zip(self.encoder[::2], self.encoder[1::2], strict=True):
            skips.append(second(first(features)))
            features = ops.max_pool(skips[-1], 2, strides=2)
        levels = []
        for block, excite, project, attend in zip(
            self.decoder, self.excitations, self.projections, self.attentions, strict=True
        ):
            features = excite(block(ops.concatenate([_enlarge(features, 2), skips.pop()], axis=-1)))
            levels.append(_enlarge(attend(project(features)), 2 ** len(skips)))
        return [*levels, self.fusion(ops.concatenate(levels, axis=-1))]

    def compute_output_shape(self, shape: tuple) -> list[tuple]:
        return [(*shape[:-1], CONTEXT * levels) for levels in (1, 1, 1, 1, 4)]


def _enlarge(features: Any, factor: int) -> Any:
    if factor == 1:
        return features
    if keras.backend.is_keras_tensor(features):  # its size is not known yet
        return keras.layers.UpSampling2D(factor, interpolation="bilinear")(features)
    _, height, width, _ = ops.shape(features)
    return ops.cast(ops.image.resize(features, (height * factor, width * factor)), features.dtype)
