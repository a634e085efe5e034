"""The distance map of a mask, and what a network is told of it."""

from typing import Any

import keras
from keras import ops


@keras.saving.register_keras_serializable("skeletonnet")
class DistanceMap(keras.layers.Layer):
    """The exact distance from each pixel's top left corner to the nearest corner on a mask's outline.

    Takes and gives (B, H, W, 1). The mask, of 0 and 1, is closed by a 3×3 square first. No gradient passes.

    Parameters
    ----------
    **kwargs
        As for any Keras layer.

    Examples
    --------
    >>> np.array(DistanceMap()(np.ones((1, 4, 6, 1))))[0, 2, :, 0]
    array([0., 1., 2., 2., 2., 1.], dtype=float32)
    """

    def __init__(self, **kwargs: Any) -> None:
        super().__init__(**kwargs | {"dtype": "float32"})

    def call(self, masks: Any) -> Any:
        closed = -ops.max_pool(-ops.max_pool(ops.stop_gradient(masks), 3, 1, "same"), 3, 1, "same")
        inside = -ops.max_pool(-ops.pad(closed, [(0, 0), (1, 0), (1, 0), (0, 0)]), 2, 1)
        return ops.sqrt(_along(_along(inside * 1e12, 1), 2))

    def compute_output_shape(self, shape: tuple) -> tuple:
        return shape


@keras.saving.register_keras_serializable("skeletonnet")
class DistanceFeatures(keras.layers.Layer):
    """Fifteen channels from a distance map, (B, H, W, 1).

    The first `COARSE` are its logarithm, two slopes, its Laplacian, and three bends of its square. The square bends by
    how far apart the nearest points of the outline lie, which tells a limb's axis from a bump's. The rest place a line
    to the pixel: whether the nearest point changes at all, and waves of the distance, which tell near values apart.

    Parameters
    ----------
    **kwargs
        As for any Keras layer.

    Examples
    --------
    >>> tuple(DistanceFeatures()(np.zeros((1, 4, 6, 1))).shape)
    (1, 4, 6, 15)
    """

    COARSE, CHANNELS = 7, 15

    def __init__(self, **kwargs: Any) -> None:
        super().__init__(**kwargs | {"dtype": "float32"})

    def call(self, distance: Any) -> Any:
        def around(planes: Any) -> list[Any]:
            return [_shifted(planes, axis, way) for axis in (1, 2) for way in (-1, 1)]

        up, down, left, right = around(distance)
        slopes = [down - distance, right - distance, up + down + left + right - 4 * distance]
        here, inside = ops.round(distance**2), ops.minimum(distance, 1.0)
        up, down, left, right = around(here)
        across = here + _shifted(down, 2, 1) - down - right
        bends = [up + down - 2 * here - 2 * inside, left + right - 2 * here - 2 * inside, across]
        coarse = [ops.log(1 + distance) / 2, *slopes, *(ops.sign(one) * ops.log(1 + ops.abs(one)) / 2 for one in bends)]
        phases = [1.1 * distance, 2.1 * distance, 3.14 * distance, 0.9 * here, 2.5 * here]
        return ops.concatenate([*coarse, *map(ops.tanh, bends), *(inside * ops.cos(one) / 2 for one in phases)], -1)

    def compute_output_shape(self, shape: tuple) -> tuple:
        return (*shape[:-1], self.CHANNELS)


def _shifted(planes: Any, axis: int, way: int, repeat: float = 1.0) -> Any:
    """Each pixel's neighbour along an axis. Past the frame lies the last pixel, times `repeat`."""
    before = (slice(None),) * axis
    if way > 0:
        return ops.concatenate([planes[*before, 1:], repeat * planes[*before, -1:]], axis)
    return ops.concatenate([repeat * planes[*before, :1], planes[*before, :-1]], axis)


def _along(squared: Any, axis: int) -> Any:
    """Squared distances, spread along one axis. The k-th step costs 2k − 1, and those sum to k²."""

    def step(values: Any, cost: Any, _: Any) -> tuple:
        nearer = ops.minimum(values, ops.minimum(_shifted(values, axis, -1, 0), _shifted(values, axis, 1, 0)) + cost)
        return nearer, cost + 2, ops.any(nearer < values)

    start = (squared, ops.convert_to_tensor(1.0), ops.convert_to_tensor(True))
    return ops.while_loop(lambda values, cost, changed: changed, step, start)[0]
