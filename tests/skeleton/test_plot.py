import io

import numpy as np
import pytest
from matplotlib.figure import Figure
from PIL import Image

import skeletonnet
from skeletonnet.skeleton.plot import overlay

BAR = np.zeros((64, 128), bool)
BAR[22:43, 14:114] = True


@pytest.fixture(scope="module")
def skeleton():
    return skeletonnet.extract(BAR, model=None).main_axis()


def red(picture):
    return picture[..., 0].astype(int) - picture[..., 1] > 100


def test_the_plot_has_the_axis_on_its_row(skeleton):
    ax = Figure().subplots()
    assert skeleton.plot(ax) is ax
    (line,) = ax.collections[0].get_segments()
    assert np.median(line[:, 1]) == pytest.approx(32, abs=0.1)
    assert ax.get_ylim() == (63.5, -0.5)


def test_the_overlay_is_enlarged_and_centred_on_the_axis(skeleton):
    picture = overlay(skeleton)
    assert picture.shape == (256, 512, 3)
    assert np.flatnonzero(red(picture)[:, 256]).mean() == pytest.approx(4 * 32 + 1.5, abs=0.6)
    assert picture[100, 256, 0] < picture[10, 256, 0]


def test_a_background_shows_and_is_left_unchanged(skeleton):
    photo = np.full((64, 128, 3), (0, 90, 200), np.uint8)
    assert overlay(skeleton, photo, max_side=128)[0, 0].tolist() == [0, 90, 200]
    assert not photo[..., 0].any()
    with pytest.raises(ValueError, match="background has shape"):
        overlay(skeleton, photo[1:])


def test_a_notebook_gets_a_small_picture_of_a_large_skeleton():
    line = np.zeros((100, 3000), bool)
    line[50, 100:-100] = line[10, 10] = True
    picture = np.array(Image.open(io.BytesIO(skeletonnet.Skeleton.from_image(line)._repr_png_())))
    assert picture.shape[1] == 768
    assert red(picture)[:, 384].any() and red(picture)[:6, :6].any()


def test_an_empty_skeleton_can_be_drawn():
    empty = skeletonnet.extract(BAR & False, model=None)
    assert (overlay(empty) == 255).all()
    assert empty.plot(Figure().subplots()).collections[0].get_segments() == []
