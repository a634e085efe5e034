"""The full-size form: the trunk sees every pixel of an image, and the heads score every pixel."""

from collections.abc import Hashable
from dataclasses import asdict
from typing import Any

import keras
import numpy as np
import tensorflow as tf
from keras import ops

from skeletonnet.encoding import dense, dense_targets
from skeletonnet.encoding.network import OUTPUTS, Arrays
from skeletonnet.layers import DistanceFeatures, DistanceMap, LocalContrast
from skeletonnet.models.batching import Example

from .perceptron import Perceptron
from .refiner import Refiner
from .trunk import CONTEXT, Trunk

DEFAULTS = {
    "reads": "images",
    "prior": "distance",
    "tile": 128,
    "finish": "own",
    "patch": 2,
    "refine": 0,
    "attention": True,
}
UNNAMED = {**asdict(dense.AS_IN_PAPER), "patch": 1, "muon": False, "bce_weight": 1.0}
WIDTHS, MUON, BCE_WEIGHT = (32, 32, 32, 48), True, 20.0
_RARE = -4  # skeletons are rare: a logit that starts low saves the first epochs from learning just that


class Features(keras.layers.Layer):
    """What the trunk sees and what the heads see, both in patches, and all of it by the pixel. Padded to strides."""

    def __init__(self, encoding: dense.Dense, patch: int) -> None:
        super().__init__(name="features", autocast=False)
        self.encoding, self.patch = encoding, patch
        self.contrast, self.distance = LocalContrast(), DistanceFeatures()
        self.built = True

    def call(self, inputs: dict[str, Any]) -> list[Any]:
        reads, image = self.encoding.reads, ops.cast(inputs["image"], "float32")
        planes = [] if reads == "lines" else [image]
        if reads != "masks":
            planes.append(self.contrast(ops.mean(image, axis=-1, keepdims=True)))
        if "prior" in inputs:
            planes.append(self.distance(inputs["prior"]) if self.encoding.prior == "distance" else inputs["prior"])
        detail = ops.concatenate([ops.cast(plane, self.compute_dtype) for plane in planes], axis=-1)
        stride, (_, height, width, _) = dense.STRIDE * self.patch, ops.shape(detail)
        detail = ops.pad(detail, [(0, 0), *((0, stride - 1 - (side - 1) % stride) for side in (height, width)), (0, 0)])
        parts = [detail[..., part] for part in self._channels()[:2]]
        return [*(part if self.patch == 1 else ops.space_to_depth(part, self.patch) for part in parts), detail]

    def compute_output_shape(self, shapes: dict[str, tuple]) -> list[tuple]:
        counts = np.multiply([part.stop - part.start for part in self._channels()], [self.patch**2] * 2 + [1])
        return [(shapes["image"][0], None, None, count) for count in counts.tolist()]

    def _channels(self) -> tuple[slice, slice, slice]:
        own = {"images": 7, "masks": 1, "lines": 4}[self.encoding.reads]
        if "prior" not in self.encoding.input_shapes:
            return slice(0, own), slice(0, own), slice(0, own)
        if self.encoding.prior == "medial_axis":  # as in the paper, only the heads see it
            return slice(0, own), slice(own, own + 1), slice(0, own + 1)
        coarse = slice(0, own + DistanceFeatures.COARSE)
        return coarse, coarse, slice(0, own + DistanceFeatures.CHANNELS)


class Output(keras.layers.Layer):
    """From a logit for each pixel of each patch to a float32 score for each of the image's pixels."""

    def __init__(self, patch: int, name: str) -> None:
        super().__init__(name=name, dtype="float32")
        self.patch, self.built = patch, True

    def call(self, logits: Any, image: Any) -> Any:
        scores, (_, height, width, _) = ops.sigmoid(logits + _RARE), ops.shape(image)
        return (scores if self.patch == 1 else ops.depth_to_space(scores, self.patch))[:, :height, :width]

    def compute_output_spec(self, logits: Any, image: Any) -> keras.KerasTensor:
        return keras.KerasTensor((*image.shape[:-1], 1), "float32")


