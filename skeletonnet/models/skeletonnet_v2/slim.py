"""The slim form: the trunk sees a small picture of each object, and the heads score the nodes of its exact axis."""

from collections.abc import Hashable, Sequence
from typing import Any

import keras
import numpy as np
from keras import ops

from skeletonnet.axis.proposal import Proposal
from skeletonnet.datasets.pairs import Sample
from skeletonnet.encoding import canvas, features, ties
from skeletonnet.encoding.network import OUTPUTS, Arrays
from skeletonnet.encoding.queries import CELL, TIE_ROW, Queries
from skeletonnet.encoding.slim import Slim
from skeletonnet.encoding.targets import is_near_axis, targets
from skeletonnet.models.batching import Example
from skeletonnet.raster.boxes import bounding_box

from .perceptron import Perceptron
from .trunk import CONTEXT, Trunk

DEFAULTS: dict[str, Any] = {"pictures": True}
UNNAMED: dict[str, Any] = {}
WIDTHS, MUON, BCE_WEIGHT = (16, 16, 32, 32), False, 1.0
_CODE = 64  # channels that a node's features are encoded to
_LARGEST_RESIDUAL = 7.0  # on geometry's logit, so that a major branch always stays
_SPECK = 50  # queries; an object with fewer, beside a far larger one, is noise and not worth a training example


def add_layers(model: Any, pictures: bool) -> None:
    """Give the model its encoding, a trunk, an encoder of features, a tie table and heads."""
    model.encoding = Slim(pictures)
    model.trunk = Trunk(model.widths, model.depth)
    model.trunk.build((None, *Slim.input_shapes["canvas"]))
    model.prior_encoder = Perceptron(len(features.NAMES), 128, 64, _CODE, name="prior_encoder")
    model.dropout = keras.layers.Dropout(0.3, noise_shape=(None, 1, None), seed=0, name="dropout")
    model.dropout(keras.Input((None, CONTEXT)))  # so that a summary knows its shape
    model.ties = model.add_weight(shape=(ties.ROWS, 1), initializer="zeros", name="ties")
    sizes = [(1, 8)] * 4 + [(4, 48)]
    model.heads = [
        Perceptron(_CODE + CONTEXT * levels, hidden, 1, last="zeros", name=name)
        for name, (levels, hidden) in zip(OUTPUTS, sizes, strict=True)
    ]


def outputs(model: Any, inputs: dict[str, Any], training: bool) -> list[Any]:
    """The five outputs: geometry's logit plus a bounded residual, or for a tie the table's, through a sigmoid."""
    shape = ops.shape(inputs["sites"])[:2]
    seen, cells = ops.convert_to_tensor(canvas.BLANK[None]), ops.cast(inputs["sites"][..., CELL], "int32")
    if model.encoding.pictures:  # if not, an export holds the trunk's maps as constants
        seen, cells = inputs["canvas"], cells + ops.arange(shape[0], dtype="int32")[:, None] * canvas.SIDE**2
    # A row for each query, and a column for each output: with so few numbers, each operation's start is its cost.
    prior, cells = (
        ops.reshape(ops.cast(inputs["prior"], "float32"), (-1, len(features.NAMES))),
        ops.reshape(cells, (-1,)),
    )
    code, residuals = ops.relu(model.prior_encoder(prior)), []
    for head, context in zip(model.heads, model.trunk(seen), strict=True):
        context = model.dropout(ops.reshape(context, (-1, canvas.SIDE**2, context.shape[-1])), training=training)
        context = ops.reshape(context, (-1, context.shape[-1]))
        residuals.append(head(ops.concatenate([ops.take(context, cells, axis=0), code], axis=-1)))
    residual = _LARGEST_RESIDUAL * ops.tanh(ops.cast(ops.concatenate(residuals, axis=-1), "float32") / 2)
    logits = prior[:, features.GEOMETRIC_LOGIT : features.GEOMETRIC_LOGIT + 1] + residual
    tie_rows = ops.reshape(ops.cast(inputs["sites"][..., TIE_ROW], "int32"), (-1,))
    tie = ops.cast(ties.GAIN * ops.take(model.ties, tie_rows, axis=0), "float32")
    scores = ops.reshape(ops.sigmoid(ops.where(tie_rows[:, None] > 0, tie, logits)), (*shape, len(OUTPUTS)))
    return ops.split(scores * ops.cast(counted(inputs), "float32")[..., None], len(OUTPUTS), axis=-1)


def counted(inputs: dict[str, Any]) -> Any:
    """(B, Q): which slots of a batch hold a query, and not padding."""
    return ops.max(ops.abs(inputs["prior"]), axis=-1) > 0


def functional(model: Any) -> None:
    """This form picks its queries out of the trunk's maps, which no functional model can."""


def examples(model: Any, mask: np.ndarray, label: np.ndarray, rng: np.random.Generator | None) -> list[Example]:
    """One for each object, in a random pose if `rng` is given. Each query weighs as much as its edge is long."""
    box = bounding_box(mask | (label != 0), margin=4)  # the rest of the frame would only cost time
    queries = Queries(Proposal(mask[box]).axis, model.encoding.pictures)
    if not len(queries.nodes):  # nothing to decide: an example of no weight keeps the batch from being empty
        blank = {name: np.zeros([side or 1 for side in shape], np.float32) for name, shape in Slim.input_shapes.items()}
        return [(blank, np.zeros((1, 1), np.float32), np.zeros(1, np.float32))]
    (answers, weights), counts, found = targets(queries, label[box]).T, np.diff(queries.starts), []
    for index in np.flatnonzero(counts >= min(_SPECK, counts.max() / 10)).tolist():
        for part in queries.of_object(index, canvas.UPRIGHT if rng is None else canvas.jitter(rng)):
            known = ~queries.is_tie[part.queries] | (weights[part.queries] > 0)  # a label may leave a tie open
            asked = part.queries[known]
            inputs = {"canvas": part.canvas, "sites": part.sites[known], "prior": queries.features(asked)}
            found.append((inputs, answers[asked, None], weights[asked] / (weights[asked].sum() or 1)))
    return found


def check_labels(samples: Sequence[Sample]) -> None:
    """Refuse labels that lie off the medial axis, which is all that this form can draw."""
    near = [is_near_axis(Proposal(mask).axis, label) for mask, label in samples]
    if 2 * sum(near) < len(near):
        raise ValueError(
            "These labels lie off the medial axis of their masks, and the slim form can only choose among that. "
            "Train the full-size form, SkeletonNetV2('paper'), which draws lines of its own."
        )


def bucket(inputs: Arrays) -> Hashable:
    """Objects with about as many queries share a batch. Only TensorFlow can leave padding out of metrics."""
    count = len(inputs["sites"])
    return (count // 512).bit_length() if keras.backend.backend() == "tensorflow" else count
