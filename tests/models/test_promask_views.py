import numpy as np
import pytest
from scipy import ndimage

from skeletonnet.encoding.photos import grid
from skeletonnet.models.promask.views import View, view_photo, view_skeleton


@pytest.mark.parametrize("view", [View(), View(0.72, 16), View(1.2, -20)])
@pytest.mark.parametrize("side", [48, 100, 300])
def test_the_skeleton_follows_the_photo_thin_and_unbroken(view, side):
    label = np.zeros((100, 100))
    label[np.arange(30, 70), np.arange(25, 65)] = 6
    photo = np.dstack([ndimage.maximum_filter(label, 5) > 0] * 3).astype(np.uint8) * 255
    moved = view_skeleton(label, (side, side), view)
    white = view_photo(photo, (side, side), view).min(axis=2) > 160

    assert white[moved > 0].mean() > 0.9
    np.testing.assert_allclose(np.argwhere(moved).mean(0), np.argwhere(white).mean(0), atol=1 + side / 100)
    assert ndimage.label(moved, np.ones((3, 3)))[1] == 1
    assert np.count_nonzero(moved) <= 57 * view.zoom * side / 100
    np.testing.assert_allclose(moved[moved > 0], 6 * view.zoom * side / 100, rtol=1e-6)


def test_an_empty_skeleton_stays_empty():
    assert not view_skeleton(np.zeros((9, 9), bool), (24, 12), View(1.1, 5)).any()


def test_grids_keep_the_area_and_about_the_proportions():
    assert grid((500, 500), 21) == grid((95, 100), 21) == (21, 21)
    assert grid((1000, 2000), 21) == (15, 30)
    assert grid((1, 60_000), 21) == (5, 84)
