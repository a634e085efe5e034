"""Train either paper's recipe at full size on a GPU, with Keras's own `fit`, which also runs on the JAX backend.

export KERAS_BACKEND=jax
python benchmarks/papers.py skeletonnetv2 PIXEL_SKELNETON OUT.keras
XLA_FLAGS="--xla_gpu_autotune_level=0 --xla_gpu_enable_triton_gemm=false" \\
    python benchmarks/papers.py promask SK_LARGE OUT.keras

One thread cannot feed a GPU, so processes prepare the batches.
"""

import os
from collections import deque
from concurrent.futures import ProcessPoolExecutor
from functools import cache
from itertools import count
from multiprocessing import get_context
from pathlib import Path

import keras
import numpy as np
import typer

from skeletonnet.datasets import pairs, photos
from skeletonnet.losses import WeightedL2
from skeletonnet.models import ProMask, SkeletonNetV2
from skeletonnet.models.batching import batches, draws, in_order
from skeletonnet.models.promask import model as promask_module
from skeletonnet.models.promask.views import grid
from skeletonnet.training.recipe import load_recipe

SIDE = 256
LONGEST = 2 ** (4 / 3)  # a photo's longer side over its shorter
STEPS_A_TASK, STEPS_A_REPORT = 8, 2000
app = typer.Typer(add_completion=False, help=__doc__)


def fewer_grids(shape, cells):
    """Nine proportions in place of fourteen, since JAX compiles the network anew for each."""
    return grid((np.clip(shape[0] / shape[1], 1 / LONGEST, LONGEST), 1), cells)


def matrix_convolution(layer, features, kernel):
    """A convolution of stride 1 as one product. With cuDNN's, XLA tunes ProMask for many minutes, or runs it slowly."""
    (rows, cols), (down, across), (_, height, width, _) = layer.kernel_size, layer.dilation_rate, features.shape
    padded = keras.ops.pad(features, [(0, 0), (down * (rows // 2),) * 2, (across * (cols // 2),) * 2, (0, 0)])
    shifts = [padded[:, row * down :, col * across :][:, :height, :width] for row, col in np.ndindex(rows, cols)]
    return keras.ops.concatenate(shifts, axis=-1) @ keras.ops.reshape(kernel, (-1, layer.filters))


@cache
def preparer(name):
    recipe, promask_module.grid = load_recipe(name), fewer_grids
    return ProMask(**recipe.arguments, pretrained=False) if recipe.data == "photos" else SkeletonNetV2("paper", [1] * 4)


def centre(array):
    """Turned masks are cut back to one size, for the same reason."""
    top, left = ((side - SIDE) // 2 for side in array.shape[:2])
    return array[top : top + SIDE, left : left + SIDE]


def prepare(name, chosen, seed):
    recipe, model = load_recipe(name), preparer(name)
    examples = [model.examples(*draw)[0] for draw in draws(chosen, seed, recipe.augment)]
    if recipe.data == "masks":
        examples = keras.tree.map_structure(centre, examples)
    return list(batches(examples, model.bucket, recipe.batch_size))


def endless_batches(name, train, workers):
    recipe = load_recipe(name)
    rng = np.random.default_rng(recipe.seed)
    order = (train[index] for _ in count() for index in rng.permutation(len(train)))
    os.environ["JAX_PLATFORMS"] = "cpu"  # for the workers; this process has its device by now
    with ProcessPoolExecutor(workers, get_context("spawn")) as pool:
        ahead = deque()
        for task in count():
            chosen = [next(order) for _ in range(STEPS_A_TASK * recipe.batch_size)]
            ahead.append(pool.submit(prepare, name, chosen, (recipe.seed, task)))
            if len(ahead) > 2 * workers:
                yield from ahead.popleft().result()


def fit(model, name, train, workers, out, callbacks=(), **options):
    options["callbacks"] = [*callbacks, keras.callbacks.CSVLogger(out.with_suffix(".csv"))]
    keras.Model.fit(model, endless_batches(name, train, workers), shuffle=False, verbose=2, **options)
    model.save(out)


@app.command()
def skeletonnetv2(data: Path, out: Path, width: int = 32, workers: int = 10):
    """The recipe `skeletonnetv2-paper`, with widths that double from `width`. Keeps the lowest validation loss."""
    name, splits = "skeletonnetv2-paper", pairs.find_splits(data)
    recipe = load_recipe(name)
    keras.utils.set_random_seed(recipe.seed)
    model = SkeletonNetV2("paper", [width << level for level in range(4)])
    callbacks = [
        keras.callbacks.ReduceLROnPlateau(factor=recipe.decay, patience=recipe.plateau_epochs, min_delta=0),
        keras.callbacks.EarlyStopping(patience=recipe.patience, restore_best_weights=True),
    ]
    fit(
        model,
        name,
        splits.train,
        workers,
        out,
        epochs=recipe.epochs,
        steps_per_epoch=len(splits.train) // recipe.batch_size,
        validation_data=next(model.batched(in_order(splits.val), len(splits.val))),
        validation_batch_size=len(splits.val),
        callbacks=callbacks,
    )


@app.command()
def promask(data: Path, out: Path, workers: int = 8):
    """The recipe `promask-paper`, to its last step."""
    name = "promask-paper"
    recipe = load_recipe(name)
    keras.utils.set_random_seed(recipe.seed)
    keras.layers.Conv2D.convolution_op = matrix_convolution
    model = ProMask(**recipe.arguments)
    warmup = range(1, recipe.warmup_steps + 1)
    shares = [*np.linspace(0, 1, len(warmup) + 2)[1:], recipe.decay]
    schedule = keras.optimizers.schedules.PiecewiseConstantDecay(
        [*warmup, *recipe.decay_steps], [float(recipe.learning_rate * share) for share in shares]
    )
    model.compile(keras.optimizers.Adam(schedule, weight_decay=recipe.weight_decay), {"skeleton": WeightedL2()})
    options = {"epochs": recipe.max_steps // STEPS_A_REPORT, "steps_per_epoch": STEPS_A_REPORT}
    fit(model, name, photos.find_splits(data).train, workers, out, **options)


if __name__ == "__main__":
    app()
