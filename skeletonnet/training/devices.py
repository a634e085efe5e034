"""Training steps on one device, on several, or on several machines."""

import json
import os
from collections.abc import Callable
from functools import cache
from typing import Any

import keras
import tensorflow as tf

from skeletonnet.models.base import SkeletonModel
from skeletonnet.models.batching import Example, open_spec


@cache
def default_strategy() -> tf.distribute.Strategy:
    """Several workers if ``TF_CONFIG`` names a cluster, else all local GPUs, else the one device.

    TensorFlow joins a cluster only before its first operation, so call this before building a model.
    """
    try:
        cluster = json.loads(os.environ.get("TF_CONFIG") or "{}").get("cluster")
    except ValueError as error:
        raise ValueError(f"TF_CONFIG is not valid JSON: {error}") from None
    if cluster:
        return tf.distribute.MultiWorkerMirroredStrategy()
    if len(tf.config.get_visible_devices("GPU")) > 1:
        return tf.distribute.MirroredStrategy()
    return tf.distribute.get_strategy()


class Devices:
    """A strategy, with the few things that the trainer asks of it."""

    def __init__(self, strategy: tf.distribute.Strategy | None = None) -> None:
        self.strategy = strategy or default_strategy()
        self.count = self.strategy.num_replicas_in_sync
        self.is_chief = self.strategy.extended.should_checkpoint if self._is_cluster else True

    @property
    def _is_cluster(self) -> bool:
        return isinstance(self.strategy, tf.distribute.MultiWorkerMirroredStrategy)

    def replicate(self, model: SkeletonModel) -> SkeletonModel:
        """A copy of the model on every device. The original stays local, to be validated and saved."""
        if self.count == 1:
            return model
        with self.strategy.scope():
            replica = type(model).from_config(model.get_config())
            for copy, original in zip(replica.weights, model.weights, strict=True):
                copy.trainable = original.trainable
                copy.assign(self.from_chief(original.numpy()))
            replica.compile_from_config(model.get_compile_config())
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
        return tf.function(step, input_signature=[open_spec(example)], autograph=False)
