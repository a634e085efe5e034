"""Go on with a run whose record names fewer settings than there are: the rest are as they were when it began."""

import json
import warnings
from dataclasses import replace
from os import PathLike
from pathlib import Path
from typing import Any

from skeletonnet.datasets.pairs import find_splits
from skeletonnet.models.base import SkeletonModel
from skeletonnet.models.skeletonnet_v2 import dense
from skeletonnet.training.recipe import Recipe
from skeletonnet.training.run import Run
from skeletonnet.training.settings import fingerprints


def with_stored_level(recipe: Recipe, run: Run, data: Any) -> Recipe:
    """The recipe with the level at which the run reads its masks. One that names none counted a grey rim as shape."""
    if not run.has_record:
        return recipe
    stored = run.record["settings"]
    if "level" in stored["recipe"]:
        return recipe if recipe.level is not None else replace(recipe, level=stored["recipe"]["level"])
    if recipe.data == "photos" or not isinstance(data, str | PathLike) or not Path(data).is_dir():
        return recipe
    try:
        return replace(recipe, level=None if fingerprints(find_splits(data)) == stored["data"] else 1)
    except ValueError:  # no folder of masks
        return recipe


def comparable(stored: dict[str, Any], given: dict[str, Any]) -> dict[str, Any]:
    """The stored settings that must match. A level may differ from that older rule on a few masks of one part."""
    if not stored or "level" in stored["recipe"] or given["recipe"]["level"] is None:
        return stored
    pairs = [(stored["data"][part], given["data"][part]) for part in ("train", "val")]
    same = any(old == new for old, new in pairs) and all(old.split()[0] == new.split()[0] for old, new in pairs)
    return stored | {"data": given["data"]} if same else stored


def stored_model(model: SkeletonModel, run: Run) -> SkeletonModel:
    """The given model, unless it follows a default, a preset or a recipe that is newer than the run's own."""
    stored = dict(run.record["settings"]["model"]) if run.has_record else {}
    config = json.loads(json.dumps(model.get_config()))
    if stored.get("class") != type(model).__name__ or stored.get("form") != config.get("form"):
        return model
    added = {name: config[name] for name in config.keys() - stored.keys()}
    if not (added.get("mask_weight") or added.get("pictures") is False or "reads" in added):
        return model
    own = type(model).from_config({name: value for name, value in stored.items() if name in config})
    if "reads" in added and (own.settings == model.settings or model.widths not in (own.widths, dense.WIDTHS)):
        return model
    warnings.warn(f"{run.folder} goes on with the model that it began with; load it from there.", stacklevel=3)
    return own
