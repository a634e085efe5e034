"""The layers, the losses and `fit` on Keras's JAX backend, which needs a process of its own."""

import importlib.util
import os
import subprocess
import sys

import pytest

SCRIPT = """
import keras
import numpy as np
from skeletonnet import layers
from skeletonnet.datasets import synthetic
from skeletonnet.losses import ClDice, DiceBCE, WeightedL2
from skeletonnet.models import SkeletonNetV2
from tiny import bars

assert keras.backend.backend() == "jax"
keras.utils.set_random_seed(0)
stack = keras.Sequential([
    layers.CoordConv(), layers.DCAB(4), layers.ChannelAttention(), layers.SpatialAttention(), layers.CBAM(),
    layers.SCSE(), layers.ASPP(4), layers.VectorRouter(4), keras.layers.Conv2D(1, 1, activation="sigmoid"),
])
stack.compile(keras.optimizers.Adam(0.01), lambda y, p: DiceBCE()(y, p) + WeightedL2()(y, p) + ClDice(1)(y, p))
masks, labels = (np.array(part, "float32")[..., None] for part in bars(2, sizes=(12,)))
losses = [stack.train_on_batch(masks, labels) for _ in range(5)]
assert losses[-1] < losses[0], losses

losses = SkeletonNetV2(widths=(4, 4, 4, 4), depth=1).fit(*synthetic.arrays(1), epochs=2, verbose=0).history["loss"]
assert losses[1] < losses[0], losses

model = SkeletonNetV2("paper", widths=(4, 4, 4, 4), depth=1, muon=False)
assert model(masks)["fused"].shape == masks.shape
"""


@pytest.mark.skipif(not importlib.util.find_spec("jax"), reason="needs jax")
def test_the_layers_and_fit_learn_on_jax(request):
    environment = os.environ | {"KERAS_BACKEND": "jax", "JAX_PLATFORMS": "cpu"}
    subprocess.run([sys.executable, "-c", SCRIPT], cwd=request.path.parent, env=environment, check=True, timeout=600)
