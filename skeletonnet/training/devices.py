"""Training steps on one device, on several, or on several machines."""

import json
import os
from collections.abc import Callable, Iterable
from functools import cache
from typing import Any

import keras
import numpy as np
import tensorflow as tf

from skeletonnet.models.base import SkeletonModel
from skeletonnet.models.batching import Example, open_spec


@cache
def default_strategy() -> tf.distribute.Strategy:
    """Several workers if ``TF_CONFIG`` names a cluster, else all local GPUs, else the one device."""
    try:
        cluster = json.loads(os.environ.get("TF_CONFIG") or "{}").get("cluster")
    except ValueError as error:
        raise ValueError(f"TF_CONFIG is not valid JSON: {error}") from None
    if cluster:
        try:
            return tf.distribute.MultiWorkerMirroredStrategy()
        except RuntimeError as error:
            raise ValueError(
                f"could not join the cluster in TF_CONFIG ({error}). Let train build the model, or build it in the "
                "scope of a tf.distribute.MultiWorkerMirroredStrategy() that is made first"
            ) from None
    if len(tf.config.get_visible_devices("GPU")) > 1:
        return tf.distribute.MirroredStrategy()
    return tf.distribute.get_strategy()


def own_strategy(model: Any) -> tf.distribute.Strategy | None:
    """The strategy in whose scope a model was built, if any."""
    if tf.distribute.has_strategy():
        raise ValueError("call train outside strategy.scope(): it keeps a local copy of the model to validate")
    strategy = getattr(model, "distribute_strategy", None)
    return None if strategy is tf.distribute.get_strategy() else strategy


def copy_of(model: SkeletonModel) -> SkeletonModel:
    """A compiled copy in the current scope, with the same weights, of which the same are frozen."""
    copy = type(model).from_config(model.get_config())
    for theirs, ours in zip(model.weights, copy.weights, strict=True):
        ours.trainable = theirs.trainable
    copy.set_weights(model.get_weights())
    kept = model.compiled_with()
    for name in kept.keys() & {"metrics", "weighted_metrics"}:  # these hold variables, which must lie in this scope
        kept[name] = keras.tree.map_structure(_fresh_metric, kept[name])
    copy.compile(type(model.optimizer).from_config(model.optimizer.get_config()), **kept)
    copy.optimizer.build(copy.trainable_variables)
    return copy


def _fresh_metric(metric: Any) -> Any:
    return type(metric).from_config(metric.get_config()) if isinstance(metric, keras.Metric) else metric


class Devices:
    """A strategy, with the few things that the trainer asks of it."""

    def __init__(self, strategy: tf.distribute.Strategy | None = None) -> None:
        strategy = strategy or default_strategy()
        self.count = strategy.num_replicas_in_sync
        self.strategy = strategy if self.count > 1 else tf.distribute.get_strategy()
        self.is_chief = self.strategy.extended.should_checkpoint if self._is_cluster else True

    @property
    def _is_cluster(self) -> bool:
        return isinstance(self.strategy, tf.distribute.MultiWorkerMirroredStrategy)

    def replicate(self, model: SkeletonModel) -> SkeletonModel:
        """A copy of the model on every device. The original stays local, to be validated and saved."""
        if self.count == 1:
            return model
        model.set_weights([np.asarray(self.from_chief(values), values.dtype) for values in model.get_weights()])
        with self.strategy.scope():
            replica = copy_of(model)
        if replica.optimizer.global_clipnorm:
            _clip_together(replica.optimizer)
        return replica

    def from_chief(self, value: Any) -> Any:
        """The chief's value on every worker. All of them must call this together."""
        if not self._is_cluster:
            return value
        local = tf.constant(value, tf.float64)
        values = self.strategy.experimental_distribute_values_from_function(
            lambda context: local if context.replica_id_in_sync_group == 0 else tf.zeros_like(local)
        )
        return self.strategy.reduce("SUM", values, axis=None).numpy().tolist()

    def train_function(self, replica: SkeletonModel, example: Example) -> Callable[[Any], dict[str, Any]]:
        """A function that learns from one batch, shared among the devices, and returns the batch's losses."""

        def share(array: tf.Tensor) -> tf.Tensor:
            # A batch that does not divide goes whole to every device, which gives the same mean gradient.
            divides = tf.shape(array)[0] % self.count == 0
            index = tf.cast(tf.distribute.get_replica_context().replica_id_in_sync_group, tf.int32)
            rows = tf.range(tf.where(divides, index, 0), tf.shape(array)[0], tf.where(divides, self.count, 1))
            return tf.gather(array, rows)

        def replica_step(batch: Any) -> dict[str, Any]:
            replica.reset_metrics()
            return replica.train_step(batch if self.count == 1 else keras.tree.map_structure(share, batch))

        def step(batch: Any) -> dict[str, Any]:
            if self.count == 1:
                return replica_step(batch)
            logs = self.strategy.run(replica_step, args=(batch,))
            return {name: self.strategy.reduce("MEAN", value, axis=None) for name, value in logs.items()}

        # The first step makes the losses' variables, which a traced step cannot do on several devices.
        self.strategy.run(replica.test_step, args=(keras.tree.map_structure(tf.constant, example),))
        traced = tf.function(step, input_signature=[open_spec(example)], autograph=False)
        traced.get_concrete_function()  # now, and not while batches wait
        return traced


def _clip_together(optimizer: keras.optimizers.Optimizer) -> None:
    """Clip by the norm of the whole batch's gradient. Keras clips each device's part alone, which changes the run."""
    limit, apply = optimizer.global_clipnorm, optimizer.apply_gradients

    def clip_and_apply(pairs: Iterable[tuple[Any, Any]]) -> Any:
        gradients, variables = zip(*(pair for pair in pairs if pair[0] is not None), strict=True)
        norm = tf.linalg.global_norm(tf.distribute.get_replica_context().all_reduce("SUM", list(gradients)))
        return apply(zip(tf.clip_by_global_norm(gradients, limit, norm)[0], variables, strict=True))

    optimizer.global_clipnorm, optimizer.apply_gradients = None, clip_and_apply
