"""The pairs that a run learns from."""

from os import PathLike
from typing import Any

import numpy as np

from skeletonnet.datasets import photos
from skeletonnet.datasets.arrays import array_pairs, without_channel
from skeletonnet.datasets.pairs import Splits, find_splits, split_off
from skeletonnet.errors import WrongType
from skeletonnet.masks import as_mask, has_two_values
from skeletonnet.training.recipe import Recipe


def read_folder(folder: str | PathLike[str], kind: str, level: float | None) -> Splits:
    """The masks, images or photos in a folder."""
    return photos.find_splits(folder) if kind == "photos" else find_splits(folder, level=level, images=kind == "images")


def as_splits(data: Any, takes: str, recipe: Recipe) -> Splits:
    """Whatever `train` was given, checked against what its model `takes`."""
    if isinstance(data, Splits):
        splits = data if len(data.val) else split_off(data.train)
    elif isinstance(data, str | PathLike):
        if recipe.data == "points":
            raise ValueError("to train on point clouds, pass pointcloud.pairs.find(folder) as the data")
        splits = read_folder(data, takes, recipe.level)
    elif isinstance(data, tuple | list) and len(data) == 2:
        images = data[0]
        if recipe.level is not None and takes != "photos":
            images = [_above(without_channel(image), recipe.level) for image in images]
        splits = split_off(array_pairs(images, data[1], takes))
    else:
        raise WrongType(f"data must be a folder, Splits or (images, labels), not {type(data).__name__}")
    if not len(splits.train):
        raise ValueError("there are no pairs to train on")
    image = splits.val[0].load()[0]
    given = "masks" if image.dtype == bool else "photos" if image.ndim == 3 else "images"
    if takes not in ("images", given):
        wanted = {"masks": "masks; SkeletonNetV2('paper') (--images) takes any image", "photos": "photos (--photo)"}
        raise ValueError(f"the data was read as {given}, but this model learns from {wanted[takes]}")
    return splits


def _above(image: np.ndarray, level: float) -> np.ndarray:
    """A level is for greys. Two values and probabilities need none."""
    return image if has_two_values(image) or image.max() <= 1 else as_mask(image, level=level)
