import numpy as np
import pytest
from scipy import ndimage, special
from skimage import data

from skeletonnet.masks import MAX_SIDE, as_labels, as_mask

ROWS, COLS = np.mgrid[:80, :90]
DEPTH = 25.3 - np.hypot(ROWS - 40, COLS - 45)
DISC = DEPTH > 0
NOISE = np.random.default_rng(0).uniform(0, 0.1, DISC.shape)


@pytest.mark.parametrize(
    "array",
    [
        DISC.tolist(),
        DISC[..., None],
        np.where(DISC, 1, -1),
        np.where(DISC, 200, 30).astype(np.uint8),
        DISC * (1 + COLS // 30),
        DISC * (100 + 70 * (COLS // 30)),
        DEPTH,
        special.expit(DEPTH),
        np.rint(255 * special.expit(DEPTH / 2)).astype(np.uint8),
        np.where(DISC, 1 - NOISE, NOISE),
    ],
)
def test_the_same_disc_in_many_forms(array):
    assert (as_mask(array) == DISC).all()


def test_an_antialiased_outline_keeps_what_it_touches_unless_that_joins_objects():
    cover = np.clip(DEPTH + 0.5, 0, 1)
    assert (as_mask(cover) == (cover > 1.5 / 255)).all()
    cover[:, 45] *= 0.3
    assert ndimage.label(as_mask(cover))[1] == 2


def test_constant_and_faint_images():
    assert as_mask(np.full((3, 3), 255)).all()
    assert not as_mask(np.zeros((3, 3))).any() and not as_mask(NOISE).any()


@pytest.mark.parametrize(
    ("array", "error", "cause"),
    [
        (np.zeros((4, 4, 3)), ValueError, r"shape \(4, 4, 3\)"),
        (np.zeros(4), ValueError, "2D"),
        (np.full((2, 2), np.nan), ValueError, "NaN"),
        ("mask.png", TypeError, "read_mask"),
        (None, TypeError, "NoneType"),
        (np.broadcast_to(False, (1, MAX_SIDE + 1)), ValueError, "limit"),
        (np.broadcast_to(0.0, (30_000, 30_000)), ValueError, "limit"),
        (data.camera(), ValueError, "photo"),
    ],
)
def test_what_is_no_mask_is_named(array, error, cause):
    with pytest.raises(error, match=cause):
        as_mask(array)


@pytest.mark.parametrize("array", [[[-1, 2]], [[0.5, 1]], [[0, 2**40]]])
def test_labels_are_whole_and_in_range(array):
    with pytest.raises(ValueError, match="Labels must"):
        as_labels(array)
