"""What identifies a run, so that only the same run resumes it."""

import hashlib
import json
import platform
from collections.abc import Iterator, Sequence
from dataclasses import asdict
from typing import Any

import keras
import numpy as np
import tensorflow as tf

from skeletonnet.datasets.pairs import Pair, Splits
from skeletonnet.models.base import SkeletonModel
from skeletonnet.training.recipe import Recipe
from skeletonnet.version import __version__

# These may change, to let a run go on.
LIMITS = {"recipe.epochs", "recipe.max_steps", "recipe.minutes", "recipe.validate_every"}


def describe(model: SkeletonModel, start: str | None, splits: Splits, recipe: Recipe) -> dict[str, Any]:
    """The settings of a run, as they are stored in its folder."""
    config = keras.saving.serialize_keras_object(model)["config"]
    settings = {
        "recipe": {name: value for name, value in asdict(recipe).items() if name not in ("model", "arguments")},
        "model": {"class": type(model).__name__, "start": start}
        | {name: value for name, value in config.items() if name not in ("name", "threshold", "dtype")},
        "data": fingerprints(splits),
    }
    return json.loads(json.dumps(settings))


def versions() -> dict[str, str]:
    """The versions that a run's numbers depend on."""
    libraries = {module.__name__: module.__version__ for module in (keras, tf, np)}
    return {"python": platform.python_version(), "skeletonnet": __version__, **libraries}


def differences(stored: dict[str, Any], given: dict[str, Any], prefix: str = "") -> Iterator[str]:
    """Name each setting that differs. One that a later version adds is no difference."""
    for key in sorted(stored.keys() & given.keys()):
        old, new, name = stored[key], given[key], prefix + key
        if isinstance(old, dict) and isinstance(new, dict):
            yield from differences(old, new, f"{name}.")
        elif old != new and name not in LIMITS:
            yield f"{name} was {old!r} and is now {new!r}"


def fingerprints(splits: Splits) -> dict[str, str]:
    """What stands for the data in a run's settings."""
    return {"train": _fingerprint(splits.train), "val": _fingerprint(splits.val)}


def _fingerprint(pairs: Sequence[Pair]) -> str:
    digest = hashlib.sha256(json.dumps([(pair.name, pair.digest) for pair in pairs]).encode())
    return f"{len(pairs)} pairs, digest {digest.hexdigest()[:12]}"
