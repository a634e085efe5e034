"""What both networks share: Keras's methods on plain arrays of any size."""

from collections.abc import Callable, Hashable, Iterable, Iterator, Sequence
from contextlib import ExitStack
from pathlib import Path
from typing import Any, Self

import keras
import numpy as np
import tensorflow as tf
from tqdm.auto import tqdm

from skeletonnet import presets
from skeletonnet.datasets.arrays import as_image, without_channel
from skeletonnet.datasets.pairs import Pair, Splits
from skeletonnet.models import feeding
from skeletonnet.models.batching import Draw, Example, Inputs, Stream, batches, divisible, open_spec

BATCH_SIZE = 4


class SkeletonModel(keras.Model):
    """A Keras model that prepares its own inputs.

    A subclass builds and compiles itself in ``__init__``, returns a dict from `call`, adds its arguments to
    `get_config`, and implements `examples`, `maps` and `validate`.

    Parameters
    ----------
    threshold : float
        The score above which a pixel belongs to the skeleton. `skeletonnet.train` chooses it on validation data.
    """

    takes_photos = False  # whether an image is an RGB photo or a mask

    def __init__(self, threshold: float = 0.5, **kwargs: Any) -> None:
        super().__init__(**kwargs)
        self.threshold = float(threshold)
        self.preset: str | None = None

    def examples(self, image: np.ndarray, label: np.ndarray, rng: np.random.Generator | None = None) -> list[Example]:
        """Turn a pair into any number of ``(inputs, target)``, without a batch axis.

        The last axis of each array holds its channels; the others may vary, and are padded with zeros in a batch.
        Every output is held to the one target. `rng` is given only in training.
        """
        raise NotImplementedError

    def bucket(self, inputs: Inputs) -> Hashable:
        """Only examples with equal buckets share a batch."""
        return tuple(np.shape(inputs[name]) for name in sorted(inputs))

    def maps(self, image: np.ndarray) -> dict[str, np.ndarray]:
        """Each output for one image, as a float32 (H, W) array."""
        raise NotImplementedError

    def validate(self, pairs: Sequence[Pair]) -> tuple[float, float]:
        """The best score on these pairs, where higher is better, and the threshold that gives it."""
        raise NotImplementedError

    def export_for_prediction(self, folder: Path) -> None:
        """Write into a run folder whatever makes predicting from it faster."""

    @classmethod
    def from_preset(cls, name: str) -> Self:
        """Load a trained model that ships with the package."""
        path = presets.folder(name) / "model.keras"
        if (presets.DATA[name] == "photos") != cls.takes_photos:
            raise ValueError(f"The preset {name!r} is for {presets.DATA[name]}, and is not a {cls.__name__}.")
        model = keras.saving.load_model(path)
        model.preset = name
        return model

    def fit(
        self,
        x: Any = None,
        y: Any = None,
        batch_size: int | None = None,
        epochs: int = 1,
        *,
        validation_split: float = 0.0,
        validation_data: Any = None,
        shuffle: bool = True,
        **kwargs: Any,
    ) -> keras.callbacks.History:
        """Train as `keras.Model.fit` does, on images and labels of any sizes.

        Parameters
        ----------
        x, y
            Images and labels, as stacks or as lists of arrays. Or `x` alone: a list of `Pair`, `Splits`, or a
            dataset of ``(image, label)``, batched or not.
        batch_size : int, default 4
        validation_data
            ``(images, labels)``, or anything that `x` alone may be.
        """
        if isinstance(x, Splits):
            x, validation_data = x.train, x.val if validation_data is None else validation_data
        if not feeding.is_prepared(x):
            x, y = feeding.as_source(x, y, self.takes_photos), None
            if validation_split and validation_data is None:
                cut = int(len(x) * (1 - validation_split)) if isinstance(x, Sequence) else 0
                if not 0 < validation_split < 1 or cut == 0:
                    raise ValueError("validation_split needs arrays or pairs, and must leave some for both parts")
                x, validation_data, validation_split = x[:cut], x[cut:], 0.0
        with ExitStack() as stack:
            if validation_data is not None:
                given = validation_data
                both = isinstance(given, tuple | list) and len(given) == 2 and not isinstance(given[0], Pair)
                val_x, val_y = given if both else (given, None)
                if not feeding.is_prepared(val_x):
                    size = kwargs.pop("validation_batch_size", None) or batch_size
                    validation_data = self._dataset(stack, val_x, val_y, size)
            if not feeding.is_prepared(x):
                x = self._dataset(stack, x, None, batch_size, training=True, shuffle=shuffle)
                x, batch_size, shuffle = x.repeat() if kwargs.get("steps_per_epoch") else x, None, False
            options = {"validation_split": validation_split, "validation_data": validation_data, "shuffle": shuffle}
            return super().fit(x, y, batch_size, epochs, **options, **kwargs)

    def evaluate(self, x: Any = None, y: Any = None, batch_size: int | None = None, **kwargs: Any) -> Any:
        """The losses, as `keras.Model.evaluate` gives them, on anything that `fit` takes."""
        if feeding.is_prepared(x):
            return super().evaluate(x, y, batch_size, **kwargs)
        with ExitStack() as stack:
            return super().evaluate(self._dataset(stack, x, y, batch_size), **kwargs)

    def predict(self, x: Any, batch_size: int | None = None, verbose: Any = "auto", **kwargs: Any) -> dict[str, Any]:
        """Each output at the size of the images.

        Parameters
        ----------
        x
            A stack, a list or a dataset of images, a list of `Pair`, or one image.

        Returns
        -------
        dict
            For each output a float32 (N, H, W) array; a list if the sizes differ; (H, W) for one image.
        """
        if feeding.is_prepared(x):
            return super().predict(x, batch_size, verbose, **kwargs)
        if self._is_one_image(x):
            return self.maps(as_image(x, self.takes_photos))
        hidden = None if verbose == "auto" else not verbose
        results = [self.maps(image) for image in tqdm(self._images(x), unit="image", delay=2, disable=hidden)]
        if not results:
            raise ValueError("there are no images to predict on")
        outputs = {name: [maps[name] for maps in results] for name in results[0]}
        return {
            name: np.stack(maps) if len({one.shape for one in maps}) == 1 else maps for name, maps in outputs.items()
        }

    def batched(self, drawn: Iterable[Draw], batch_size: int) -> Iterator[Example]:
        """Padded batches of the examples that these images and labels give."""
        return batches((example for draw in drawn for example in self.examples(*draw)), self.bucket, batch_size)

    def compute_loss(
        self, x: Any = None, y: Any = None, y_pred: Any = None, sample_weight: Any = None, training: bool = True
    ) -> Any:
        return super().compute_loss(x, _for_each_output(y, y_pred), y_pred, sample_weight, training)

    def compute_metrics(self, x: Any, y: Any, y_pred: Any, sample_weight: Any = None) -> dict[str, Any]:
        return super().compute_metrics(x, _for_each_output(y, y_pred), y_pred, sample_weight)

    def make_train_function(self, force: bool = False) -> None:
        if not self._traces_once():
            super().make_train_function(force)
        elif force or getattr(self, "train_function", None) is None:
            self.train_function = _on_next(_traced_once(self.train_step))

    def make_test_function(self, force: bool = False) -> None:
        if not self._traces_once():
            super().make_test_function(force)
        elif force or getattr(self, "test_function", None) is None:
            self.test_function = _on_next(_traced_once(self.test_step))

    def make_predict_function(self, force: bool = False) -> None:
        if not self._traces_once():
            super().make_predict_function(force)
        elif force or getattr(self, "predict_function", None) is None:
            step = _traced_once(self.predict_step)
            self.predict_function = lambda data: step(data[0])

    def get_config(self) -> dict[str, Any]:
        return {**super().get_config(), "threshold": float(self.threshold)}

    def _traces_once(self) -> bool:
        if keras.backend.backend() != "tensorflow" or self.run_eagerly or self.steps_per_execution != 1:
            return False
        return self.distribute_strategy is tf.distribute.get_strategy() and not tf.distribute.has_strategy()

    def _dataset(
        self, stack: ExitStack, x: Any, y: Any, batch_size: int | None, training: bool = False, shuffle: bool = False
    ) -> tf.data.Dataset:
        one_pass = feeding.passes(feeding.as_source(x, y, self.takes_photos), self.takes_photos, training, shuffle)
        devices = self.distribute_strategy.num_replicas_in_sync if keras.backend.backend() == "tensorflow" else 1
        size = batch_size or BATCH_SIZE
        stream = Stream(lambda: (divisible(batch, devices) for batch in self.batched(one_pass(), size)))
        stack.enter_context(stream.plain_errors())
        return stream.dataset

    def _is_one_image(self, x: Any) -> bool:
        shape = list(getattr(x, "shape", ()))
        return len(shape) == 2 or (self.takes_photos and len(shape) == 3 and shape[-1] in (3, 4))

    def _images(self, x: Any) -> Iterator[np.ndarray]:
        if not isinstance(x, tf.data.Dataset | keras.utils.PyDataset):
            yield from (one.load()[0] if isinstance(one, Pair) else as_image(one, self.takes_photos) for one in x)
            return
        for element in feeding.elements(x):
            images = without_channel(element[0] if isinstance(element, tuple) else element)
            yield from self._images([images] if self._is_one_image(images) else images)


def _for_each_output(target: Any, outputs: Any) -> Any:
    return dict.fromkeys(outputs, target) if isinstance(outputs, dict) and not isinstance(target, dict) else target


def _traced_once(step: Callable[[Any], Any]) -> Callable[..., Any]:
    """Trace a step for all sizes at once. Keras traces for a batch's own shapes, which takes seconds each time."""
    traced = tf.function(step, autograph=False)

    def run(batch: Any, signature: Any = None) -> Any:
        batch = tf.nest.map_structure(tf.convert_to_tensor, batch)
        return traced.get_concrete_function(signature or open_spec(batch))(batch)

    return run


def _on_next(step: Callable[..., Any]) -> Callable[[Any], Any]:
    """`fit` hands over a dataset's iterator, and `train_on_batch` a generator whose sample weights may be None."""
    return lambda batches: step(
        tuple(part for part in next(batches) if part is not None), getattr(batches, "element_spec", None)
    )
