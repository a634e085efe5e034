import numpy as np
import pytest
from scipy import ndimage, special
from shapes import tubes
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


@pytest.mark.parametrize("width", [2, 5])
@pytest.mark.parametrize("full", [1.0, np.uint8(255), np.uint16(65535)])
def test_an_antialiased_stroke_keeps_its_width_unless_a_level_is_given(width, full):
    cover = np.clip(width / 2 + 0.5 - abs(ROWS - 20.1 - 0.41 * COLS) / np.hypot(1, 0.41), 0, 1)
    greys = (cover * full).astype(type(full))
    assert as_mask(greys).sum() / (90 * np.hypot(1, 0.41)) == pytest.approx(width, rel=0.02)
    assert (as_mask(greys, level=0) == (greys > 0)).all()


@pytest.mark.parametrize("full", [1, 255])
def test_noise_and_ringing_below_zero_are_not_logits(full):
    noisy = DISC + np.random.default_rng(0).normal(0, 0.12, DISC.shape)
    for array in (ndimage.zoom(DISC.astype(float), 2), noisy):
        assert np.mean(as_mask(array * full) != (array > 0.5)) < 0.001


def test_thin_lines_with_many_ids_all_count():
    fibres = np.zeros((130, 50), int)
    fibres[2:122:2, 5:45] = np.arange(1, 61)[:, None]
    assert (as_mask(fibres) == (fibres > 0)).all()


def test_what_a_masked_array_hides_is_background():
    array = np.ma.masked_equal(np.where(COLS < 9, 255, DISC), 255)
    assert (as_mask(array) == DISC).all() and (as_labels(array) == DISC).all()
    assert not as_mask(np.ma.masked_invalid(np.where(DISC, np.nan, 0))).any()


SMOOTH = ndimage.gaussian_filter(NOISE, 4)


@pytest.mark.parametrize(
    ("array", "cause"),
    [
        (np.where(COLS < 9, 255, DISC * (1 + COLS // 30)), "ignore"),
        (1 + DISC * (1 + COLS // 45), "no 0"),
        (np.rint(11 * (SMOOTH - SMOOTH.min()) / np.ptp(SMOOTH)).astype(np.uint8), "faint"),
        (np.rint(110 * NOISE).astype(np.uint8), "faint"),
        (np.where(DISC, -9999, 0), "missing data"),
        ((data.camera() - data.camera().mean()) / data.camera().std(), "photo"),
        (data.camera() / 127.5 - 1, "photo"),
    ],
)
def test_what_can_be_read_in_two_ways_is_refused_until_a_level_is_given(array, cause):
    with pytest.raises(ValueError, match=f"{cause}.*level"):
        as_mask(array)
    assert (as_mask(array, level=1) == (array > 1)).all()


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


@pytest.mark.parametrize(
    ("background", "blur", "noise"), [(10, 0, 0), (0, 1, 0), (15, 0, 4), (20, 1.5, 10), (15, 0, 15)]
)
@pytest.mark.parametrize("scale", [np.uint8, lambda greys: np.uint16(257 * greys), lambda greys: (greys + 10) / 265])
def test_a_raw_stack_loses_no_dim_tube(background, blur, noise, scale):
    bright = tubes((50,) * 3, ((8, 15, 15), (42, 15, 15), 4))

    def stack(dim):
        greys = ndimage.gaussian_filter(np.where(bright, 215.0, np.where(dim, 85, background)), blur)
        return scale((greys + np.random.default_rng(0).normal(0, noise, greys.shape)).clip(0, 255))

    for dim in (((8, 35, 35), (42, 35, 35), 4), ((25, 15, 15), (25, 42, 42), 3)):
        with pytest.raises(ValueError, match="detect"):
            as_mask(stack(tubes(bright.shape, dim)), stack=True)
    assert np.mean(as_mask(stack(bright), stack=True) == bright) > 0.99


def test_soft_rims_and_doubtful_probabilities_are_no_dim_tubes():
    bright = tubes((60,) * 3, ((20, 30, 30), (40, 30, 30), 14))
    assert as_mask(np.uint8(ndimage.gaussian_filter(255.0 * bright, 5)), stack=True)[30, 30, 30]
    doubtful = np.where(bright, 0.99, 0.01)
    doubtful[:5] = 0.3
    assert (as_mask(doubtful, stack=True) == bright).all()
