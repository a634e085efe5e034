import numpy as np
import pytest

from skeletonnet.metrics.pixels import f_score


def test_scores_worked_out_by_hand():
    ours, truth = np.zeros((2, 9, 20), bool)
    truth[4, :10] = ours[4, :4] = ours[6, 4:6] = ours[7, 8:10] = True
    assert f_score(ours, truth) == pytest.approx(2 * 4 / (8 + 10))
    assert f_score(ours, truth, 2) == pytest.approx(2 * (6 / 8) * (6 / 10) / (6 / 8 + 6 / 10))


def test_empty_images_and_mismatched_shapes():
    empty = np.zeros((3, 3))
    assert (f_score(empty, empty), f_score(empty, np.eye(3)), f_score(np.eye(3), 1 - np.eye(3))) == (1, 0, 0)
    with pytest.raises(ValueError, match="one shape"):
        f_score(empty, np.zeros((3, 4)))