def add_layers(model: Any, patch: int, refine: int, attention: bool, **settings: Any) -> None:
    """Give the model its encoding, a trunk and heads."""
    if patch not in (1, 2):
        raise ValueError(f"patch is 1 or 2, not {patch!r}.")
    model.encoding = dense.Dense(**settings)
    features = Features(model.encoding, patch)
    seen, prior, detail = features.compute_output_shape({"image": (None,)})
    model.trunk = Trunk(model.widths, model.depth, attention)
    model.trunk.build(seen)
    sizes = [(1, 8 * patch)] * 4 + [(4, 16 * patch**2)]
    heads = [
        Perceptron(prior[-1] + CONTEXT * levels, hidden, patch**2, last="glorot_uniform", name=f"{name}_head")
        for name, (levels, hidden) in zip(OUTPUTS, sizes, strict=True)
    ]
    model.heads = [*heads[:4], Refiner(refine, patch, 4 * CONTEXT, detail[-1], "fused_head")] if refine else heads
    model.features, model.distance_map = features, DistanceMap(name="distance_map")
    model.sigmoids = [Output(1 if refine and name == "fused" else patch, name) for name in OUTPUTS]


def outputs(model: Any, inputs: Any, training: bool) -> list[Any]:
    """The five outputs, for prepared inputs or for a plain batch of images."""
    inputs = inputs if isinstance(inputs, dict) else _prepared(model, inputs)
    seen, prior, detail = model.features(inputs)
    # Symbolic tensors go through the trunk's layers one by one, so that a summary lists them.
    contexts = (model.trunk.call if keras.backend.is_keras_tensor(seen) else model.trunk)(seen)
    logits = [
        head(context, detail) if isinstance(head, Refiner) else head(ops.concatenate([context, prior], axis=-1))
        for head, context in zip(model.heads, contexts, strict=True)
    ]
    return [output(one, inputs["image"]) for output, one in zip(model.sigmoids, logits, strict=True)]


def examples(model: Any, image: np.ndarray, label: np.ndarray, rng: Any, weight: Any = None) -> list[Example]:
    """Tiles that cover the pair, or in training as many at random."""
    return dense_targets.examples(model.encoding, image, label, rng, weight)


def functional(model: Any) -> keras.Model:
    """The same layers as a functional model of the prepared inputs."""
    inputs = {name: keras.Input(shape, name=name) for name, shape in model.encoding.input_shapes.items()}
    return keras.Model(inputs, dict(zip(OUTPUTS, outputs(model, inputs, False), strict=True)), name=model.name)


def counted(inputs: Any) -> None:
    """Every pixel counts."""


def check_labels(samples: Any) -> None:
    """Any label will do."""


def bucket(inputs: Arrays) -> Hashable:
    """Tiles of one size share a batch."""
    return inputs["image"].shape


def _prepared(model: Any, images: Any) -> dict[str, Any]:
    """In the graph, what `Dense.inputs` does outside it; so the model can be called, trained and exported alone."""
    encoding, images = model.encoding, ops.cast(images, "float32")
    images = images[..., None] if len(images.shape) == 3 else images
    if len(images.shape) != 4 or images.shape[-1] not in (None, 1, 3):
        raise ValueError(f"A batch of images has shape (N, H, W), (N, H, W, 1) or (N, H, W, 3), not {images.shape}.")
    low, high = (end(images, axis=(1, 2, 3), keepdims=True) for end in (ops.min, ops.max))
    images = ops.where(high > low, (images - low) / ops.maximum(high - low, 1e-30), ops.cast(high >= 0.5, "float32"))
    grey = ops.mean(images, axis=-1, keepdims=True)
    masks = ops.cast(grey > 0.5, "float32")
    inputs = {"image": {"masks": masks, "lines": grey, "images": images + np.zeros(3, "float32")}[encoding.reads]}
    if "prior" in encoding.input_shapes:
        masks *= ops.cast(ops.all(inputs["image"] == masks, axis=(1, 2, 3), keepdims=True), "float32")
        inputs["prior"] = model.distance_map(masks) if encoding.prior == "distance" else _medial_axes(masks)
    return inputs


def _medial_axes(masks: Any) -> Any:
    def compute(batch: np.ndarray) -> np.ndarray:
        return np.stack([dense.medial_axis(mask[..., 0] > 0)[..., None] for mask in np.asarray(batch)])

    if not tf.is_tensor(masks):
        return ops.convert_to_tensor(compute(masks))
    return tf.ensure_shape(tf.numpy_function(compute, [masks], tf.float32), masks.shape)
