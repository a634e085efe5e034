"""ProMask's loss."""

import keras
from keras import KerasTensor, ops


@keras.saving.register_keras_serializable("skeletonnet")
class WeightedL2(keras.losses.Loss):
    """Squared error in which the few pixels near the skeleton weigh as much as the many others.

    In each image, a pixel whose target is 0 weighs the share of pixels whose target is not, and any other pixel
    weighs the share whose target is 0. The loss is the mean over pixels. Both arguments are (batch, H, W) or
    (batch, H, W, 1).

    Parameters
    ----------
    **kwargs
        As for any Keras loss.

    Examples
    --------
    >>> float(WeightedL2()(np.eye(2)[None], np.zeros((1, 2, 2))))
    0.25
    """

    def call(self, y_true: KerasTensor, y_pred: KerasTensor) -> KerasTensor:
        y_true, y_pred = (ops.reshape(y, (ops.shape(y)[0], -1)) for y in (y_true, y_pred))
        positive = y_true > 0
        share = ops.mean(ops.cast(positive, y_pred.dtype), axis=1, keepdims=True)
        return ops.mean(ops.where(positive, 1 - share, share) * ops.square(y_true - y_pred), axis=1)
