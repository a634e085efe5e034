"""A skeleton that gradients pass through."""

from typing import Any

import keras
from keras import ops


@keras.saving.register_keras_serializable("skeletonnet")
class SoftSkeleton(keras.layers.Layer):
    """What each erosion of a soft mask loses by an opening, united: a morphological skeleton of soft values.

    Takes and gives (B, H, W, C) or (B, D, H, W, C), from 0 to 1. Each channel is a mask of its own.

    Parameters
    ----------
    iterations : int
        Erosions. It must be at least the largest radius in pixels, or thick parts get no line.

    References
    ----------
    Shit et al., "clDice - a novel topology-preserving loss function for tubular structure segmentation", CVPR 2021.

    Examples
    --------
    >>> bar = np.pad(np.ones((3, 9)), 1)[None, ..., None]
    >>> np.array(SoftSkeleton()(bar))[0, :, 5, 0]
    array([0., 0., 1., 0., 0.], dtype=float32)
    """

    def __init__(self, iterations: int = 10, **kwargs: Any) -> None:
        super().__init__(**kwargs)
        self.iterations = checked_iterations(iterations)

    def call(self, masks: Any) -> Any:
        return soft_skeleton(ops.cast(masks, self.compute_dtype), self.iterations)

    def compute_output_shape(self, shape: tuple) -> tuple:
        return shape

    def get_config(self) -> dict[str, Any]:
        return {**super().get_config(), "iterations": self.iterations}


def checked_iterations(iterations: int) -> int:
    """The number itself, if it is one of erosions."""
    if iterations != int(iterations) or iterations < 0:
        raise ValueError(f"iterations is a whole number from 0, not {iterations!r}.")
    return int(iterations)


def soft_skeleton(masks: Any, iterations: int) -> Any:
    """What `SoftSkeleton` computes. It erodes by a cross and dilates by a box, as its authors' code does."""
    ndim = len(masks.shape) - 2
    if ndim not in (2, 3):
        raise ValueError(f"Masks have shape (B, H, W, C) or (B, D, H, W, C), not {tuple(masks.shape)}.")
    arms = [tuple(3 if axis == along else 1 for axis in range(ndim)) for along in range(ndim)]
    skeleton = ops.zeros_like(masks)
    for _ in range(iterations + 1):
        eroded = -ops.max(ops.stack([_dilated(-masks, arm) for arm in arms]), axis=0)
        skeleton += (1 - skeleton) * ops.relu(masks - _dilated(eroded, (3,) * ndim))
        masks = eroded
    return skeleton


def _dilated(masks: Any, window: tuple[int, ...]) -> Any:
    return ops.max_pool(masks, window, 1, "same", data_format="channels_last")
