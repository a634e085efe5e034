"""ProMask's two networks, from prepared inputs to logits."""

import keras
from keras import KerasTensor, layers, ops

from skeletonnet.layers.aspp import ASPP
from skeletonnet.layers.vector_router import VectorRouter
from skeletonnet.models.backbones import dinov2, vgg16
from skeletonnet.models.backbones.checkpoints import standardize

# For each DINOv2 patch, the head reads this many pixels of the photo on a side, and writes this many of the map.
PHOTO_PIXELS = 8
MAP_PIXELS = 12


def vgg16_network(router: int, filters: int = 256) -> keras.Model:
    """The paper's network. Its map is of the photo's size, whose sides are multiples of 16."""
    photo = keras.Input((None, None, 3), dtype="uint8", name="photo")
    conv3, conv4, conv5 = vgg16.build()(standardize(photo))
    x = fuse([conv3, conv4, conv5, ASPP(filters)(conv5)], [1, 2, 4, 4], filters)
    if router:
        x = VectorRouter(filters, router)(x)
    logits = layers.Conv2D(1, 1, kernel_initializer="zeros", bias_initializer=keras.initializers.Constant(-2))(x)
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


def dinov2_head(router: int) -> keras.Model:
    """A head on frozen DINOv2 features: ASPP at their resolution, the router at twice it, and detail from the photo."""
    coarse, middle, fine = 80, 64, 16
    photo = keras.Input((None, None, 3), dtype="uint8", name="photo")
    features = keras.Input((None, None, dinov2.CHANNELS), dtype="float16", name="features")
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
    logits = layers.Conv2D(factor**2, 3, padding="same", kernel_initializer="zeros", bias_initializer=rare)(x)
    return keras.Model({"photo": photo, "features": features}, ops.depth_to_space(logits, factor))


def _convolve(x: KerasTensor, filters: int, size: int = 3, strides: int = 1) -> KerasTensor:
    return layers.Conv2D(filters, size, strides, "same", activation="relu", kernel_initializer="he_normal")(x)


def _residual(x: KerasTensor) -> KerasTensor:
    """A block that starts as the identity, so that the head trains without normalisation."""
    return x + layers.Conv2D(x.shape[-1], 3, padding="same", kernel_initializer="zeros")(_convolve(x, x.shape[-1]))


def _enlarge(x: KerasTensor, filters: int) -> KerasTensor:
    return ops.depth_to_space(layers.Conv2D(4 * filters, 1)(x), 2)
