"""What `fit` and `evaluate` accept, as images and labels."""

import random
from collections.abc import Callable, Iterator, Sequence
from itertools import count
from typing import Any

import keras
import numpy as np
import tensorflow as tf

from skeletonnet.datasets.arrays import array_pairs, as_sample, without_channel
from skeletonnet.datasets.pairs import Pair, check_match
from skeletonnet.models.batching import Draw, draws, in_order


def is_prepared(x: Any) -> bool:
    """Whether `x` holds the network's own inputs, which Keras takes as they are."""
    if isinstance(x, tf.data.Dataset):
        x = x.element_spec[0] if isinstance(x.element_spec, tuple) else x.element_spec
    return isinstance(x, dict)


def as_source(x: Any, y: Any, photo: bool) -> Any:
    """A sequence of pairs, or a dataset of images and labels."""
    if y is not None:
        return array_pairs(x, y, photo)
    if isinstance(x, tf.data.Dataset | keras.utils.PyDataset):
        return x
    if isinstance(x, Sequence) and len(x) and isinstance(x[0], Pair):
        return x
    raise TypeError(
        f"expected images with their labels, a list of Pair, or a dataset of (image, label), but got {type(x).__name__}"
    )


def passes(source: Any, photo: bool, training: bool, shuffle: bool) -> Callable[[], Iterator[Draw]]:
    """A function that goes through a source once on each call, in training with new random draws each time."""
    seed, epochs = random.getrandbits(32), count()  # follows keras.utils.set_random_seed

    def one_pass() -> Iterator[Draw]:
        key = (seed, next(epochs))
        if isinstance(source, Sequence):
            return draws(source, key, shuffle=shuffle) if training else in_order(source)
        rng = np.random.default_rng(key) if training else None
        return ((image, label, rng) for image, label in _unbatched(source, photo))

    return one_pass


def elements(dataset: Any) -> Iterator[Any]:
    """The elements of a `tf.data.Dataset` or a `keras.utils.PyDataset`, as arrays."""
    if isinstance(dataset, tf.data.Dataset):
        return dataset.as_numpy_iterator()
    return (dataset[index] for index in range(len(dataset)))


def _unbatched(dataset: Any, photo: bool) -> Iterator[tuple[np.ndarray, np.ndarray]]:
    for element in elements(dataset):
        if not isinstance(element, tuple) or len(element) != 2:
            raise ValueError("a dataset must give (image, label), singly or in batches")
        single = without_channel(element[1]).ndim == 2
        for image, label in [element] if single else zip(*element, strict=True):
            sample = as_sample(image, label, photo)
            check_match(*sample)
            yield sample
