"""What `fit` and `evaluate` accept, as images, labels and weights."""

import random
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace
from itertools import chain, count
from typing import Any, Self

import keras
import numpy as np
import tensorflow as tf

from skeletonnet.datasets.arrays import array_pairs, as_sample, without_channel
from skeletonnet.datasets.pairs import Pair, Sample, check_match
from skeletonnet.errors import WrongType
from skeletonnet.models.batching import Draw, draws

FEW = 8


@dataclass(frozen=True)
class Source:
    """Plain data: a sequence of pairs with perhaps a weight for each, or a stream that holds its own weights."""

    data: Any
    weights: Sequence[Any] | None
    takes: str
    first: Sequence[Sample]  # a few images and labels
    is_batched: bool = False

    def split(self, share: float) -> tuple[Self, Self]:
        """The first pairs, and the last `share` of them."""
        cut = 0 if is_stream(self.data) else int(len(self.data) * (1 - share))
        if not 0 < share < 1 or cut == 0:
            raise ValueError("validation_split needs arrays or pairs, and must leave some for both parts")
        first, last = (
            replace(self, data=self.data[part], weights=self.weights and self.weights[part])
            for part in (slice(cut), slice(cut, None))
        )
        return first, last

    def draws(self, rng: np.random.Generator | None, shuffle: bool) -> Iterator[Draw]:
        """One pass, an image at a time. `rng` is given in training."""
        if is_stream(self.data):
            return ((image, label, rng, *rest) for group in self.groups() for image, label, *rest in group)
        return draws(self.data, rng, shuffle=shuffle, weights=self.weights)

    def groups(self, rng: np.random.Generator | None = None) -> Iterator[list[tuple]]:
        """One pass of a stream, as its own batches."""
        return (_group(element, self.is_batched, self.takes) for element in elements(self.data, rng))


def as_source(x: Any, y: Any, weights: Any, takes: str) -> Source | tuple[Any, Any, Any]:
    """Plain data as a source. The network's own inputs stay ``(x, y, weights)``."""
    x, first = peeked(x)
    if is_prepared(first):
        return x, y, weights
    if is_stream(x):
        if y is not None or weights is not None:
            raise ValueError("a dataset or a generator gives its own labels and weights")
        first = next(x.as_numpy_iterator(), None) if isinstance(x, tf.data.Dataset) else first
        is_batched = _is_batch(_checked(first)[1])
        return Source(x, None, takes, [one[:2] for one in _group(first, is_batched, takes)[:FEW]], is_batched)
    if y is None and not (isinstance(x, Sequence) and len(x) and isinstance(x[0], Pair)):
        raise WrongType(
            "expected images with their labels, a list of Pair, or a dataset of (image, label), "
            f"but got {type(x).__name__}"
        )
    pairs = x if y is None else array_pairs(x, _one_target(y), takes)
    return Source(pairs, None if weights is None else _weights(weights, len(pairs)), takes, a_few(pairs))


def a_few(pairs: Sequence[Pair]) -> list[Sample]:
    """Some images and labels, from all over."""
    return [pair.load() for pair in pairs[:: -(-len(pairs) // FEW)]]


def parts(data: Any) -> tuple[Any, Any, Any]:
    """Validation data as ``(x, y, weights)``."""
    is_parts = isinstance(data, tuple | list) and len(data) in (2, 3) and not isinstance(data[0], Pair)
    return (data[0], data[1], data[2] if data[2:] else None) if is_parts else (data, None, None)


def samples(batch: Sequence[Any], takes: str) -> list[tuple]:
    """``(image, label)`` or ``(image, label, weight)`` for each image of a batch."""
    images, labels, weights = batch[0], batch[1], batch[2] if batch[2:] else None
    found = [as_sample(image, label, takes) for image, label in zip(images, _one_target(labels), strict=True)]
    for sample in found:
        check_match(*sample)
    if weights is None:
        return found
    return [(*sample, weight) for sample, weight in zip(found, _weights(weights, len(found)), strict=True)]


def seed() -> int:
    """A new seed, which follows `keras.utils.set_random_seed`."""
    return random.getrandbits(32)


def generators() -> Iterator[np.random.Generator]:
    """One for each epoch."""
    first = seed()
    return (np.random.default_rng((first, epoch)) for epoch in count())


def is_stream(x: Any) -> bool:
    """Whether `x` is a dataset or a generator."""
    return isinstance(x, tf.data.Dataset | keras.utils.PyDataset | Iterator)


def is_prepared(first: Any) -> bool:
    """Whether data that starts so holds the network's own inputs."""
    return isinstance(first[0] if isinstance(first, tuple) and first else first, dict)


def peeked(x: Any) -> tuple[Any, Any]:
    """The data with nothing used up, and its first element or its spec. What is no stream stands for itself."""
    if isinstance(x, Iterator):
        first = next(x, None)
        return (one for one in chain([] if first is None else [first], x)), first
    if isinstance(x, keras.utils.PyDataset):
        return x, x[0]
    return x, x.element_spec if isinstance(x, tf.data.Dataset) else x


def elements(stream: Any, rng: np.random.Generator | None = None) -> Iterator[Any]:
    """One pass of a stream, as arrays. A `PyDataset` gets its hooks called, and with `rng` is shuffled."""
    if isinstance(stream, tf.data.Dataset):
        yield from stream.as_numpy_iterator()
    elif isinstance(stream, keras.utils.PyDataset):
        stream.on_epoch_begin()
        length = stream.num_batches
        order = count() if length is None else range(length) if rng is None else rng.permutation(length).tolist()
        yield from (stream[index] for index in order)
        stream.on_epoch_end()
    else:
        for element in stream:  # `yield from` would close the user's generator along with this one  # noqa: UP028
            yield element


def _checked(element: Any) -> tuple:
    if not isinstance(element, tuple | list) or len(element) not in (2, 3):
        raise ValueError("a dataset must give (image, label) or (image, label, weight), singly or in batches")
    return tuple(element)


def _group(element: Any, is_batched: bool, takes: str) -> list[tuple]:
    given = _checked(element)
    return samples(given if is_batched else [None if one is None else [_one_target(one)] for one in given], takes)


def _is_batch(labels: Any) -> bool:
    label = _one_target(labels)
    if isinstance(label, list):
        return np.ndim(label[0]) > 1
    return len(label.shape) - (label.shape[-1] == 1) > 2


def _one_target(labels: Any) -> Any:
    """Keras's habit is a label for each output. Here they are all the same."""
    return next(iter(labels.values())) if isinstance(labels, dict) else labels


def _weights(weights: Any, images: int) -> list[np.ndarray]:
    found = [without_channel(np.asarray(weight, np.float32)) for weight in _one_target(weights)]
    if len(found) != images or not all(np.isfinite(weight).all() and (weight >= 0).all() for weight in found):
        raise ValueError(f"sample_weight needs a weight, or a map of them, of 0 or more for each of {images} images")
    return [weight.reshape(()) if weight.size == 1 else weight for weight in found]
