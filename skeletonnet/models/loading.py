"""Open a stored model."""

from __future__ import annotations

from os import PathLike

import keras

from skeletonnet.models.base import SkeletonModel
from skeletonnet.models.promask.model import ProMask  # noqa: F401  (importing a class registers it with Keras)
from skeletonnet.models.skeletonnet_v2.model import SkeletonNetV2  # noqa: F401
from skeletonnet.presets import locate


def load_model(model: str | PathLike[str]) -> SkeletonModel:
    """Load a preset by name, a ``.keras`` file, or the best model of a run folder. No code in the file is run.

    Parameters
    ----------
    model : str or path

    Returns
    -------
    SkeletonNetV2 or ProMask

    Examples
    --------
    >>> load_model("pixel").form
    'slim'
    """
    path = locate(model)
    if path.suffix.lower() != ".keras":
        raise ValueError(f"{path} is not a .keras file.")
    try:
        loaded = keras.saving.load_model(path.resolve(), safe_mode=True)
    except Exception as error:  # a damaged archive fails in zipfile, json, h5py or Keras, each in its own way
        raise ValueError(f"{path} is damaged or is not a skeletonnet model: {str(error)[:300]}") from error
    if not isinstance(loaded, SkeletonModel):
        raise ValueError(f"{path} holds a {type(loaded).__name__}, not a SkeletonNetV2 or a ProMask.")
    return loaded
