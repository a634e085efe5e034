"""`skeletonnet.train`."""

from __future__ import annotations

import warnings
from contextlib import nullcontext
from os import PathLike
from os.path import normpath
from typing import Any

import keras
import tensorflow as tf

from skeletonnet import models
from skeletonnet.errors import WrongType
from skeletonnet.models.base import SkeletonModel
from skeletonnet.models.feeding import a_few
from skeletonnet.training import resuming
from skeletonnet.training.data import as_splits
from skeletonnet.training.devices import Devices, copy_of, own_strategy
from skeletonnet.training.loop import Loop
from skeletonnet.training.recipe import Recipe, RecipeLike, load_recipe
from skeletonnet.training.run import Run
from skeletonnet.training.settings import describe, differences


def train(
    model: SkeletonModel | str | PathLike[str] | None,
    data: Any,
    out: str | PathLike[str] = "runs/skeletonnet",
    *,
    recipe: RecipeLike = None,
    strategy: tf.distribute.Strategy | None = None,
    verbose: bool = True,
    **overrides: Any,
) -> Run:
    """Train a model in a run folder. The same call resumes a run that was stopped or killed.

    Parameters
    ----------
    model : SkeletonModel, str, path or None
        A model, which ends up with the best weights and threshold; a preset, file or run folder to fine-tune; or
        None for a new model as the recipe describes it.
    data : path, Splits or (images, labels)
        A validation part is split off if there is none.
    out : path
        The run folder.
    recipe : str, path, mapping or Recipe, optional
        The name of a shipped recipe, or a TOML file.
    strategy : tf.distribute.Strategy, optional
        By default, the one that the model was built under, the cluster in ``TF_CONFIG``, or all local GPUs.
    verbose : bool
        Print a line for each epoch.
    **overrides
        Fields of `Recipe`, such as ``epochs=3``.

    Returns
    -------
    Run

    Raises
    ------
    ValueError
        If the data is unusable, or `out` holds a run with other settings.

    Examples
    --------
    >>> small = {"widths": [2, 2, 2, 2], "depth": 1}
    >>> run = train(None, skeletonnet.datasets.synthetic.arrays(4), "run", epochs=1, arguments=small, verbose=False)
    >>> len(run.history)
    1
    """
    if keras.backend.backend() != "tensorflow":
        raise ValueError(f"train needs Keras's TensorFlow backend; on {keras.backend.backend()}, use model.fit")
    recipe = load_recipe(recipe, **overrides)
    devices = Devices(own_strategy(model) or strategy)  # first, as a cluster must be joined before any model is built
    source = normpath(model) if isinstance(model, str | PathLike) else None
    model = _as_model(model, recipe)
    start = source or model.preset
    fine_tuning = bool(start or model.optimizer.iterations.numpy())
    run = Run(out)
    model, recipe = resuming.stored_model(model, run), resuming.with_stored_level(recipe, run, data)
    splits = as_splits(data, model.takes, recipe)
    model.check_labels(a_few(splits.train))
    settings = describe(model, start, splits, recipe)
    with run.lock() if devices.is_chief else nullcontext():
        if changed := list(differences(resuming.comparable(run.stored_settings(), settings), settings)):
            raise ValueError(
                f"{run.folder} holds a run with other settings: {'; '.join(changed)}. "
                "Repeat its settings to resume it, or choose another folder"
            )
        if devices.is_chief:
            run.clear_leftovers()
        local = copy_of(model) if own_strategy(model) else model
        _compile(local, recipe)
        loop = Loop(local, splits, recipe, run, settings, devices, verbose)
        try:
            loop.finish(fine_tuning)
        except KeyboardInterrupt:
            _keep_best(model, run, devices)
            raise
        devices.from_chief(0)  # the others wait here until the chief has written the last epoch
        _keep_best(model, run, devices)
    return run


def _as_model(model: Any, recipe: Recipe) -> SkeletonModel:
    keras.utils.set_random_seed(recipe.seed)
    if model is None:
        if not hasattr(models, recipe.model):
            raise ValueError(f"the recipe's model {recipe.model!r} is not in skeletonnet.models")
        model = getattr(models, recipe.model)(**recipe.arguments)
    elif isinstance(model, str | PathLike):
        model = models.load_model(model)
    if not isinstance(model, SkeletonModel):
        raise WrongType(f"expected a SkeletonNetV2, a ProMask, a preset's name or a path, not {type(model).__name__}")
    return model


def _compile(model: SkeletonModel, recipe: Recipe) -> None:
    """Give the model a fresh optimizer from the recipe. Its losses, its metrics and its own variant of Adam stay."""
    own = type(model.optimizer)
    is_variant = issubclass(own, keras.optimizers.Adam) and own is not keras.optimizers.AdamW  # which must decay
    optimizer = (own if is_variant else keras.optimizers.Adam)(
        recipe.learning_rate or float(model.optimizer.learning_rate),
        weight_decay=recipe.weight_decay or None,
        global_clipnorm=recipe.clip_norm,
    )
    kept = model.compiled_with()
    model.compile(optimizer, **kept | ({"loss_weights": recipe.loss_weights} if recipe.loss_weights else {}))
    model.optimizer.build(model.trainable_variables)  # now, as a checkpoint holds its state


def _keep_best(model: SkeletonModel, run: Run, devices: Devices) -> None:
    if run.best.exists():
        with warnings.catch_warnings(action="ignore"):  # that the optimizer's state is left out
            best = keras.saving.load_model(run.best, {type(model).__name__: type(model)}, compile=False)
        model.set_weights(best.get_weights())
        model.threshold = best.threshold
        if devices.is_chief and not run.exported.exists():
            best.export_for_prediction(run.folder)
