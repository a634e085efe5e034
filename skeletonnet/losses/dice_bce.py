"""SkeletonNetV2's loss."""

from typing import Any

import keras
from keras import ops


@keras.saving.register_keras_serializable("skeletonnet")
class DiceBCE(keras.losses.Loss):
    """Dice loss plus mean binary cross-entropy, for each image.

    Dice is ``1 - (2 * sum(y * p) + epsilon) / (sum(y) + sum(p) + epsilon)``. A sample weight for each pixel weighs
    it in every sum, and 0 leaves it out. So does a second channel in `y_true`, against a one-channel prediction.

    Parameters
    ----------
    epsilon : float
        Makes two empty images agree.
    bce_weight : float
        Lines are so rare that at 1 Dice decides alone, drives every score to 0 or 1, and soon stops learning.

    Examples
    --------
    >>> line = np.eye(4)[None, ..., None]
    >>> round(float(DiceBCE()(line, line)), 4)
    0.0
    """

    def __init__(self, epsilon: float = 1.0, name: str = "dice_bce", bce_weight: float = 1.0, **kwargs: Any) -> None:
        super().__init__(name=name, **kwargs)
        self.epsilon, self.bce_weight = epsilon, bce_weight

    def __call__(self, y_true: Any, y_pred: Any, sample_weight: Any = None) -> Any:
        if sample_weight is None or ops.convert_to_tensor(sample_weight).ndim < max(2, len(y_pred.shape) - 1):
            return super().__call__(y_true, y_pred, sample_weight)
        # Dice is no sum over pixels, so their weights go inside it. Their mean weighs the image.
        truth, weight = (ops.reshape(ops.cast(one, self.dtype), ops.shape(y_pred)) for one in (y_true, sample_weight))
        axes = tuple(range(1, len(y_pred.shape)))
        counted = ops.sum(ops.cast(weight > 0, self.dtype), axes, keepdims=True)
        relative = ops.divide_no_nan(weight * counted, ops.sum(weight, axes, keepdims=True))
        return super().__call__(ops.concatenate([truth, relative], axis=-1), y_pred, ops.mean(weight, axes))

    def call(self, y_true: Any, y_pred: Any) -> Any:
        if len(y_true.shape) == len(y_pred.shape) and (y_true.shape[-1], y_pred.shape[-1]) == (2, 1):
            y_true, weight = y_true[..., :1], y_true[..., 1:]
        else:
            y_true, weight = ops.reshape(y_true, ops.shape(y_pred)), ops.ones_like(y_pred)

        def total(values: Any) -> Any:
            return ops.sum(values * weight, axis=tuple(range(1, len(y_pred.shape))))

        dice = 1 - (2 * total(y_true * y_pred) + self.epsilon) / (total(y_true + y_pred) + self.epsilon)
        return dice + self.bce_weight * total(ops.binary_crossentropy(y_true, y_pred)) / ops.maximum(total(1.0), 1.0)

    def get_config(self) -> dict[str, Any]:
        return {**super().get_config(), "epsilon": self.epsilon, "bce_weight": self.bce_weight}
