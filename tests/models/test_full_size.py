"""What the full-size form learns, and how it predicts."""

import keras
import numpy as np
import pytest

import skeletonnet
from skeletonnet.datasets.drawings import as_drawing
from skeletonnet.encoding import tiles
from skeletonnet.metrics.pixels import f_score
from skeletonnet.models import SkeletonNetV2

ROWS, COLS = np.mgrid[:64, :64]


def band(seed, half):
    """A level band, and how far below its middle each pixel lies."""
    depth = ROWS - np.random.default_rng(seed).integers(22, 42)
    return abs(depth) <= half, depth


def test_labels_off_the_axis_are_learnt_and_returned_and_the_slim_form_says_that_it_cannot():
    masks, depths = map(np.array, zip(*(band(seed, 20) for seed in range(17)), strict=True))
    labels = depths == 16
    keras.utils.set_random_seed(0)
    model = SkeletonNetV2("paper", widths=(16, 16, 16, 16), depth=1)
    model.fit(masks[1:], labels[1:], epochs=25, verbose=0)
    assert f_score(skeletonnet.skeletonize(masks[0], model=model), labels[0], 1) > 0.95
    with pytest.raises(ValueError, match="paper"):
        SkeletonNetV2().fit(masks, labels)


def test_colour_images_with_masks_as_labels_give_centre_lines():
    rng = np.random.default_rng(0)
    masks = np.array([np.tile(band(seed, 2)[0], (2, 1))[:96] for seed in range(41)])
    images = (np.where(masks[..., None], (900, 500, 500), 500) + rng.normal(0, 60, (*masks.shape, 3))).astype(np.uint16)
    keras.utils.set_random_seed(0)
    model = SkeletonNetV2("paper", widths=(16, 16, 16, 16), depth=1, tile=64)
    model.fit(images[1:], masks[1:], epochs=6, verbose=0)
    truth = np.tile(band(0, 2)[1] == 0, (2, 1))[:96]
    assert f_score(skeletonnet.detect(images[0], model=model).image, truth, 1) > 0.9


@pytest.mark.parametrize("shape", [(1, 1), (31, 500), (97, 96), (333, 210)])
def test_tiles_give_back_a_pointwise_function_exactly_and_in_bounded_batches(shape):
    image, sizes = np.random.default_rng(0).random((*shape, 1), np.float32), []

    def run(inputs):
        sizes.append(inputs["image"].size)
        return {"fused": inputs["image"] ** 2}

    np.testing.assert_allclose(
        tiles.blend({"image": image}, run, ["fused"], 96, 8)["fused"], image[..., 0] ** 2, atol=1e-6
    )
    assert max(sizes) <= 2**16


def test_tiles_that_disagree_leave_no_step():
    levels = iter(np.tile([0.0, 1.0], 50))

    def run(inputs):
        return {"fused": np.array([np.full_like(tile, next(levels)) for tile in inputs["image"]])}

    image = np.random.default_rng(0).random((64, 400, 1), np.float32)
    assert abs(np.diff(tiles.blend({"image": image}, run, ["fused"], 64, 16)["fused"])).max() < 0.25


@pytest.mark.parametrize("sigma", [1, 3])
@pytest.mark.parametrize("full", [1.0, 255])
def test_a_soft_label_is_its_ridge(sigma, full):
    across = (ROWS - 10 - 0.6 * COLS) / np.hypot(1, 0.6)
    soft = np.exp(-0.5 * (across / sigma) ** 2) * full
    ridge = as_drawing(soft if full == 1 else soft.astype(np.uint8))
    assert 55 <= ridge.sum() <= 75 and abs(across[:, 5:-5][ridge[:, 5:-5]]).max() < 1
