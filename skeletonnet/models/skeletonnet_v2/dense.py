"""The paper's form: the trunk sees the mask at full resolution, and the heads score every pixel."""

from collections.abc import Hashable
from typing import Any

import numpy as np
from keras import ops

from skeletonnet.encoding import dense
from skeletonnet.encoding.network import Arrays
from skeletonnet.models.batching import Example

from .perceptron import Perceptron
from .trunk import CONTEXT

INPUT_SHAPES = dense.INPUT_SHAPES
_RARE = -4  # skeletons are rare: a logit that starts low saves the first epochs from learning just that


def add_layers(model: Any) -> None:
    """Build the model's trunk, and give it heads."""
    model.trunk.build((None, *INPUT_SHAPES["image"]))
    sizes = [(1, 8)] * 4 + [(4, 16)]
    model.heads = [Perceptron(1 + CONTEXT * levels, hidden, 1, last="glorot_uniform") for levels, hidden in sizes]


def logits(model: Any, inputs: dict[str, Any], training: bool) -> list[Any]:
    """The five outputs, before their sigmoid."""
    return [
        head(ops.concatenate([context, inputs["prior"]], axis=-1)) + _RARE
        for head, context in zip(model.heads, model.trunk(inputs["image"]), strict=True)
    ]


def examples(mask: np.ndarray, label: np.ndarray, rng: np.random.Generator | None) -> list[Example]:
    """The whole pair, padded."""
    inputs = dense.inputs(mask)
    target = np.zeros_like(inputs["image"])
    target[: label.shape[0], : label.shape[1], 0] = label != 0
    return [(inputs, target)]


def bucket(inputs: Arrays) -> Hashable:
    """Images of one size share a batch."""
    return inputs["image"].shape
