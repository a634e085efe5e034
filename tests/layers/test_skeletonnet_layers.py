"""Each layer against its equation, worked in NumPy."""

import keras
import numpy as np
import pytest
from scipy.special import expit

from skeletonnet.layers import CBAM, DCAB, SCSE, ChannelAttention, CoordConv, SpatialAttention


def relu(x):
    return np.maximum(x, 0)


def conv(x, kernel, bias):
    reach = len(kernel) // 2
    padded = np.pad(x, [(0, 0), (reach, reach), (reach, reach), (0, 0)])
    return (
        np.einsum(
            "bhwcij,ijcf->bhwf", np.lib.stride_tricks.sliding_window_view(padded, kernel.shape[:2], (1, 2)), kernel
        )
        + bias
    )


def coord_conv(x):
    grids = np.meshgrid(*(np.linspace(-1, 1, side) for side in x.shape[1:3]), indexing="ij")
    return np.concatenate([x, np.broadcast_to(np.stack(grids, axis=-1), (*x.shape[:3], 2))], axis=-1)


def channel_attention(x, w0, w1):
    return x * expit(sum(relu(pool(x, axis=(1, 2), keepdims=True) @ w0) @ w1 for pool in (np.mean, np.max)))


def spatial_attention(x, kernel, bias):
    return x * expit(conv(np.stack([x.mean(axis=-1), x.max(axis=-1)], axis=-1), kernel, bias))


def cbam(x, w0, w1, kernel, bias):
    return spatial_attention(channel_attention(x, w0, w1), kernel, bias)


def scse(x, w0, b0, w1, b1, kernel, bias):
    return x * expit(relu(x.mean(axis=(1, 2), keepdims=True) @ w0 + b0) @ w1 + b1) + x * expit(conv(x, kernel, bias))


def dcab(x, *weights):
    pairs = list(zip(weights[::2], weights[1::2], strict=True))
    seen = [x]
    for convolution, attention in zip(pairs[:4], pairs[4:], strict=True):
        seen.append(channel_attention(relu(conv(np.concatenate(seen, axis=-1), *convolution)), *attention))
    return seen[-1]


@pytest.mark.parametrize(
    ("make", "equation"),
    [
        (CoordConv, coord_conv),
        (lambda: ChannelAttention(reduction=2), channel_attention),
        (SpatialAttention, spatial_attention),
        (lambda: CBAM(reduction=2, kernel_size=5), cbam),
        (lambda: SCSE(reduction=3), scse),
        (lambda: DCAB(8, depth=3, reduction=2), dcab),
    ],
)
def test_a_saved_layer_follows_its_equation_at_any_size(make, equation, tmp_path):
    rng = np.random.default_rng(0)
    model = keras.Sequential([keras.Input((None, None, 6)), make()])
    weights = [rng.normal(0, 0.4, weight.shape) for weight in model.weights]
    model.set_weights(weights)
    model.save(tmp_path / "layer.keras")
    loaded = keras.saving.load_model(tmp_path / "layer.keras")
    for size in [(1, 1), (7, 12), (9, 1)]:
        x = rng.normal(size=(2, *size, 6)).astype(np.float32)
        expected = equation(x, *weights)
        np.testing.assert_allclose(loaded(x), expected, atol=2e-4)
        assert loaded.output_shape[-1] == expected.shape[-1]
