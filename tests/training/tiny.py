"""A network of a few hundred weights, and bars to train it on. As a script, it runs the trainer."""

import json
import os
import signal
import sys

import keras
import numpy as np
from scipy import ndimage

import skeletonnet
from skeletonnet.datasets.pairs import Pair, Splits
from skeletonnet.models.base import SkeletonModel


@keras.saving.register_keras_serializable("tests")
class Tiny(SkeletonModel):
    names = ("side", "fused")

    def __init__(self, width=4, dropout=0.0, **kwargs):
        super().__init__(**kwargs)
        self.width, self.dropout = width, dropout
        self.hidden = keras.layers.Conv2D(width, 3, padding="same", activation="tanh")
        self.drop = keras.layers.Dropout(dropout)
        self.side = keras.layers.Conv2D(1, 1, activation="sigmoid")
        self.fused = keras.layers.Conv2D(1, 3, padding="same", activation="sigmoid")
        self({"image": np.zeros((1, 4, 4, 2), "float32")})
        self.traces = 0
        self.compile(keras.optimizers.Adam(0.03), {"side": "binary_crossentropy", "fused": "binary_crossentropy"})

    def call(self, inputs, training=False):
        self.traces = getattr(self, "traces", 0) + bool(training)
        hidden = self.drop(self.hidden(inputs["image"]), training=training)
        return {"side": self.side(hidden), "fused": self.fused(hidden)}

    def examples(self, image, label, rng=None):
        depth = ndimage.distance_transform_edt(image)
        return [({"image": np.dstack([image, ndimage.laplace(depth)])}, label[..., None].astype("float32"))]

    def maps(self, image):
        inputs = self.examples(image, image)[0][0]["image"][None].astype("float32")
        return {name: np.asarray(one)[0, ..., 0] for name, one in self({"image": inputs}).items()}

    def validate(self, pairs):
        samples = [pair.load() for pair in pairs]
        scores = np.concatenate([self.maps(image)["fused"].ravel() for image, _ in samples])
        truth = np.concatenate([label.ravel() for _, label in samples])
        return max((2 * (truth & (scores > t)).sum() / (truth.sum() + (scores > t).sum()), t) for t in (0.1, 0.2, 0.4))

    def export_for_prediction(self, folder):
        (folder / "best.onnx").write_text(repr(float(self.get_weights()[0].sum())))

    def get_config(self):
        return {**super().get_config(), "width": self.width, "dropout": self.dropout}


def bar(index, sizes=(16, 20)):
    rng = np.random.default_rng(index)
    size = sizes[index % len(sizes)]
    mask, label = np.zeros((2, size, size), bool)
    row, half = rng.integers(5, size - 5), rng.integers(1, 4)
    mask[row - half : row + half + 1, 1:-1] = True
    label[row, 1 + half : -1 - half] = True
    return mask, label


def bars(count, **options):
    masks, labels = zip(*(bar(index, **options) for index in range(count)), strict=True)
    return list(masks), list(labels)


def splits(count=14):
    pairs = [Pair(str(index), lambda index=index: bar(index)) for index in range(count + 4)]
    return Splits(pairs[4:], pairs[:4])


def seeded(**arguments):
    keras.utils.set_random_seed(0)
    return Tiny(**arguments)


def kill_at(name, occurrence):
    """Have the process killed just before its nth replacement of a file of this name."""
    seen = []

    def watch(event, arguments):
        if event == "os.rename" and os.fspath(arguments[1]).endswith(name):
            seen.append(event)
            if len(seen) == occurrence:
                os.kill(os.getpid(), signal.SIGKILL)

    sys.addaudithook(watch)


if __name__ == "__main__":
    options = json.loads(sys.argv[1])
    if kill := options.pop("kill", None):
        kill_at(*kill)
    if devices := options.pop("devices", None):
        import tensorflow as tf

        cpu = tf.config.list_physical_devices("CPU")[0]
        tf.config.set_logical_device_configuration(cpu, [tf.config.LogicalDeviceConfiguration()] * devices)
        with tf.distribute.MirroredStrategy([f"CPU:{index}" for index in range(devices)]).scope():
            model, fitted = seeded(), seeded()
        fitted.fit(*bars(6), batch_size=2, epochs=2, shuffle=False, verbose=0)  # ends on batches of one
        np.save(f"{options['out']}/fitted.npy", fitted.get_weights()[0])
    skeletonnet.models.Tiny = Tiny
    skeletonnet.train(model if devices else None, splits(), recipe={"model": "Tiny"}, **options)
