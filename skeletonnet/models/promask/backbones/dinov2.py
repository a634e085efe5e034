"""DINOv2 (Oquab et al. 2023), frozen: a photo's features, one vector a patch."""

import functools
from typing import Any

import keras
import numpy as np
from keras import KerasTensor, ops

from skeletonnet.encoding.patches import PATCH, POSITIONS, PROJECTION, arranged, tokens
from skeletonnet.presets.backbones import CHECKPOINTS

from .standardize import standardize

WIDTHS = {"dinov2": 384, "dinov2-base": 768}
HEAD_WIDTH = 64
TAPS = (3, 6, 9, 12)


class DINOv2(keras.Model):
    """The transformer, on one photo at a time, with the publisher's tensors as constants.

    Parameters
    ----------
    tensors : dict
        As `arranged` gives them.
    dtype : str
        A Keras dtype policy.
    """

    def __init__(self, tensors: dict[str, Any], dtype: str = "float32") -> None:
        super().__init__(dtype=dtype, autocast=False)
        self.embeddings, self.width = tensors[POSITIONS], tensors[POSITIONS].shape[-1]
        self.tensors = {name: ops.cast(value, self.compute_dtype) for name, value in tensors.items()}
        self.built = True
        self.jit_compile = False  # XLA would compile again for every shape of photo.

    def features(self, photo: np.ndarray) -> np.ndarray:
        """The normalised outputs of the tapped blocks, (H / 14, W / 14, 4 widths), for a photo of whole patches."""
        return self.predict_on_batch(tokens(photo, self.embeddings))

    def call(self, inputs: dict[str, KerasTensor]) -> KerasTensor:
        pixels = ops.cast(ops.reshape(standardize(inputs["patches"]), (-1, PATCH * PATCH * 3)), self.compute_dtype)
        x = ops.concatenate([self.tensors["embeddings.cls_token"][0], self._dense(pixels, PROJECTION)])
        x += ops.cast(inputs["positions"], self.compute_dtype)
        taps = []
        for index in range(max(TAPS)):
            x = self._block(x, f"encoder.layer.{index}")
            if index + 1 in TAPS:
                taps.append(self._normalize(x[1:], "layernorm"))
        features = ops.cast(ops.concatenate(taps, axis=-1), "float32")
        return ops.reshape(features, (*ops.shape(inputs["patches"])[:2], len(TAPS) * self.width))

    def _block(self, x: KerasTensor, name: str) -> KerasTensor:
        attended = self._attend(self._normalize(x, f"{name}.norm1"), f"{name}.attention")
        x += attended * self.tensors[f"{name}.layer_scale1.lambda1"]
        hidden = self._dense(self._normalize(x, f"{name}.norm2"), f"{name}.mlp.fc1")
        hidden = hidden * (ops.erf(hidden / 2**0.5) + 1) * 0.5  # Keras's own exact GELU does not load from ONNX
        return x + self._dense(hidden, f"{name}.mlp.fc2") * self.tensors[f"{name}.layer_scale2.lambda1"]

    def _attend(self, x: KerasTensor, name: str) -> KerasTensor:
        query, key, value = (
            ops.reshape(self._dense(x, f"{name}.attention.{part}"), (-1, self.width // HEAD_WIDTH, HEAD_WIDTH))
            for part in ("query", "key", "value")
        )
        logits = ops.matmul(ops.transpose(query * HEAD_WIDTH**-0.5, (1, 0, 2)), ops.transpose(key, (1, 2, 0)))
        mixed = ops.matmul(ops.softmax(logits), ops.transpose(value, (1, 0, 2)))
        return self._dense(ops.reshape(ops.transpose(mixed, (1, 0, 2)), (-1, self.width)), f"{name}.output.dense")

    def _dense(self, x: KerasTensor, name: str) -> KerasTensor:
        return ops.add(ops.matmul(x, self.tensors[f"{name}.weight"]), self.tensors[f"{name}.bias"])

    def _normalize(self, x: KerasTensor, name: str) -> KerasTensor:
        centred = ops.cast(x, "float32")
        centred -= ops.mean(centred, axis=-1, keepdims=True)
        unit = centred * ops.rsqrt(ops.mean(ops.square(centred), axis=-1, keepdims=True) + 1e-6)
        return ops.cast(unit, self.compute_dtype) * self.tensors[f"{name}.weight"] + self.tensors[f"{name}.bias"]


@functools.lru_cache(maxsize=2)
def load(name: str = "dinov2", dtype: str = "float32") -> DINOv2:
    """The published DINOv2. Models share it, and none of them saves it."""
    return DINOv2(arranged(CHECKPOINTS[name].read()), dtype)
