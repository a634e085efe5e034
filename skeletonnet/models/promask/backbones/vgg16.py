"""VGG16's convolutions (Simonyan and Zisserman 2015), with torchvision's ImageNet weights."""

import keras

from skeletonnet.presets.backbones import CHECKPOINTS

STAGES = ((64, 2), (128, 2), (256, 3), (512, 3), (512, 3))  # Channels and convolutions.
STRIDE = 16


def build() -> keras.Model:
    """An untrained network from standardized photos to conv3_3, conv4_3 and conv5_3, at strides of 4, 8 and 16."""
    x = photos = keras.Input((None, None, 3))
    levels = []
    for stage, (filters, count) in enumerate(STAGES, 1):
        if stage > 1:
            x = keras.layers.MaxPooling2D()(x)
        for index in range(1, count + 1):
            x = keras.layers.Conv2D(
                filters,
                3,
                padding="same",
                activation="relu",
                kernel_initializer="he_normal",
                name=f"conv{stage}_{index}",
            )(x)
        levels.append(x)
    return keras.Model(photos, levels[2:], name="vgg16")


def pretrain(network: keras.Model) -> None:
    """Give a network from `build` the published weights."""
    published = CHECKPOINTS["vgg16"].read()
    numbers = sorted({int(name.split(".")[1]) for name in published if name.startswith("features.")})
    convolutions = [layer for layer in network.layers if layer.weights]
    for layer, number in zip(convolutions, numbers, strict=True):
        kernel, bias = (published[f"features.{number}.{part}"] for part in ("weight", "bias"))
        layer.set_weights([kernel.transpose(2, 3, 1, 0), bias])
