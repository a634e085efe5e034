import keras
import numpy as np
from scipy import ndimage

from skeletonnet.layers import ASPP


def test_matches_its_formula():
    x = np.random.default_rng(0).normal(size=(1, 40, 37, 1)).astype("float32")
    layer = ASPP(3)
    result = keras.ops.convert_to_numpy(layer(x))[0]

    branches = []
    for rate, branch in zip((2, 5, 9, 16), layer.branches, strict=True):
        for kernel in np.moveaxis(branch.get_weights()[0][:, :, 0], -1, 0):
            spread = np.zeros((2 * rate + 1, 2 * rate + 1))
            spread[::rate, ::rate] = kernel
            branches.append(ndimage.correlate(x[0, ..., 0], spread, mode="constant").clip(0))
    expected = (np.stack(branches, axis=-1) @ layer.mix.get_weights()[0][0, 0]).clip(0)
    assert expected.any()
    np.testing.assert_allclose(result, expected, atol=1e-4)
