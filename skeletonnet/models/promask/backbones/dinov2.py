"""DINOv2-small (Oquab et al. 2023), frozen: a photo's features, one vector a patch."""

import functools

import cv2
import keras
import numpy as np
from keras import KerasTensor, ops

from skeletonnet.models.promask.backbones.checkpoints import Checkpoint, standardize

CHECKPOINT = Checkpoint(
    "facebook/dinov2-small",
    "ae1e99fcefd534ed978cdeb8326f08030c96e28b7a81ffcbc98a857c84d14be1",
    "SKELETONNET_DINOV2",
    "ed25f3a31f01632728cabb09d1542f84ab7b0056",
)
PATCH = 14
GRID = 37  # Patches on a side of the published position embeddings.
WIDTH = 384
HEADS = 6
TAPS = (3, 6, 9, 12)
CHANNELS = WIDTH * len(TAPS)


class DINOv2(keras.Model):
    """The transformer, on one photo at a time, with the publisher's tensors as constants.

    Parameters
    ----------
    published : dict of ndarray
        The publisher's tensors, by their names.
    dtype : str
        A Keras dtype policy.
    """

    def __init__(self, published: dict[str, np.ndarray], dtype: str = "float32") -> None:
        super().__init__(dtype=dtype, autocast=False)
        projection = "embeddings.patch_embeddings.projection.weight"
        published = published | {projection: published[projection].transpose(0, 2, 3, 1).reshape(WIDTH, -1)}
        self.positions = published["embeddings.position_embeddings"][0]
        self.tensors = {
            name: ops.cast(value.T if value.ndim == 2 else value, self.compute_dtype)
            for name, value in published.items()
        }
        self.built = True
        self.jit_compile = False  # XLA would compile again for every shape of photo.

    def features(self, photo: np.ndarray) -> np.ndarray:
        """The normalised outputs of the tapped blocks, (H / 14, W / 14, 1536), for an RGB photo of whole patches."""
        rows, cols = photo.shape[0] // PATCH, photo.shape[1] // PATCH
        patches = photo.reshape(rows, PATCH, cols, -1).swapaxes(1, 2).reshape(rows * cols, -1, 3)
        grid = _bicubic(cols) @ np.tensordot(_bicubic(rows), self.positions[1:].reshape(GRID, GRID, WIDTH), 1)
        positions = np.concatenate([self.positions[:1], grid.reshape(-1, WIDTH)])
        return self.predict_on_batch((patches, positions)).reshape(rows, cols, CHANNELS)

    def call(self, inputs: tuple[KerasTensor, KerasTensor]) -> KerasTensor:
        patches, positions = inputs
        pixels = ops.cast(ops.reshape(standardize(patches), (-1, PATCH * PATCH * 3)), self.compute_dtype)
        tokens = self._dense(pixels, "embeddings.patch_embeddings.projection")
        tokens = ops.concatenate([self.tensors["embeddings.cls_token"][0], tokens])
        tokens += ops.cast(positions, self.compute_dtype)
        taps = []
        for index in range(max(TAPS)):
            tokens = self._block(tokens, f"encoder.layer.{index}")
            if index + 1 in TAPS:
                taps.append(self._normalize(tokens[1:], "layernorm"))
        return ops.cast(ops.concatenate(taps, axis=-1), "float32")

    def _block(self, tokens: KerasTensor, name: str) -> KerasTensor:
        attended = self._attend(self._normalize(tokens, f"{name}.norm1"), f"{name}.attention")
        tokens += attended * self.tensors[f"{name}.layer_scale1.lambda1"]
        hidden = ops.gelu(self._dense(self._normalize(tokens, f"{name}.norm2"), f"{name}.mlp.fc1"), approximate=False)
        return tokens + self._dense(hidden, f"{name}.mlp.fc2") * self.tensors[f"{name}.layer_scale2.lambda1"]

    def _attend(self, tokens: KerasTensor, name: str) -> KerasTensor:
        size = WIDTH // HEADS
        query, key, value = (
            ops.reshape(self._dense(tokens, f"{name}.attention.{part}"), (-1, HEADS, size))
            for part in ("query", "key", "value")
        )
        logits = ops.matmul(ops.transpose(query * size**-0.5, (1, 0, 2)), ops.transpose(key, (1, 2, 0)))
        mixed = ops.matmul(ops.softmax(logits), ops.transpose(value, (1, 0, 2)))
        return self._dense(ops.reshape(ops.transpose(mixed, (1, 0, 2)), (-1, WIDTH)), f"{name}.output.dense")

    def _dense(self, tokens: KerasTensor, name: str) -> KerasTensor:
        return ops.add(ops.matmul(tokens, self.tensors[f"{name}.weight"]), self.tensors[f"{name}.bias"])

    def _normalize(self, tokens: KerasTensor, name: str) -> KerasTensor:
        centred = ops.cast(tokens, "float32")
        centred -= ops.mean(centred, axis=-1, keepdims=True)
        unit = centred * ops.rsqrt(ops.mean(ops.square(centred), axis=-1, keepdims=True) + 1e-6)
        return ops.cast(unit, self.compute_dtype) * self.tensors[f"{name}.weight"] + self.tensors[f"{name}.bias"]


def _bicubic(count: int) -> np.ndarray:
    """The (count, GRID) matrix that resamples one axis of the position embeddings."""
    return cv2.resize(np.eye(GRID, dtype="float32"), (GRID, count), interpolation=cv2.INTER_CUBIC)


@functools.lru_cache(maxsize=2)
def load(dtype: str = "float32") -> DINOv2:
    """The published DINOv2-small. Models share it, and none of them saves it."""
    return DINOv2(CHECKPOINT.read(), dtype)
