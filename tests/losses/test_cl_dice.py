import keras
import numpy as np
import pytest
import tensorflow as tf
from scipy import ndimage

from skeletonnet.layers import SoftSkeleton
from skeletonnet.losses import ClDice


def by_definition(mask, iterations):
    """Algorithm 1 of Shit et al., with SciPy's grey morphology."""
    cross = ndimage.generate_binary_structure(mask.ndim, 1)

    def erode(image):
        return ndimage.grey_erosion(image, footprint=cross, mode="nearest")

    def residue(image):
        return np.maximum(image - ndimage.grey_dilation(erode(image), 3, mode="nearest"), 0)

    skeleton = residue(mask)
    for _ in range(iterations):
        mask = erode(mask)
        skeleton = skeleton + (1 - skeleton) * residue(mask)
    return skeleton


def soft(seed, shape):
    return 1 / (1 + np.exp(-30 * ndimage.gaussian_filter(np.random.default_rng(seed).normal(size=shape), 1.5)))


@pytest.mark.parametrize("shape", [(20, 25), (9, 12, 10)])
def test_both_follow_their_definitions(shape):
    truth, found = (soft(0, shape) > 0.5) * 1.0, soft(1, shape)
    np.testing.assert_allclose(SoftSkeleton(3)(found[None, ..., None])[0, ..., 0], by_definition(found, 3), atol=1e-5)
    ours, theirs = by_definition(found, 3), by_definition(truth, 3)
    precision, sensitivity = (
        ((ours * truth).sum() + 1) / (ours.sum() + 1),
        ((theirs * found).sum() + 1) / (theirs.sum() + 1),
    )
    cl_dice, dice = 2 / (1 / precision + 1 / sensitivity), (2 * (truth * found).sum() + 1) / ((truth + found).sum() + 1)
    loss = ClDice(3, alpha=0.3)(truth[None], found[None, ..., None])
    assert float(loss) == pytest.approx(0.3 * (1 - cl_dice) + 0.7 * (1 - dice), abs=1e-5)


def test_a_gap_costs_more_than_a_thinner_line():
    truth = np.pad(np.ones((5, 40)), 4)[None, ..., None]
    broken, thinner = truth.copy(), truth.copy()
    broken[:, :, 20:28], thinner[:, 4] = 0, 0
    assert broken.sum() == thinner.sum() and ClDice()(truth, broken) > 0.08 > 0.02 > ClDice()(truth, thinner)


@pytest.mark.parametrize("shape", [(16, 16), (8, 8, 8)])
def test_they_train_and_save_in_any_model(shape, tmp_path):
    keras.utils.set_random_seed(0)
    masks = np.array([soft(seed, shape) > 0.6 for seed in range(4)], "float32")[..., None]
    model = keras.Sequential([keras.Input(masks.shape[1:]), keras.layers.Dense(1, "sigmoid")])
    model.compile(keras.optimizers.Adam(0.3), ClDice(2, alpha=0.5))
    losses = model.fit(masks, masks, epochs=20, verbose=0).history["loss"]
    assert losses[-1] < 0.6 * losses[0]
    model.add(SoftSkeleton(2))
    model.save(tmp_path / "a.keras")
    assert keras.saving.load_model(tmp_path / "a.keras").layers[-1].iterations == 2
    with tf.GradientTape() as tape:
        total = tf.reduce_sum(model(masks))
    assert np.any(tape.gradient(total, model.trainable_weights)[0])
