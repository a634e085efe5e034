"""Training settings, kept as TOML files."""

from __future__ import annotations

import tomllib
from collections.abc import Mapping
from dataclasses import asdict, dataclass, field
from os import PathLike
from pathlib import Path
from typing import Any, Literal

from pydantic import (
    ConfigDict,
    NonNegativeFloat,
    NonNegativeInt,
    PositiveFloat,
    PositiveInt,
    TypeAdapter,
    ValidationError,
)

from skeletonnet.datasets.augment import Augmentation

RECIPES = Path(__file__).with_name("recipes")


@dataclass(frozen=True)
class Recipe:
    """Everything that decides a run, apart from its data.

    Parameters
    ----------
    model, arguments
        The class in `skeletonnet.models` and its constructor's arguments, used when `train` is given no model.
    data
        How a folder is read.
    level
        The value above which a pixel of a mask file is foreground. By default, the rule of `read_mask`.
    epochs, max_steps, minutes
        The run ends at the first of these limits. `minutes` is wall-clock time, summed over resumptions.
    learning_rate
        Adam's rate. By default, the rate that the model was compiled with.
    schedule
        ``"plateau"`` multiplies the rate by `decay` after `plateau_epochs` without a better model, ``"steps"`` at
        each of `decay_steps`. ``"cosine"`` falls to `final_rate` times the rate at whichever limit comes first.
    warmup_steps
        The rate rises from zero over these steps, under any schedule.
    weight_decay, clip_norm
        Decoupled weight decay, and a limit on the norm of all gradients together.
    loss_weights
        The weight of each output's loss. By default, those that the model was compiled with.
    monitor
        What makes a model better: a lower validation loss, or a higher score from its `validate`.
    validate_every, patience
        Epochs between validations, and epochs without a better model after which the run stops.

    Examples
    --------
    >>> Recipe(epochs=3).schedule
    'plateau'
    """

    __pydantic_config__ = ConfigDict(extra="forbid", allow_inf_nan=False)

    model: str = "SkeletonNetV2"
    arguments: dict[str, Any] = field(default_factory=dict)
    data: Literal["masks", "points", "images", "photos"] = "masks"
    level: float | None = None
    seed: NonNegativeInt = 0
    epochs: PositiveInt = 20
    max_steps: PositiveInt | None = None
    minutes: PositiveFloat | None = None
    batch_size: PositiveInt = 4
    learning_rate: PositiveFloat | None = None
    schedule: Literal["constant", "plateau", "steps", "cosine"] = "plateau"
    decay: PositiveFloat = 0.1
    plateau_epochs: PositiveInt = 10
    decay_steps: tuple[PositiveInt, ...] = ()
    final_rate: NonNegativeFloat = 0.01
    warmup_steps: NonNegativeInt = 0
    weight_decay: NonNegativeFloat = 0.0
    clip_norm: PositiveFloat | None = None
    loss_weights: dict[str, NonNegativeFloat] = field(default_factory=dict)
    monitor: Literal["val_loss", "score"] = "score"
    validate_every: PositiveInt = 1
    patience: PositiveInt | None = None
    augment: Augmentation = field(default_factory=Augmentation)


RecipeLike = Recipe | Mapping[str, Any] | str | PathLike[str] | None


def recipe_names() -> list[str]:
    """The recipes that ship with the package."""
    return sorted(path.stem for path in RECIPES.glob("*.toml"))


def load_recipe(recipe: RecipeLike = None, **overrides: Any) -> Recipe:
    """Read and check a recipe, given by name, as a TOML file or as a mapping.

    Overrides replace its fields; a dict for `arguments` or `augment` replaces only the keys that it holds.

    Parameters
    ----------
    recipe : str, path, mapping or Recipe, optional
    **overrides
        Fields of `Recipe`.

    Returns
    -------
    Recipe

    Examples
    --------
    >>> load_recipe("pixel", epochs=3).batch_size
    16
    """
    fields = _fields(recipe)
    for name, value in overrides.items():
        merge = isinstance(value, Mapping) and isinstance(fields.get(name), Mapping)
        fields[name] = {**fields[name], **value} if merge else value
    try:
        return TypeAdapter(Recipe).validate_python(fields)
    except ValidationError as error:
        problems = [f"{'.'.join(map(str, found['loc']))}: {found['msg']}" for found in error.errors()]
        raise ValueError(f"bad training settings: {'; '.join(problems)}") from None


def _fields(recipe: RecipeLike) -> dict[str, Any]:
    if isinstance(recipe, Recipe):
        return asdict(recipe)
    if recipe is None or isinstance(recipe, Mapping):
        return dict(recipe or {})
    path = RECIPES / f"{recipe}.toml" if recipe in recipe_names() else Path(recipe)
    if not path.is_file():
        raise FileNotFoundError(f"{recipe} is neither a file nor one of the recipes {', '.join(recipe_names())}")
    try:
        return tomllib.loads(path.read_text(encoding="utf-8-sig"))
    except ValueError as error:
        raise ValueError(f"{path} is not valid TOML: {error}") from None
