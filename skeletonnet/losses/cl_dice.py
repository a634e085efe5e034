"""A loss that keeps thin structures connected."""

from typing import Any

import keras
from keras import ops

from skeletonnet.layers.soft_skeleton import checked_iterations, soft_skeleton


@keras.saving.register_keras_serializable("skeletonnet")
class ClDice(keras.losses.Loss):
    """One minus the harmonic mean of how much of each soft mask's skeleton lies in the other mask, for each image.

    Predictions are (B, H, W, C) or (B, D, H, W, C), from 0 to 1. With one channel, the truth may leave it out.

    Parameters
    ----------
    iterations : int
        As in `skeletonnet.layers.SoftSkeleton`.
    alpha : float
        The loss is ``alpha * (1 - clDice) + (1 - alpha) * (1 - Dice)``. Its authors train with 0.1 to 0.5,
        since clDice alone does not care how thick a mask is.
    smooth : float
        Added above and below each ratio, so that two empty masks agree.

    References
    ----------
    Shit et al., "clDice - a novel topology-preserving loss function for tubular structure segmentation", CVPR 2021.

    Examples
    --------
    >>> bar = np.pad(np.ones((3, 9)), 1)[None, ..., None]
    >>> float(ClDice()(bar, bar))
    0.0
    """

    def __init__(
        self, iterations: int = 10, alpha: float = 1.0, smooth: float = 1.0, name: str = "cl_dice", **kwargs: Any
    ) -> None:
        super().__init__(name=name, **kwargs)
        if not (0 <= alpha <= 1 and smooth >= 0):
            raise ValueError(f"alpha runs from 0 to 1 and smooth from 0, not {alpha!r} and {smooth!r}.")
        self.iterations, self.alpha, self.smooth = checked_iterations(iterations), alpha, smooth

    def call(self, y_true: Any, y_pred: Any) -> Any:
        y_true = y_true[..., None] if len(y_true.shape) < len(y_pred.shape) else y_true

        def ratio(part: Any, whole: Any) -> Any:
            axes = tuple(range(1, len(y_pred.shape)))
            return ops.divide_no_nan(ops.sum(part, axes) + self.smooth, ops.sum(whole, axes) + self.smooth)

        ours, theirs = soft_skeleton(y_pred, self.iterations), soft_skeleton(y_true, self.iterations)
        precision, sensitivity = ratio(ours * y_true, ours), ratio(theirs * y_pred, theirs)
        cl_dice = ops.divide_no_nan(2 * precision * sensitivity, precision + sensitivity)
        return 1 - self.alpha * cl_dice - (1 - self.alpha) * ratio(2 * y_true * y_pred, y_true + y_pred)

    def get_config(self) -> dict[str, Any]:
        return {**super().get_config(), "iterations": self.iterations, "alpha": self.alpha, "smooth": self.smooth}
