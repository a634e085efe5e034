"""The dense channel attention block."""

from functools import partial
from typing import Any

import keras
from keras import ops

from .channel_attention import ChannelAttention

# Attention starts by halving its input. At this variance, twelve blocks neither fade out nor blow up.
_GAIN = 5.0


@keras.saving.register_keras_serializable("skeletonnet")
class DCAB(keras.layers.Layer):
    """A dense block with channel attention on every convolution.

    Each of `depth` 3×3 convolutions sees the input and all earlier results, and adds ``filters // 2`` channels.
    A 1×1 convolution over all of them gives the `filters` channels of the output.

    Parameters
    ----------
    filters, depth : int
    reduction : int or None
        That of `ChannelAttention`; None for a dense block with no attention.

    Examples
    --------
    >>> tuple(DCAB(16)(np.zeros((1, 8, 8, 3))).shape)
    (1, 8, 8, 16)
    """

    def __init__(self, filters: int = 32, depth: int = 2, reduction: int | None = 4, **kwargs: Any) -> None:
        super().__init__(**kwargs)
        self.filters, self.depth, self.reduction = filters, depth, reduction
        self.convs = [
            keras.layers.Conv2D(
                width,
                size,
                padding="same",
                activation="relu",
                kernel_initializer=keras.initializers.VarianceScaling(_GAIN if reduction else 2.0),
                dtype=self.dtype_policy,
            )
            for width, size in [(max(1, filters // 2), 3)] * depth + [(filters, 1)]
        ]
        attention = partial(ChannelAttention, reduction) if reduction else keras.layers.Identity
        self.attentions = [attention(dtype=self.dtype_policy) for _ in self.convs]

    def build(self, shape: tuple) -> None:
        channels = shape[-1]
        for conv, attention in zip(self.convs, self.attentions, strict=True):
            conv.build((*shape[:-1], channels))
            attention.build((*shape[:-1], conv.filters))
            channels += conv.filters

    def call(self, features: Any) -> Any:
        for conv, attention in zip(self.convs[:-1], self.attentions[:-1], strict=True):
            features = ops.concatenate([features, attention(conv(features))], axis=-1)
        return self.attentions[-1](self.convs[-1](features))

    def compute_output_shape(self, shape: tuple) -> tuple:
        return (*shape[:-1], self.filters)

    def get_config(self) -> dict[str, Any]:
        return {**super().get_config(), "filters": self.filters, "depth": self.depth, "reduction": self.reduction}
