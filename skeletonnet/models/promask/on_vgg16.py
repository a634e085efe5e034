"""ProMask as in its paper, on a VGG16 that is fine-tuned with it."""

from typing import Any

import keras
import numpy as np
from keras import KerasTensor, layers

from skeletonnet.layers.aspp import ASPP
from skeletonnet.layers.vector_router import VectorRouter
from skeletonnet.models.batching import Inputs

from .backbones import vgg16
from .backbones.cache import FeatureCache
from .backbones.standardize import standardize

SIDE, LABELS, LOSS = 224, "probability", "weighted_l2"
OPTIMIZER: dict[str, Any] = {"learning_rate": 1e-4, "weight_decay": 0.015}
CELL = MAP_PIXELS = vgg16.STRIDE


def inputs(photo: np.ndarray, backbone: str, precision: str, cache: FeatureCache | None) -> Inputs:
    """The photo is all that this network reads."""
    return {"photo": photo}


def network(backbone: str, router: int, pretrained: bool, maps: int, filters: int = 256) -> keras.Model:
    """The paper's network. Its map is of the photo's size, whose sides are multiples of 16."""
    photo = keras.Input((None, None, 3), dtype="uint8", name="photo")
    trunk = vgg16.build()
    if pretrained:
        vgg16.pretrain(trunk)
    conv3, conv4, conv5 = trunk(standardize(photo))
    x = fuse([conv3, conv4, conv5, ASPP(filters)(conv5)], [1, 2, 4, 4], filters)
    if router:
        x = VectorRouter(filters, router)(x)
    logits = layers.Conv2D(maps, 1, kernel_initializer="zeros", bias_initializer=keras.initializers.Constant(-2))(x)
    return keras.Model({"photo": photo}, layers.UpSampling2D(4, interpolation="bilinear", dtype="float32")(logits))


def fuse(levels: list[KerasTensor], factors: list[int], filters: int) -> KerasTensor:
    """Enlarge the levels bilinearly by their factors, concatenate them, and apply a 1×1 convolution and ReLU.

    Both steps are linear, so each level takes its share of the convolution while it is still small.
    """
    shares = [
        layers.UpSampling2D(factor, interpolation="bilinear")(layers.Conv2D(filters, 1, use_bias=not index)(level))
        for index, (level, factor) in enumerate(zip(levels, factors, strict=True))
    ]
    return layers.ReLU()(layers.Add()(shares))
