"""The slim form: the trunk sees a small picture of each object, and the heads score the nodes of its exact axis."""

from collections.abc import Hashable
from typing import Any

import keras
import numpy as np
from keras import ops

from skeletonnet.axis.proposal import Proposal
from skeletonnet.encoding import canvas, features, ties
from skeletonnet.encoding.network import Arrays
from skeletonnet.encoding.queries import CELL, INPUT_SHAPES, TIE_ROW, Queries
from skeletonnet.encoding.targets import targets
from skeletonnet.models.batching import Example
from skeletonnet.raster.boxes import bounding_box

from .perceptron import Perceptron
from .trunk import CONTEXT

_CODE = 64  # channels that a node's features are encoded to
_LARGEST_RESIDUAL = 7.0  # on geometry's logit, so that a major branch always stays
_SPECK = 50  # queries; an object with fewer, beside a far larger one, is noise and not worth a training example


def add_layers(model: Any) -> None:
    """Build the model's trunk, and give it an encoder of features, a tie table and heads."""
    model.trunk.build((None, None, None, canvas.CHANNELS))
    model.prior_encoder = Perceptron(len(features.NAMES), 128, 64, _CODE)
    model.dropout = keras.layers.Dropout(0.3, noise_shape=(None, 1, None), seed=0)
    model.ties = model.add_weight(shape=(ties.ROWS, 1), initializer="zeros", name="ties")
    sizes = [(1, 8)] * 4 + [(4, 48)]
    model.heads = [Perceptron(_CODE + CONTEXT * levels, hidden, 1, last="zeros") for levels, hidden in sizes]


def logits(model: Any, inputs: dict[str, Any], training: bool) -> list[Any]:
    """The five outputs, before their sigmoid: geometry's logit plus a bounded residual, or for a tie, the table's."""
    prior, sites = inputs["prior"], ops.cast(inputs["sites"], "int32")
    cells = sites[..., CELL] + ops.arange(ops.shape(sites)[0], dtype="int32")[:, None] * canvas.SIDE**2
    is_tie, tie = sites[..., TIE_ROW : TIE_ROW + 1] > 0, ties.GAIN * ops.take(model.ties, sites[..., TIE_ROW], axis=0)
    geometric = prior[..., features.GEOMETRIC_LOGIT : features.GEOMETRIC_LOGIT + 1]
    code, results = ops.relu(model.prior_encoder(prior)), []
    for head, context in zip(model.heads, model.trunk(inputs["canvas"]), strict=True):
        context = ops.take(ops.reshape(context, (-1, context.shape[-1])), cells, axis=0)
        residual = head(ops.concatenate([model.dropout(context, training=training), code], axis=-1))
        results.append(ops.where(is_tie, tie, geometric + _LARGEST_RESIDUAL * ops.tanh(residual / 2)))
    return results


def examples(mask: np.ndarray, label: np.ndarray, rng: np.random.Generator | None) -> list[Example]:
    """One for each object, in a random pose if `rng` is given."""
    box = bounding_box(mask | (label != 0), margin=4)  # the rest of the frame would only cost time
    queries = Queries(Proposal(mask[box]).axis)
    if not len(queries.nodes):  # nothing to decide: an example of no weight keeps the batch from being empty
        blank = {name: np.zeros([side or 1 for side in shape], np.float32) for name, shape in INPUT_SHAPES.items()}
        return [(blank, np.zeros((1, 2), np.float32))]
    answers, counts = targets(queries, label[box]), np.diff(queries.starts)
    return [
        ({"canvas": part.canvas, "sites": part.sites, "prior": queries.features(part.queries)}, answers[part.queries])
        for index in np.flatnonzero(counts >= min(_SPECK, counts.max() / 10)).tolist()
        for part in queries.of_object(index, canvas.UPRIGHT if rng is None else canvas.jitter(rng))
    ]


def bucket(inputs: Arrays) -> Hashable:
    """Objects with about as many queries share a batch."""
    return (len(inputs["sites"]) // 512).bit_length()
