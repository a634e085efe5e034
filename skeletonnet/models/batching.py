"""From pairs to a `tf.data` stream of padded batches whose shapes vary."""

from collections import defaultdict, deque
from collections.abc import Callable, Hashable, Iterable, Iterator, Sequence
from concurrent.futures import Future, ThreadPoolExecutor
from contextlib import contextmanager
from typing import Any

import numpy as np
import tensorflow as tf

from skeletonnet.datasets.augment import Augmentation
from skeletonnet.datasets.pairs import Pair

Inputs = dict[str, np.ndarray]
Example = tuple[Inputs, np.ndarray]
Draw = tuple[np.ndarray, np.ndarray, np.random.Generator | None]

WAITING_BATCHES = 32  # bounds the memory held by buckets that are not yet full
READY_BATCHES = 6  # buckets fill in bursts
READY_PAIRS = 8


def draws(
    pairs: Sequence[Pair], seed: Sequence[int], augment: Augmentation | None = None, shuffle: bool = True
) -> Iterator[Draw]:
    """One epoch of images, labels and random generators, which depends on `seed` alone.

    A thread of their own reads and augments a few ahead, while the caller turns the earlier ones into examples.
    """

    def draw(pair: Pair, own: np.random.Generator) -> Draw:
        image, label = pair.sample(own) if pair.sample else pair.load()
        return *(augment(image, label, own) if augment else (image, label)), own

    rng = np.random.default_rng(seed)
    ahead: deque[Future[Draw]] = deque()
    with ThreadPoolExecutor(1) as reader:
        for index in rng.permutation(len(pairs)) if shuffle else range(len(pairs)):
            ahead.append(reader.submit(draw, pairs[index], *rng.spawn(1)))
            if len(ahead) > READY_PAIRS:
                yield ahead.popleft().result()
        yield from (future.result() for future in ahead)


def in_order(pairs: Iterable[Pair]) -> Iterator[Draw]:
    """The pairs as they are, for validation."""
    return ((*pair.load(), None) for pair in pairs)


def batches(examples: Iterable[Example], bucket: Callable[[Inputs], Hashable], size: int) -> Iterator[Example]:
    """Group the examples of each bucket into batches of up to `size`. None is dropped."""
    waiting: dict[Hashable, list[Example]] = defaultdict(list)
    for example in examples:
        waiting[bucket(example[0])].append(example)
        fullest = max(waiting, key=lambda key: len(waiting[key]))
        if len(waiting[fullest]) == size or sum(map(len, waiting.values())) > WAITING_BATCHES * size:
            yield tf.nest.map_structure(_stack, *waiting.pop(fullest))
    for group in waiting.values():
        yield tf.nest.map_structure(_stack, *group)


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
    """Batches made in a background thread. `generate` is called anew for each pass."""

    def __init__(self, generate: Callable[[], Iterator[Any]]) -> None:
        first = next(generate(), None)
        if first is None:
            raise ValueError("the data gives the model no examples: are all the images empty?")
        errors: list[Exception] = []

        def guarded() -> Iterator[Any]:
            try:
                yield from generate()
            except Exception as error:
                errors.append(error)
                raise

        self.first, self._errors = first, errors
        options = tf.data.Options()
        options.autotune.enabled = False  # there is nothing to tune, and the end of a pass waits for its thread to wake
        dataset = tf.data.Dataset.from_generator(guarded, output_signature=open_spec(first))
        self.dataset = dataset.prefetch(READY_BATCHES).with_options(options)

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
    stacked = np.zeros((len(arrays), *shape), np.float32 if dtype == np.float64 else dtype)
    for index, array in enumerate(arrays):
        stacked[index, ...][tuple(slice(length) for length in np.shape(array))] = array
    return stacked
