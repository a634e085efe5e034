"""Arrays in memory as images, labels and pairs."""

from functools import partial
from typing import Any

import numpy as np
from numpy.typing import ArrayLike

from skeletonnet.datasets.drawings import as_drawing
from skeletonnet.datasets.pairs import Pair, Sample, checked
from skeletonnet.errors import WrongType
from skeletonnet.io.images import as_photo, as_tones
from skeletonnet.masks import as_mask


def as_image(image: ArrayLike, takes: str) -> np.ndarray:
    """One image as a model that takes ``"masks"``, ``"images"`` or ``"photos"`` has it."""
    readers: dict[str, Any] = {"masks": as_mask, "images": as_tones, "photos": as_photo}
    return readers[takes](without_channel(image))


def as_sample(image: ArrayLike, label: ArrayLike, takes: str) -> Sample:
    """One image with its label, which keeps its values for a photo and is bool otherwise."""
    label = without_channel(label)
    if label.dtype.kind not in "biuf":
        raise WrongType(f"a label must hold numbers, not {label.dtype}")
    if not np.isfinite(label).all():
        raise ValueError("the label holds NaN or infinite values")
    return as_image(image, takes), label if takes == "photos" else as_drawing(label)


def array_pairs(images: Any, labels: Any, takes: str) -> list[Pair]:
    """Pair and check two stacks, or two lists of arrays of any sizes."""
    if getattr(labels, "ndim", None) == 2:
        raise ValueError(f"expected labels of shape (N, H, W) but got {labels.shape}; put a single pair in lists")
    if len(images) != len(labels) or not len(images):
        raise ValueError(f"expected as many labels as images, and at least one: got {len(labels)} and {len(images)}")
    loads = (partial(as_sample, image, label, takes) for image, label in zip(images, labels, strict=True))
    return checked((Pair(f"image {index}", load) for index, load in enumerate(loads)), "the data")


def without_channel(array: ArrayLike) -> np.ndarray:
    """Drop the last axis of an (H, W, 1) array, and leave any other as it is."""
    array = np.asarray(array)
    return array[..., 0] if array.ndim == 3 and array.shape[-1] == 1 else array
