"""ProMask as a small head on a frozen DINOv2, which stays outside the model's weights."""

from functools import partial
from typing import Any

import keras
import numpy as np
from keras import KerasTensor, layers, ops

from skeletonnet.encoding.patches import PATCH, thumbnail
from skeletonnet.layers.aspp import ASPP
from skeletonnet.layers.vector_router import VectorRouter
from skeletonnet.models.batching import Inputs

from .backbones import dinov2
from .backbones.cache import FeatureCache
from .backbones.standardize import standardize

SIDE, LABELS, LOSS = 294, "gaussian", "cross_entropy"
OPTIMIZER: dict[str, Any] = {"learning_rate": 1e-3}
CELL = PATCH
MAP_PIXELS = 12  # on a side of each patch


def inputs(photo: np.ndarray, backbone: str, precision: str, cache: FeatureCache | None) -> Inputs:
    """The backbone's features for a photo of whole patches, and a smaller copy of it."""
    compute = partial(_features, backbone, precision)
    features = cache.get(photo, compute, backbone) if cache else compute(photo).astype("float16")
    return {"photo": thumbnail(photo), "features": features}


def network(backbone: str, router: int, pretrained: bool, maps: int) -> keras.Model:
    """A head on frozen DINOv2 features: ASPP at their resolution, the router at twice it, and detail from the photo."""
    coarse, middle, fine = 80, 64, 16
    photo = keras.Input((None, None, 3), dtype="uint8", name="photo")
    features = keras.Input((None, None, dinov2.WIDTHS[backbone] * len(dinov2.TAPS)), dtype="float16", name="features")
    detail = _convolve(_convolve(standardize(photo), 16, 4, strides=2), fine)
    patches = layers.SpatialDropout2D(0.1)(layers.Rescaling(0.25)(features))  # Their deviation is about 4.

    x = layers.Conv2D(coarse, 1, kernel_initializer="lecun_normal")(patches)
    x = _residual(x + 0.5 * ASPP(coarse)(x))
    x = _enlarge(x, middle) + 0.5 * (_enlarge(patches, middle) + layers.Conv2D(middle, 3, 2, "same")(detail))
    x = _residual(x)
    if router:
        x += 0.5 * VectorRouter(middle, router)(x)
    x = _residual(_enlarge(_residual(x), fine) + 0.5 * detail)

    factor = MAP_PIXELS // 4
    rare = keras.initializers.Constant(-3)
    logits = layers.Conv2D(maps * factor**2, 3, padding="same", kernel_initializer="zeros", bias_initializer=rare)(x)
    return keras.Model({"photo": photo, "features": features}, ops.depth_to_space(logits, factor))


def _features(backbone: str, precision: str, photo: np.ndarray) -> np.ndarray:
    return dinov2.load(backbone, precision).features(photo)


def _convolve(x: KerasTensor, filters: int, size: int = 3, strides: int = 1) -> KerasTensor:
    return layers.Conv2D(filters, size, strides, "same", activation="relu", kernel_initializer="he_normal")(x)


def _residual(x: KerasTensor) -> KerasTensor:
    """A block that starts as the identity, so that the head trains without normalisation."""
    return x + layers.Conv2D(x.shape[-1], 3, padding="same", kernel_initializer="zeros")(_convolve(x, x.shape[-1]))


def _enlarge(x: KerasTensor, filters: int) -> KerasTensor:
    return ops.depth_to_space(layers.Conv2D(4 * filters, 1)(x), 2)
