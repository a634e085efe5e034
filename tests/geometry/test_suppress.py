import numpy as np
import pytest
from scipy import ndimage
from skimage import morphology

from skeletonnet.geometry.suppress import crest_lines, suppress
from skeletonnet.raster.thinning import thin


@pytest.mark.parametrize("degrees", [0, 20, 45, 70, 90, 110, 135, 160])
def test_a_ridge_becomes_its_centre_line(degrees):
    rows, cols = np.indices((61, 61)) - 30
    distance = abs(rows * np.cos(np.radians(degrees)) - cols * np.sin(np.radians(degrees)))
    crests = suppress(np.exp(-(distance**2) / 8))[8:-8, 8:-8]
    line = crest_lines(crests, 0.3)
    assert distance[8:-8, 8:-8][line].max() < 0.8
    assert ndimage.label(line, np.ones((3, 3)))[1] == 1
    assert 43 <= line.sum() <= 47


def test_scores_fade_at_the_frame():
    score = np.zeros((21, 30))
    score[10] = 1
    np.testing.assert_allclose(suppress(score)[10, :7], 0.5 * np.array([0, 0.2, 0.4, 0.6, 0.8, 1, 1]))


@pytest.mark.parametrize("shape", [(1, 1), (2, 50), (3, 3)])
def test_tiny_maps_keep_their_shape(shape):
    assert suppress(np.ones(shape)).shape == shape


@pytest.mark.parametrize("seed", range(12))
def test_thinning_is_scikit_images(seed):
    image = ndimage.gaussian_filter(np.random.default_rng(seed).normal(size=(40, 50)), seed % 4) > 0
    before = image.copy()
    np.testing.assert_array_equal(thin(image), morphology.thin(image))
    np.testing.assert_array_equal(image, before)


def test_lone_pixels_are_dropped_also_when_thinning_makes_them():
    crests = np.zeros((12, 12))
    crests[1, 1] = crests[4:6, 4:6] = crests[9, 2:4] = 1
    assert np.argwhere(crest_lines(crests, 0.5)).tolist() == [[9, 2], [9, 3]]
