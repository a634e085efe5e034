"""An image without its brightness and its contrast."""

from typing import Any

import keras
from keras import ops

_SCALES = (2.0, 6.0, 18.0)  # pixels
_FLOOR = 1e-3  # of the image's range: fainter detail is not enlarged


@keras.saving.register_keras_serializable("skeletonnet")
class LocalContrast(keras.layers.Layer):
    """A grey image less its blur, over the local size of that difference: (B, H, W, 1) gives (B, H, W, 4).

    Three channels do so at three scales. The last sets the coarsest difference against the finest, which is noise.

    Parameters
    ----------
    **kwargs
        As for any Keras layer.

    Examples
    --------
    >>> print(abs(np.array(LocalContrast()(np.ones((1, 8, 8, 1))))).max() < 0.01)
    True
    """

    def __init__(self, **kwargs: Any) -> None:
        super().__init__(**kwargs | {"dtype": "float32"})

    def call(self, image: Any) -> Any:
        grey = image[..., 0]
        details = [grey - _blurred(grey, scale) for scale in _SCALES]
        # A geometric mean, which a strong edge nearby hardly raises.
        logs = [ops.log(ops.abs(detail) + _FLOOR) for detail in details]
        sizes = [ops.exp(_blurred(log, 8 + scale)) for log, scale in zip(logs, _SCALES, strict=True)]
        ratios = ops.stack([*(a / b for a, b in zip(details, sizes, strict=True)), details[-1] / sizes[0] / 2], axis=-1)
        return ops.sign(ratios) * ops.log(1 + ops.abs(ratios))

    def compute_output_shape(self, shape: tuple) -> tuple:
        return (*shape[:-1], 4)


def _blurred(planes: Any, scale: float) -> Any:
    """A Gaussian blur of (B, H, W) as two matrix products, which is fast on tiles and exact at their edges."""

    def matrix(line: Any) -> Any:
        places = ops.cumsum(ops.ones_like(line)) / scale
        weights = ops.exp(-0.5 * ops.minimum((places[:, None] - places[None]) ** 2, 50.0))
        return weights / ops.sum(weights, axis=1, keepdims=True)

    return ops.matmul(ops.matmul(matrix(planes[0, :, 0]), planes), ops.transpose(matrix(planes[0, 0])))
