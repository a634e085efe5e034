import numpy as np
import pytest

from skeletonnet.losses import WeightedL2

TARGET = np.float32([[[0.5, 0], [0, 0]], [[1, 1], [1, 0]]])
PREDICTION = np.float32([[[0.1, 0.2], [0, 0]], [[0.5, 1], [1, 1]]])
EXPECTED = [(3 / 4 * 0.4**2 + 1 / 4 * 0.2**2) / 4, (1 / 4 * 0.5**2 + 3 / 4 * 1**2) / 4]


def test_each_image_is_weighted_by_its_own_shares():
    np.testing.assert_allclose(WeightedL2(reduction=None)(TARGET, PREDICTION), EXPECTED, rtol=1e-6)


def test_a_channel_axis_changes_nothing():
    assert float(WeightedL2()(TARGET, PREDICTION[..., None])) == pytest.approx(np.mean(EXPECTED))


def test_an_empty_target_weighs_nothing():
    assert float(WeightedL2()(np.zeros_like(TARGET), PREDICTION)) == 0
