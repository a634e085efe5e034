import numpy as np
import pytest
from scipy import ndimage

from skeletonnet.geometry.probability_mask import branch_points, flat_mask, gaussian_mask, probability_mask


@pytest.fixture
def tee():
    """A bar of scale 8 on row 10, and a stem of scale 4 that leaves it at column 20."""
    scales = np.zeros((40, 40))
    scales[10, 6:35] = 8
    scales[11:34, 20] = 4
    return scales


def test_probability_mask_matches_its_formula(tee):
    binomial = np.array([1, 4, 6, 4, 1]) / 16
    band = ndimage.correlate(ndimage.maximum_filter(1.0 * (tee > 0), 5), np.outer(binomial, binomial))
    joints = np.zeros_like(tee)
    joints[10, 18:23] = joints[11:13, 20] = 1
    np.testing.assert_allclose(probability_mask(tee), (band + tee / 8 + joints) / 3, atol=1e-6)


def test_a_larger_size_spreads_further(tee):
    assert np.count_nonzero(probability_mask(tee, 5)[25]) == 9
    assert np.count_nonzero(probability_mask(tee, 7)[25]) == 13


def test_a_bool_skeleton_has_one_scale(tee):
    mask = probability_mask(tee > 0)
    assert mask[10, 12] == mask[25, 20] == pytest.approx(2 / 3)


def test_corners_and_steps_are_not_branch_points(tee):
    assert np.argwhere(branch_points(tee > 0)).tolist() == [[10, 20]]
    assert not branch_points(np.eye(9, dtype=bool) | np.eye(9, k=1, dtype=bool)).any()


def test_profiles_across_a_line(tee):
    assert flat_mask(tee)[25, 17:24].tolist() == [0, 1, 1, 1, 1, 1, 0]
    expected = [*np.exp(-(np.arange(6) ** 2) / (2 * (5 / 3) ** 2)), 0]
    np.testing.assert_allclose(gaussian_mask(tee)[25, 20:27], expected, atol=1e-6)


@pytest.mark.parametrize("spread", [probability_mask, flat_mask, gaussian_mask])
def test_nothing_gives_zeros(spread):
    assert not spread(np.zeros((3, 8))).any()
