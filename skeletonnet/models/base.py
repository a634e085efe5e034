"""What both networks share: a model that prepares its own inputs, and stores its threshold."""

from __future__ import annotations

import os
from collections.abc import Hashable, Iterable, Iterator, Sequence
from contextlib import contextmanager
from pathlib import Path
from typing import Any, Self

import keras
import numpy as np
from keras import ops

from skeletonnet import presets
from skeletonnet.datasets.pairs import Pair
from skeletonnet.losses import DiceBCE
from skeletonnet.models.batching import Draw, Example, Inputs, batches, mixed
from skeletonnet.models.plain_data import PlainData
from skeletonnet.models.tracing import TracedOnce

_COMPILE_ARGUMENTS = ("metrics", "weighted_metrics", "run_eagerly", "steps_per_execution", "jit_compile")


class SkeletonModel(PlainData, TracedOnce):
    """A Keras model that prepares its own inputs.

    A subclass builds and compiles itself in ``__init__``, returns a dict from `call`, adds its arguments to
    `get_config`, and implements `examples`, `maps` and `validate`.

    Parameters
    ----------
    threshold : float
        The score above which a pixel belongs to the skeleton. `skeletonnet.train` chooses it on validation data.
    precision : str, optional
        A Keras dtype policy. By default, that in ``SKELETONNET_PRECISION``, or else the global one. It suits a
        machine, so it is not saved with the model.
    """

    names: tuple[str, ...] = ()  # of the outputs; the last is the answer

    def __init__(self, threshold: float = 0.5, precision: str | None = None, **kwargs: Any) -> None:
        super().__init__(**kwargs | {"autocast": False, "dtype": "float32"})
        self.threshold = float(threshold)
        self.precision = precision or os.environ.get("SKELETONNET_PRECISION") or keras.config.dtype_policy().name
        self.preset: str | None = None
        self.output_names = sorted(self.names) or None  # in the order in which Keras flattens a dict

    # For subclasses.

    def examples(self, image: np.ndarray, label: np.ndarray, rng: np.random.Generator | None = None) -> list[Example]:
        """Turn a pair into any number of ``(inputs, target)``, without a batch axis. `rng` is given only in training.

        The last axis of each array holds its channels; the others may vary, and are padded with zeros in a batch.
        Every output is held to the one target. A third part may give each place of the target its share of the loss.
        """
        raise NotImplementedError

    def examples_with(self, weights: np.ndarray, image: np.ndarray, label: np.ndarray, rng: Any) -> list[Example]:
        """`examples`, with a weight for each of the label's pixels."""
        raise ValueError("This model takes one sample weight for each image, not one for each pixel.")

    def counted(self, inputs: Any) -> Any:
        """Which places of a batch's target are not padding; None if all count."""

    def bucket(self, inputs: Inputs) -> Hashable:
        """Only examples with equal buckets share a batch."""
        return tuple(np.shape(inputs[name]) for name in sorted(inputs))

    def validate(self, pairs: Sequence[Pair]) -> tuple[float, float]:
        """The best score on these pairs, where higher is better, and the threshold that gives it."""
        raise NotImplementedError

    def input_specs(self) -> dict[str, keras.InputSpec]:
        """The prepared inputs."""
        raise NotImplementedError

    def blank_inputs(self) -> Inputs:
        """A small batch of them."""
        specs = self.input_specs().items()
        return {name: np.zeros([1, *(side or 16 for side in spec.shape[1:])], spec.dtype) for name, spec in specs}

    def export_for_prediction(self, folder: Path) -> None:
        """Write into a run folder whatever makes predicting from it faster."""

    @contextmanager
    def in_precision(self) -> Iterator[None]:
        """Layers that are made within compute in the model's precision."""
        before = keras.config.dtype_policy()
        keras.config.set_dtype_policy(self.precision)
        try:
            yield
        finally:
            keras.config.set_dtype_policy(before)

    def bare_copy(self, **changes: Any) -> Self:
        """A copy with these weights and this threshold, which saves nothing of how it was compiled or trained."""
        copy = type(self).from_config(self.get_config() | changes)
        copy.set_weights(self.get_weights())
        copy.compiled = False  # the constructor compiles it again; a stored optimizer with no state makes Keras warn
        return copy

    def batch_examples(self, drawn: Iterable[Draw]) -> Iterator[list[Example]]:
        for image, label, rng, *given in drawn:
            if not given:
                yield self.examples(image, label, rng)
            elif np.ndim(given[0]):
                yield self.examples_with(given[0], image, label, rng)
            else:
                found = self.examples(image, label, rng)
                yield [(one[0], one[1], given[0] * (one[2] if one[2:] else np.float32(1))) for one in found]

    def batched(self, drawn: Iterable[Draw], batch_size: int, mix: bool = False) -> Iterator[Example]:
        groups = self.batch_examples(drawn)
        examples = (example for group in groups for example in group)
        return map(
            self.weighed, batches(mixed(examples) if mix and self.image_shape else examples, self.bucket, batch_size)
        )

    def weighed(self, batch: Example) -> Example:
        """Keras takes the mean over a padded row, so scale its shares to make that the mean over its queries."""
        if len(batch) == 3 and np.ndim(batch[2]) == 2:
            return batch[0], batch[1], batch[2] * np.float32(batch[2].shape[1])
        return batch

    # For users.

    @classmethod
    def from_preset(cls, name: str) -> Self:
        """Load a trained model that ships with the package.

        Parameters
        ----------
        name : {"pixel", "pixel-dense", "point", "lines", "photo"}

        Returns
        -------
        SkeletonNetV2 or ProMask

        Examples
        --------
        >>> skeletonnet.models.SkeletonNetV2.from_preset("pixel").form
        'slim'
        """
        path = presets.folder(name) / "model.keras"
        if (presets.DATA[name] == "photos") != (cls.takes == "photos"):
            raise ValueError(f"The preset {name!r} is for {presets.DATA[name]}, and is not a {cls.__name__}.")
        model = keras.saving.load_model(path)
        model.preset = name
        return model

    def functional(self) -> keras.Model | None:
        """The same layers and weights as a functional model of the prepared inputs, to plot or to cut up.

        Returns
        -------
        keras.Model or None
            None for the slim SkeletonNetV2.

        Examples
        --------
        >>> graph = skeletonnet.models.SkeletonNetV2("paper").functional()
        >>> graph.get_layer("up4").output.shape
        (None, None, None, 32)
        """

    # Keras's own methods.

    def compile(
        self, optimizer: Any = "rmsprop", loss: Any = None, loss_weights: Any = None, *more: Any, **kwargs: Any
    ) -> None:
        """As in Keras. A list of losses or weights follows the outputs' order; metrics in one list are the last's."""
        kwargs |= dict(zip(_COMPILE_ARGUMENTS, more, strict=False))
        if len(self.names) > 1:
            loss, loss_weights = (self._by_name(given) for given in (loss, loss_weights))
            loss = loss if loss is None or isinstance(loss, dict) else dict.fromkeys(self.names, loss)
            for key in ("metrics", "weighted_metrics"):
                if isinstance(given := kwargs.get(key), list | tuple) and given:
                    nested = isinstance(given[0], list | tuple)
                    kwargs[key] = self._by_name(given) if nested else {self.names[-1]: list(given)}
        self.compiled_with = lambda: {"loss": loss, "loss_weights": loss_weights, **kwargs}  # hidden from tracking
        super().compile(optimizer, loss, loss_weights, **kwargs)

    def compile_from_config(self, config: dict[str, Any]) -> None:
        """Keras leaves this to a model that has its own `compile`."""
        self.compile(**keras.saving.deserialize_keras_object(config))
        self.optimizer.build(self.trainable_variables)

    def compute_loss(
        self, x: Any = None, y: Any = None, y_pred: Any = None, sample_weight: Any = None, training: bool = True
    ) -> Any:
        y, losses = _for_each_output(y, y_pred), self.compiled_with()["loss"]
        if sample_weight is not None and not isinstance(sample_weight, dict) and losses is not None:
            losses = losses if isinstance(losses, dict) else dict.fromkeys(y_pred, losses)
            sample_weight = {
                name: _suited(sample_weight, losses.get(name), y.get(name), y_pred[name]) for name in y_pred
            }
        return super().compute_loss(x, y, y_pred, sample_weight, training)

    def compute_metrics(self, x: Any, y: Any, y_pred: Any, sample_weight: Any = None) -> dict[str, Any]:
        y, has_metrics = _for_each_output(y, y_pred), any(map(self.compiled_with().get, _COMPILE_ARGUMENTS[:2]))
        if has_metrics and keras.backend.backend() == "tensorflow" and (counted := self.counted(x)) is not None:
            y, y_pred = keras.tree.map_structure(lambda values: ops.convert_to_tensor(values)[counted], (y, y_pred))
            if sample_weight is not None:  # as if the batch had no padding
                real = ops.cast(counted, "float32")
                rows = real * ops.reshape(sample_weight, (ops.shape(real)[0], -1))
                sample_weight = (rows * ops.mean(real, axis=1, keepdims=True))[counted]
        elif has_metrics and len(getattr(sample_weight, "shape", ())) == 1:
            scores = keras.tree.flatten(y_pred)[0][..., 0]
            sample_weight = ops.ones_like(scores) * _with_rank(sample_weight, len(scores.shape))
        return super().compute_metrics(x, y, y_pred, sample_weight)

    def summary(self, *args: Any, **kwargs: Any) -> None:
        keras.Model.summary(self.functional() or self, *args, **kwargs)

    def get_layer(self, name: str | None = None, index: int | None = None) -> keras.layers.Layer:
        is_own = name is None or any(layer.name == name for layer in self.layers)
        return keras.Model.get_layer(self if is_own else self.functional() or self, name, index)

    def export(
        self,
        filepath: Any,
        format: str = "tf_saved_model",
        verbose: Any = None,
        input_signature: Any = None,
        **kwargs: Any,
    ) -> None:
        """As in Keras. The file takes a batch of images if the model's graph can, and else its prepared inputs."""
        self(self.blank_inputs())  # Keras exports only a model that has been called
        shape = self.image_shape
        own = keras.InputSpec("float32", (None, *shape), name="images") if shape else self.input_specs()
        super().export(filepath, format, verbose, input_signature or [own], **kwargs)

    def save_own_variables(self, store: Any) -> None:
        super().save_own_variables(store)
        store["threshold"] = np.float64(self.threshold)

    def load_own_variables(self, store: Any) -> None:
        stored = {key: store[key] for key in store.keys()}  # noqa: SIM118  (a store is no dict)
        self.threshold = float(np.asarray(stored.pop("threshold", self.threshold)))
        super().load_own_variables(stored)

    def get_config(self) -> dict[str, Any]:
        return {"name": self.name, "trainable": self.trainable, "threshold": float(self.threshold)}

    def _by_name(self, given: Any) -> Any:
        if isinstance(given, list | tuple) and len(given) != len(self.names):
            raise ValueError(f"A list needs an entry for each of {', '.join(self.names)}, but has {len(given)}.")
        return dict(zip(self.names, given, strict=True)) if isinstance(given, list | tuple) else given


def _suited(weights: Any, loss: Any, truth: Any, scores: Any) -> Any:
    """Weights that line up with a loss's values. Keras would match one for each image with the pixels of a row."""
    if loss is None or isinstance(loss, DiceBCE):
        return weights
    loss = keras.losses.get(loss)
    values = getattr(loss, "call", loss)(ops.cast(truth, "float32"), scores)  # only its rank is used
    return _with_rank(weights, max(len(values.shape), 1))


def _with_rank(weights: Any, rank: int) -> Any:
    weights = ops.cast(weights, "float32")
    while len(weights.shape) != rank:
        weights = ops.mean(weights, axis=-1) if len(weights.shape) > rank else weights[..., None]
    return weights


def _for_each_output(target: Any, outputs: Any) -> Any:
    if not isinstance(outputs, dict) or isinstance(target, dict):
        return target
    lacks_channel = len(target.shape) < len(next(iter(outputs.values())).shape)
    return dict.fromkeys(outputs, ops.expand_dims(target, -1) if lacks_channel else target)
