"""SkeletonNetV2's loss."""

from typing import Any

import keras
from keras import ops


@keras.saving.register_keras_serializable("skeletonnet")
class DiceBCE(keras.losses.Loss):
    """Dice loss plus mean binary cross-entropy, for each image.

    Dice is ``1 - (2 * sum(y * p) + epsilon) / (sum(y) + sum(p) + epsilon)``. Against a one-channel prediction,
    a second channel in `y_true` weighs each pixel in every sum; 0 leaves it out.
    """

    def __init__(self, epsilon: float = 1.0, name: str = "dice_bce", **kwargs: Any) -> None:
        super().__init__(name=name, **kwargs)
        self.epsilon = epsilon

    def call(self, y_true: Any, y_pred: Any) -> Any:
        if len(y_true.shape) == len(y_pred.shape) and (y_true.shape[-1], y_pred.shape[-1]) == (2, 1):
            y_true, weight = y_true[..., :1], y_true[..., 1:]
        else:
            y_true, weight = ops.reshape(y_true, ops.shape(y_pred)), ops.ones_like(y_pred)

        def total(values: Any) -> Any:
            return ops.sum(values * weight, axis=tuple(range(1, len(y_pred.shape))))

        dice = 1 - (2 * total(y_true * y_pred) + self.epsilon) / (total(y_true + y_pred) + self.epsilon)
        return dice + total(ops.binary_crossentropy(y_true, y_pred)) / ops.maximum(total(1.0), 1.0)

    def get_config(self) -> dict[str, Any]:
        return {**super().get_config(), "epsilon": self.epsilon}
