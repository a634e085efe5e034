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

    def __init__(self, widths: Sequence[int], depth: int, **kwargs: Any) -> None:
        super().__init__(**kwargs)
        self.coordinates = CoordConv()
        self.encoder = [DCAB(width, depth) for width in widths for _ in range(2)]
        self.decoder = [DCAB(width, depth) for width in reversed(widths)]
        self.excitations = [SCSE() for _ in widths]
        self.projections = [keras.layers.Conv2D(CONTEXT, 1) for _ in widths]
        self.attentions = [SpatialAttention() for _ in widths]
        self.fusion = CBAM()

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


def _enlarge(features: Any, factor: int) -> Any:
    _, height, width, _ = ops.shape(features)
    return features if factor == 1 else ops.image.resize(features, (height * factor, width * factor))
