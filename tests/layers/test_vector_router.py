import keras
import numpy as np
import pytest

from skeletonnet.layers import VectorRouter


def response(branches):
    """What one bright pixel becomes when every kernel is all ones."""
    x = np.zeros((1, 21, 21, 1), "float32")
    x[0, 10, 10] = 1
    layer = VectorRouter(1, branches)
    layer.build(x.shape)
    layer.set_weights([np.full_like(weight, weight.ndim > 1) for weight in layer.get_weights()])
    return keras.ops.convert_to_numpy(layer(x))[0, ..., 0]


def box(rows, cols):
    return np.pad(np.ones((rows, cols)), [((21 - rows) // 2,), ((21 - cols) // 2,)])


def test_three_branches_are_two_squares_and_a_point():
    np.testing.assert_array_equal(response(3), box(5, 5) + box(11, 11) + box(1, 1))


def test_four_branches_are_two_crosses():
    np.testing.assert_array_equal(response(4), box(1, 5) + box(5, 1) + box(1, 11) + box(11, 1))


def test_one_branch_is_the_four_kernels_in_series():
    profile = np.pad(np.convolve(np.ones(5), np.ones(11)), 3)
    np.testing.assert_array_equal(response(1), np.outer(profile, profile))


def test_the_default_is_the_papers():
    layer = VectorRouter()
    layer.build((None, None, None, 8))
    kernels = [weight.shape for weight in layer.weights if weight.ndim == 4]
    assert [kernel[:2] for kernel in kernels] == [(1, 5), (5, 1), (1, 11), (11, 1), (1, 1), (1, 1)]
    assert {kernel[3] for kernel in kernels} == {256}


def test_other_wirings_are_refused():
    with pytest.raises(ValueError, match="1, 3 or 4"):
        VectorRouter(branches=2)
