"""From pairs to a `tf.data` stream of padded batches whose shapes vary."""

from collections import defaultdict, deque
from collections.abc import Callable, Hashable, Iterable, Iterator, Sequence
from concurrent.futures import Future, ThreadPoolExecutor
from contextlib import contextmanager
from itertools import chain
from typing import Any

import numpy as np
import tensorflow as tf

from skeletonnet.datasets.augment import Augmentation
from skeletonnet.datasets.pairs import Pair

Inputs = dict[str, np.ndarray]
Example = tuple  # inputs, a target, and perhaps weights
Draw = tuple  # an image, its label, a random generator in training, and perhaps a sample weight

WAITING_BATCHES = 32  # bounds the memory held by buckets that are not yet full
READY_BATCHES = 6  # buckets fill in bursts
READY_PAIRS = 8
_MIXED = 256  # examples that wait to be drawn, if they are small
_MIXED_BYTES = 2**27


def draws(
    pairs: Sequence[Pair],
    seed: Any = None,
    augment: Augmentation | None = None,
    shuffle: bool = True,
    weights: Sequence[Any] | None = None,
) -> Iterator[Draw]:
    """One epoch of training, which depends on `seed` alone; or with none, the pairs as they are, for validation.

    A thread of their own reads and augments a few ahead, while the caller turns the earlier ones into examples.
    """

    def draw(index: int, own: np.random.Generator | None) -> Draw:
        pair, weight = pairs[index], [] if weights is None else [weights[index]]
        image, label = pair.sample(own) if own and pair.sample else pair.load()
        if weight and np.shape(weight[0]) not in ((), label.shape):
            raise ValueError(f"{pair.name} has shape {label.shape}, but its sample weights have {weight[0].shape}")
        return *(augment(image, label, own) if own and augment else (image, label)), own, *weight

    rng = None if seed is None else np.random.default_rng(seed)
    ahead: deque[Future[Draw]] = deque()
    with ThreadPoolExecutor(1) as reader:
        for index in rng.permutation(len(pairs)) if rng and shuffle else range(len(pairs)):
            ahead.append(reader.submit(draw, index, rng and rng.spawn(1)[0]))
            if len(ahead) > READY_PAIRS:
                yield ahead.popleft().result()
        yield from (future.result() for future in ahead)


def mixed(examples: Iterable[Example]) -> Iterator[Example]:
    """The same examples out of order. They come in a random order of images, so a fixed seed will do."""
    rng, waiting = np.random.default_rng(0), []
    for example in examples:
        waiting.append(example)
        if len(waiting) > min(_MIXED, _MIXED_BYTES // (4 * example[1].nbytes)):
            yield waiting.pop(rng.integers(len(waiting)))
    yield from (waiting[index] for index in rng.permutation(len(waiting)))


def stacked(examples: Sequence[Example]) -> Example:
    """One batch, padded with zeros."""
    return tf.nest.map_structure(_stack, *examples)


def batches(examples: Iterable[Example], bucket: Callable[[Inputs], Hashable], size: int) -> Iterator[Example]:
    """Group the examples of each bucket into batches of up to `size`. None is dropped."""
    waiting: dict[Hashable, list[Example]] = defaultdict(list)
    for example in examples:
        waiting[bucket(example[0])].append(example)
        fullest = max(waiting, key=lambda key: len(waiting[key]))
        if len(waiting[fullest]) == size or sum(map(len, waiting.values())) > WAITING_BATCHES * size:
            yield stacked(waiting.pop(fullest))
    yield from map(stacked, waiting.values())


def divisible(batch: Example, devices: int) -> Example:
    """Repeat a batch that the devices cannot share evenly, so that each gets all of it."""
    if len(batch[1]) % devices == 0:
        return batch
    return tf.nest.map_structure(lambda array: np.concatenate([array] * devices), batch)


def open_spec(batch: Any) -> Any:
    """The signature of a batch in which only each array's channel count is fixed."""

    def spec(array: np.ndarray) -> tf.TensorSpec:
        channels = array.shape[-1:] if array.ndim > 2 else ()
        return tf.TensorSpec([None] * (array.ndim - len(channels)) + list(channels), array.dtype)

    return tf.nest.map_structure(spec, batch)


class Stream:
    """Batches made in a background thread. `generate` is called once for each pass; with `repeat`, passes never end."""

    def __init__(self, generate: Callable[[], Iterator[Any]], repeat: bool = False) -> None:
        started = generate()
        first = next(started, None)
        if first is None:
            raise ValueError("the data gives the model no examples: are all the images empty?")
        errors: list[Exception] = []
        unused = [chain([first], started)]  # the look at the first batch must not cost a generator that batch

        def guarded() -> Iterator[Any]:
            try:
                yield from unused.pop() if unused else generate()
            except Exception as error:
                errors.append(error)
                raise

        self.first, self._errors = first, errors
        options = tf.data.Options()
        options.autotune.enabled = False  # there is nothing to tune, and the end of a pass waits for its thread to wake
        dataset = tf.data.Dataset.from_generator(guarded, output_signature=open_spec(first))
        self.dataset = (dataset.repeat() if repeat else dataset).prefetch(READY_BATCHES).with_options(options)

    @contextmanager
    def plain_errors(self) -> Iterator[None]:
        """Raise what went wrong in the generator as it was, without TensorFlow's wrapping."""
        try:
            yield
        except tf.errors.OpError:
            if self._errors:
                raise self._errors.pop() from None
            raise

    def __iter__(self) -> Iterator[Any]:
        with self.plain_errors():
            yield from self.dataset


def _stack(*arrays: np.ndarray) -> np.ndarray:
    dtype = np.asarray(arrays[0]).dtype
    shape = np.max([np.shape(array) for array in arrays], axis=0).astype(int)
    batch = np.zeros((len(arrays), *shape), np.float32 if dtype == np.float64 else dtype)
    for index, array in enumerate(arrays):
        batch[index, ...][tuple(slice(length) for length in np.shape(array))] = array
    return batch
