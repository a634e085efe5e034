"""Keras's steps, traced once for batches of every size."""

from collections.abc import Callable
from typing import Any

import keras
import tensorflow as tf

from skeletonnet.models.batching import open_spec


class TracedOnce(keras.Model):
    """Keras traces a step anew for each shape of batch, which takes seconds. Images come in too many for that."""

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

    def _traces_once(self) -> bool:
        if keras.backend.backend() != "tensorflow" or self.run_eagerly or self.steps_per_execution != 1:
            return False
        return self.distribute_strategy is tf.distribute.get_strategy() and not tf.distribute.has_strategy()


def _traced_once(step: Callable[[Any], Any]) -> Callable[..., Any]:
    traced, known = tf.function(step, autograph=False), {}

    def run(batch: Any, signature: Any = None) -> Any:
        batch = tf.nest.map_structure(tf.convert_to_tensor, batch)
        signature = signature or open_spec(batch)
        if (key := repr(signature)) not in known:
            known[key] = traced.get_concrete_function(signature)
        return known[key](batch)

    return run


def _on_next(step: Callable[..., Any]) -> Callable[[Any], Any]:
    """`fit` hands over a dataset's iterator, and `train_on_batch` a generator whose sample weights may be None."""
    return lambda batches: step(
        tuple(part for part in next(batches) if part is not None), getattr(batches, "element_spec", None)
    )
