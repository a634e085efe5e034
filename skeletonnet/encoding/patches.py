"""What DINOv2 and the head on it are given: a photo's patches, their positions, and the publisher's tensors."""

import cv2
import numpy as np

from .network import Arrays
from .photos import resize

PATCH = 14
PHOTO_PIXELS = 8  # on a side of each patch, that the head reads itself
POSITIONS = "embeddings.position_embeddings"
PROJECTION = "embeddings.patch_embeddings.projection"
_GRID = 37  # patches on a side of the published position embeddings


def arranged(published: Arrays) -> Arrays:
    """The publisher's tensors, with each kernel as a matrix from inputs to outputs."""
    kernel = published[f"{PROJECTION}.weight"]
    published = published | {f"{PROJECTION}.weight": kernel.transpose(0, 2, 3, 1).reshape(len(kernel), -1)}
    return {name: cv2.transpose(value) if value.ndim == 2 else value for name, value in published.items()}


def tokens(photo: np.ndarray, embeddings: np.ndarray) -> Arrays:
    """A photo's (rows, columns, pixels, 3) "patches", and the "positions" of the class token and of each."""
    rows, cols, width = photo.shape[0] // PATCH, photo.shape[1] // PATCH, embeddings.shape[-1]
    grid = _bicubic(cols) @ np.tensordot(_bicubic(rows), embeddings[0, 1:].reshape(_GRID, _GRID, -1), 1)
    return {
        "patches": photo.reshape(rows, PATCH, cols, -1).swapaxes(1, 2).reshape(rows, cols, -1, 3),
        "positions": np.concatenate([embeddings[0, :1], grid.reshape(-1, width)]),
    }


def thumbnail(photo: np.ndarray) -> np.ndarray:
    """The smaller copy of a photo of whole patches."""
    return resize(photo, tuple(side // PATCH * PHOTO_PIXELS for side in photo.shape[:2]))


def _bicubic(count: int) -> np.ndarray:
    """The matrix that resamples one axis of the position embeddings to this many."""
    return cv2.resize(np.eye(_GRID, dtype="float32"), (_GRID, count), interpolation=cv2.INTER_CUBIC)
