import numpy as np
import pytest

from skeletonnet.losses import DiceBCE

TRUTH, PREDICTED = np.float32([[1, 1, 0, 0]]), np.float32([[0.9, 0.5, 0.2, 0.4]])
EXPECTED = 1 - (2 * 1.4 + 0.5) / (2 + 2 + 0.5) - np.log([0.9, 0.5, 0.8, 0.6]).mean()


def test_the_papers_formula_after_a_round_trip():
    loss = DiceBCE.from_config(DiceBCE(epsilon=0.5).get_config())
    assert float(loss(TRUTH, PREDICTED)) == pytest.approx(EXPECTED, rel=1e-5)
    assert float(loss(TRUTH.reshape(1, 2, 2), PREDICTED.reshape(1, 2, 2, 1))) == pytest.approx(EXPECTED, rel=1e-5)


def test_pixels_of_no_weight_do_not_count():
    weighted = np.float32([[[1, 1], [1, 1], [0, 1], [0, 1], [1, 0]]])
    predicted = np.append(PREDICTED, np.float32(0.01)).reshape(1, 5, 1)
    assert float(DiceBCE(epsilon=0.5)(weighted, predicted)) == pytest.approx(EXPECTED, rel=1e-5)
