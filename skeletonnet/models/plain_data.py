"""Keras's methods on plain images and labels, of any sizes."""

from __future__ import annotations

from collections.abc import Iterable, Iterator, Sequence
from contextlib import ExitStack
from itertools import islice
from typing import Any

import keras
import numpy as np
import tensorflow as tf
from keras import ops
from tqdm.auto import tqdm

from skeletonnet.datasets.arrays import as_image, without_channel
from skeletonnet.datasets.pairs import Pair, Sample, Splits
from skeletonnet.models import feeding
from skeletonnet.models.batching import Draw, Example, Stream, divisible, stacked

BATCH_SIZE = 4


class PlainData(keras.Model):
    """Prepares plain data for a model's graph. A dict of prepared inputs goes to Keras as it is."""

    takes = "masks"  # or "images" or "photos": how an array or a file is read
    image_shape: tuple[int | None, ...] | None = None  # of one plain image, if the graph can prepare it by itself

    def batch_examples(self, drawn: Iterable[Draw]) -> Iterator[list[Example]]:
        """The examples of each image, with its label and perhaps its sample weight."""
        raise NotImplementedError

    def batched(self, drawn: Iterable[Draw], batch_size: int, mix: bool = False) -> Iterator[Example]:
        """Padded batches of those examples. With `mix`, the tiles of one image are spread over many batches."""
        raise NotImplementedError

    def weighed(self, batch: Example) -> Example:
        """A padded batch as Keras takes it."""
        raise NotImplementedError

    def check_labels(self, samples: Sequence[Sample]) -> None:
        """Raise a `ValueError` if a few images and labels show that the model cannot learn them."""

    def maps(self, image: np.ndarray) -> dict[str, np.ndarray]:
        """Each output for one image, as a float32 (H, W) array."""
        raise NotImplementedError

    def preprocess(self, images: Any, labels: Any, sample_weight: Any = None, seed: Any = None) -> Example:
        """One batch for a training loop of your own.

        Parameters
        ----------
        images, labels : stacks, or lists of arrays
        sample_weight : array_like, optional
            One for each image or, for the full-size SkeletonNetV2, for each pixel.
        seed : int or numpy.random.Generator, optional
            Makes the random choices of training: a tile of each image, or a pose of each object.

        Returns
        -------
        inputs : dict of ndarray
            What the model is called on.
        target : ndarray
            Of the shape of each output.
        weights : ndarray
            The sample weights of the loss. For the slim form they are each query's, and 0 marks padding.

        Examples
        --------
        >>> model = skeletonnet.models.SkeletonNetV2()
        >>> inputs, target, weights = model.preprocess(*skeletonnet.datasets.synthetic.arrays(2))
        >>> loss = model.compute_loss(inputs, target, model(inputs, training=True), weights)
        """
        rng = None if seed is None else np.random.default_rng(seed)
        batch = self._one_batch(feeding.samples((images, labels, sample_weight), self.takes), rng)
        return batch if len(batch) == 3 else (*batch, np.ones(len(batch[1]), np.float32))

    def fit(
        self,
        x: Any = None,
        y: Any = None,
        batch_size: int | None = None,
        epochs: int = 1,
        verbose: Any = "auto",
        callbacks: Any = None,
        validation_split: float = 0.0,
        validation_data: Any = None,
        shuffle: bool = True,
        class_weight: Any = None,
        sample_weight: Any = None,
        initial_epoch: int = 0,
        steps_per_epoch: int | None = None,
        validation_steps: int | None = None,
        validation_batch_size: int | None = None,
        validation_freq: Any = 1,
    ) -> keras.callbacks.History:
        """Train as `keras.Model.fit` does, on images and labels of any sizes.

        Parameters
        ----------
        x, y
            Images and labels, as stacks or as lists of arrays. Or `x` alone: a list of `Pair`, `Splits`, or a
            dataset or generator of ``(image, label)`` or ``(image, label, weight)``, batched or not.
        batch_size : int, default 4
            Counts examples: tiles for the full-size SkeletonNetV2, and objects for the slim one. A batch that a
            dataset gives stays one step.
        validation_data
            ``(images, labels)``, with or without weights, or anything that `x` alone may be.

        Returns
        -------
        keras.callbacks.History

        Examples
        --------
        >>> model = skeletonnet.models.SkeletonNetV2(widths=(4, 4, 4, 4), depth=1)
        >>> len(model.fit(*skeletonnet.datasets.synthetic.arrays(2), epochs=2, verbose=0).history["loss"])
        2
        """
        if class_weight is not None:
            raise ValueError("Keras has no class_weight for named outputs; give a sample_weight for each pixel.")
        if isinstance(x, Splits):
            x, validation_data = x.train, x.val if validation_data is None else validation_data
        training = feeding.as_source(x, y, sample_weight, self.takes)
        validation = None
        if validation_data is not None:
            validation = feeding.as_source(*feeding.parts(validation_data), self.takes)
        validation_batch_size = validation_batch_size or batch_size
        with ExitStack() as stack:
            if isinstance(training, feeding.Source):
                self.check_labels(training.first)
                if validation_split and validation is None:
                    training, validation = training.split(validation_split)
                dataset = self._dataset(stack, training, batch_size, True, shuffle, repeat=bool(steps_per_epoch))
                training, batch_size, shuffle, validation_split = (dataset, None, None), None, False, 0.0
            if isinstance(validation, feeding.Source):
                validation = self._dataset(stack, validation, validation_batch_size, repeat=bool(validation_steps))
            elif validation is not None and validation[1] is None:
                validation = validation[0]
            return super().fit(
                x=training[0],
                y=training[1],
                sample_weight=training[2],
                batch_size=batch_size,
                epochs=epochs,
                verbose=verbose,
                callbacks=callbacks,
                validation_split=validation_split,
                validation_data=validation,
                shuffle=shuffle,
                initial_epoch=initial_epoch,
                steps_per_epoch=steps_per_epoch,
                validation_steps=validation_steps,
                validation_batch_size=validation_batch_size,
                validation_freq=validation_freq,
            )

    def evaluate(
        self,
        x: Any = None,
        y: Any = None,
        batch_size: int | None = None,
        verbose: Any = "auto",
        sample_weight: Any = None,
        *args: Any,
        **kwargs: Any,
    ) -> Any:
        """The losses and metrics, as `keras.Model.evaluate` gives them.

        Parameters
        ----------
        x, y, sample_weight
            Anything that `fit` takes.

        Returns
        -------
        list or dict

        Examples
        --------
        >>> model = skeletonnet.models.SkeletonNetV2(widths=(4, 4, 4, 4), depth=1)
        >>> "fused_loss" in model.evaluate(*skeletonnet.datasets.synthetic.arrays(2), verbose=0, return_dict=True)
        True
        """
        source = feeding.as_source(x, y, sample_weight, self.takes)
        with ExitStack() as stack:
            if isinstance(source, feeding.Source):
                source, batch_size = (self._dataset(stack, source, batch_size), None, None), None
            return super().evaluate(source[0], source[1], batch_size, verbose, source[2], *args, **kwargs)

    def predict(
        self,
        x: Any,
        batch_size: int | None = None,
        verbose: Any = "auto",
        steps: int | None = None,
        callbacks: Any = None,
    ) -> dict[str, Any]:
        """Each output at the size of the images, however large they are.

        Parameters
        ----------
        x
            A stack, a list, a dataset or a generator of images, a list of `Pair`, or one image.

        Returns
        -------
        dict
            For each output a float32 (N, H, W) array; a list if the sizes differ; (H, W) for one image.

        Examples
        --------
        >>> model = skeletonnet.models.SkeletonNetV2(widths=(4, 4, 4, 4), depth=1)
        >>> model.predict(skeletonnet.datasets.samples.horse())["fused"].shape
        (328, 400)
        """
        x, first = feeding.peeked(x)
        if feeding.is_prepared(first):
            return super().predict(x, batch_size, verbose, steps, callbacks)
        if self._is_one_image(x):
            return self.maps(as_image(x, self.takes))
        hidden = None if verbose == "auto" else not verbose
        images = self._images(x, steps, batch_size or 32)
        results = [self.maps(image) for image in tqdm(images, unit="image", delay=2, disable=hidden)]
        if not results:
            raise ValueError("there are no images to predict on")
        outputs = {name: [maps[name] for maps in results] for name in results[0]}
        return {
            name: np.stack(maps) if len({one.shape for one in maps}) == 1 else maps for name, maps in outputs.items()
        }

    def train_on_batch(self, x: Any, y: Any = None, sample_weight: Any = None, *args: Any, **kwargs: Any) -> Any:
        batch = (x, y, sample_weight) if isinstance(x, dict) else self.preprocess(x, y, sample_weight, feeding.seed())
        return super().train_on_batch(*batch, *args, **kwargs)

    def test_on_batch(self, x: Any, y: Any = None, sample_weight: Any = None, *args: Any, **kwargs: Any) -> Any:
        batch = (x, y, sample_weight) if isinstance(x, dict) else self.preprocess(x, y, sample_weight)
        return super().test_on_batch(*batch, *args, **kwargs)

    def predict_on_batch(self, x: Any) -> Any:
        if isinstance(x, dict):
            return super().predict_on_batch(x)
        return {name: np.asarray(maps)[..., None] for name, maps in self.predict(list(x), verbose=0).items()}

    def __call__(self, inputs: Any, *args: Any, **kwargs: Any) -> Any:
        if isinstance(inputs, dict) or self.image_shape:
            return super().__call__(np.asarray(inputs) if isinstance(inputs, list) else inputs, *args, **kwargs)
        if kwargs.get("training") or keras.backend.is_keras_tensor(inputs) or not tf.executing_eagerly():
            raise ValueError("This model prepares images outside its graph: train or trace it on `model.preprocess`.")
        return keras.tree.map_structure(ops.convert_to_tensor, self.predict_on_batch(inputs))

    def _one_batch(self, samples: Sequence[tuple], rng: np.random.Generator | None) -> Example:
        groups = list(self.batch_examples((image, label, rng, *weight) for image, label, *weight in samples))
        if self.image_shape and rng is not None:  # the tiles lie at random, so one of each keeps the batch its size
            groups = [group[:1] for group in groups]
        return self.weighed(stacked([example for group in groups for example in group]))

    def _dataset(
        self,
        stack: ExitStack,
        source: feeding.Source,
        batch_size: int | None,
        training: bool = False,
        shuffle: bool = False,
        repeat: bool = False,
    ) -> tf.data.Dataset:
        devices = self.distribute_strategy.num_replicas_in_sync if keras.backend.backend() == "tensorflow" else 1
        rngs = feeding.generators()

        def one_pass() -> Iterator[Example]:
            rng = next(rngs) if training else None
            found: Iterator[Example]
            if source.is_batched:
                found = (self._one_batch(group, rng) for group in source.groups(rng if shuffle else None))
            else:
                found = self.batched(source.draws(rng, shuffle), batch_size or BATCH_SIZE, mix=shuffle)
            return (divisible(batch, devices) for batch in found)

        stream = Stream(one_pass, repeat)
        stack.enter_context(stream.plain_errors())
        return stream.dataset

    def _is_one_image(self, x: Any) -> bool:
        shape = list(getattr(x, "shape", ()))
        return len(shape) == 2 or (self.takes != "masks" and len(shape) == 3 and shape[-1] in (3, 4))

    def _images(self, x: Any, steps: int | None = None, batch_size: int = 1) -> Iterator[np.ndarray]:
        if not feeding.is_stream(x):
            for one in islice(x, steps and steps * batch_size):
                yield one.load()[0] if isinstance(one, Pair) else as_image(one, self.takes)
            return
        for element in islice(feeding.elements(x), steps):
            images = without_channel(element[0] if isinstance(element, tuple) else element)
            yield from self._images([images] if self._is_one_image(images) else images)
