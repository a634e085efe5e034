import numpy as np
import pytest
from scipy import ndimage
from skimage import draw, measure, morphology

from skeletonnet.datasets.augment import Augmentation, roughen, warp


def figure():
    """A ring with a tail that reaches the corner, a fork, and a lone dot."""
    label = np.zeros((64, 80), bool)
    label[draw.circle_perimeter(30, 30, 12)] = True
    for line in ((30, 42, 30, 60), (30, 60, 3, 76), (30, 60, 60, 76)):
        label[draw.line(*line)] = True
    label[55, 8] = True
    return ndimage.binary_dilation(label, morphology.disk(3)), morphology.thin(label)


def topology(image):
    return measure.label(image, connectivity=2).max(), measure.euler_number(image, connectivity=2)


@pytest.mark.parametrize("seed", range(40))
def test_labels_stay_thin_connected_and_inside(seed):
    mask, label = figure()
    augment = Augmentation(rotate=1, scale=0.7, scales=(0.6, 0.8, 1.2, 2.5), flip=0.5, turn=1)
    new_mask, new_label = augment(mask, label, np.random.default_rng(seed))
    assert new_mask.dtype == new_label.dtype == bool
    assert topology(new_label) == (2, 1)
    assert np.array_equal(morphology.thin(new_label), new_label)
    assert new_mask[new_label].all()
    np.testing.assert_array_equal((mask, label), figure())


@pytest.mark.parametrize("degrees", [-45, 17, 45])
def test_nothing_is_cut_off(degrees):
    mask, label = figure()
    assert warp(mask, label, degrees, 1.2)[0].sum() == pytest.approx(1.44 * mask.sum(), rel=0.03)


def test_a_photo_and_its_scales_move_together():
    photo, label = np.zeros((41, 61, 3), np.uint8), np.zeros((41, 61), np.uint8)
    photo[8:13, 5:30, 0], photo[8:13, 30:55, 1] = 255, 255
    label[10, 8:27], label[10, 33:52] = 100, 250
    new_photo, new_label = warp(photo, label, 30, 1.2)
    assert np.unique(new_label) == pytest.approx([0, 120, 300])
    assert (new_photo[np.isclose(new_label, 120)] == (255, 0, 0)).all()
    assert (new_photo[np.isclose(new_label, 300)] == (0, 255, 0)).all()
    rows, cols = np.nonzero(new_label)
    assert np.degrees(np.arctan(-np.polyfit(cols, rows, 1)[0])) == pytest.approx(30, abs=1)
    assert warp(photo, label, 0, 0.8)[0].shape == (33, 49, 3)


def test_flips_and_turns_reach_all_eight_symmetries():
    image, rng = np.arange(4, dtype=np.uint8).reshape(2, 2), np.random.default_rng(0)
    variants = [Augmentation(flip=0.5, turn=1)(image, image + 1, rng) for _ in range(99)]
    assert len({new_image.tobytes() for new_image, _ in variants}) == 8
    assert all(np.array_equal(new_image + 1, new_label) for new_image, new_label in variants)


def test_ragged_moves_the_outline_by_the_stated_deviation_and_keeps_the_label():
    mask = np.zeros((60, 4000), bool)
    mask[:30] = True
    shift = roughen(mask, 1.5, 3, np.random.default_rng(0)).sum(axis=0) - 30
    assert shift.std() == pytest.approx(1.5, rel=0.2)
    assert abs(shift).max() <= 4
    mask, label = figure()
    new_mask, new_label = Augmentation(ragged=1)(mask, label, np.random.default_rng(0))
    assert (new_mask != mask).any()
    assert np.array_equal(new_label, label)


@pytest.mark.parametrize("mask", [np.zeros((9, 9), bool), np.ones((1, 1), bool), np.ones((1, 30), bool)])
def test_degenerate_masks(mask):
    new_mask, new_label = Augmentation(rotate=1, scale=1, ragged=1)(mask, mask, np.random.default_rng(0))
    assert new_mask.shape == new_label.shape
    assert topology(new_label) == topology(mask)
