"""Whatever a caller passes as `model`, as something to run."""

import json
from functools import cache, lru_cache
from os import PathLike
from pathlib import Path
from typing import Any, Protocol

import numpy as np

from skeletonnet import models, presets
from skeletonnet.encoding import patches, photos
from skeletonnet.encoding.dense import AS_IN_PAPER, Dense
from skeletonnet.encoding.network import Arrays
from skeletonnet.encoding.runtime import Session
from skeletonnet.encoding.slim import Slim
from skeletonnet.errors import WrongType
from skeletonnet.presets.backbones import CHECKPOINTS


class Network(Protocol):
    """A SkeletonNetV2, in Keras or exported."""

    encoding: Slim | Dense
    threshold: float
    scores_strokes: bool  # if not, strokes are left to thinning

    def run(self, inputs: Arrays) -> Arrays: ...


Model = Network | str | PathLike[str] | None


class OnnxNetwork:
    """An exported SkeletonNetV2."""

    encoding: Slim | Dense

    def __init__(self, session: Session) -> None:
        metadata, self.run = session.metadata, session.run
        self.threshold, settings = float(metadata["threshold"]), json.loads(metadata.get("settings", "null"))
        is_slim = metadata["form"] == "slim"
        self.encoding = Slim(**settings or {}) if is_slim else Dense(**settings) if settings else AS_IN_PAPER
        self.scores_strokes = metadata.get("scores_strokes") != "False"


class OnnxProMask:
    """An exported ProMask, with the published tensors of its backbone."""

    takes = "photos"

    def __init__(self, session: Session) -> None:
        self._session, self.threshold = session, float(session.metadata["threshold"])
        self._cells = int(session.metadata["side"]) // patches.PATCH
        self._tensors = patches.arranged(CHECKPOINTS[session.metadata["backbone"]].read())

    def maps(self, photo: np.ndarray) -> Arrays:
        """As `ProMask.maps`."""
        return photos.maps(photo, self._look)

    def _look(self, photo: np.ndarray) -> Arrays:
        shape = tuple(side * patches.PATCH for side in photos.grid(photo.shape, self._cells))
        seen = photos.resize(np.ascontiguousarray(photo), shape)
        inputs = patches.tokens(seen, self._tensors[patches.POSITIONS]) | {"photo": patches.thumbnail(seen)}
        return self._session.run(self._tensors | inputs)


def resolve(model: Model) -> Network | None:
    """The network for a model, a preset's name, a ``.keras`` or ``.onnx`` file, or a run folder."""
    network = open_model(model) if isinstance(model, (str, PathLike)) else model
    if network is None or all(hasattr(network, name) for name in ("encoding", "threshold", "run")):
        return network
    raise WrongType(
        f"Masks and point clouds need a SkeletonNetV2, a preset's name, a path or None, not {type(network).__name__}. "
        "For a photo model, use `skeletonnet.detect` (`--photo` on the command line)."
    )


def takes(network: Any) -> str | None:
    """Whether a model, in Keras or exported, is for ``"masks"``, ``"images"`` or ``"photos"``; None for no model."""
    if hasattr(network, "encoding") and hasattr(network, "run"):
        return "masks" if network.encoding.reads == "masks" else "images"
    return getattr(network, "takes", None)


def model_file(model: str | PathLike[str]) -> Path:
    """The file that predicts for a name or a path."""
    path = presets.locate(model)
    exported = path.with_suffix(".onnx")
    # A preset or a run keeps an export of its own beside it; beside a user's file it could be anything.
    return exported if path != Path(model) and exported.is_file() else path


def open_model(model: str | PathLike[str]) -> Any:
    """The model that a name or a path stands for. A file is loaded again only when it has changed."""
    if isinstance(model, str) and model in presets.NAMES:
        return _preset(model)
    path = model_file(model)
    stat = path.stat()
    return _open(path.absolute(), stat.st_mtime_ns, stat.st_size)


@cache
def _preset(name: str) -> Any:
    return _open(model_file(name))


@lru_cache(maxsize=8)
def _open(path: Path, *version: int) -> Any:
    if path.suffix.lower() == ".onnx":
        session = Session(path)
        if session.metadata.get("skeletonnet") not in presets.ONNX_FORMATS:
            raise ValueError(f"{path} was not written by `skeletonnet export`, or by a later version of it.")
        return (OnnxProMask if session.metadata["form"] == "promask" else OnnxNetwork)(session)
    if path.suffix.lower() != ".keras":
        raise ValueError(f"{path} is neither a .keras nor an .onnx file.")
    return models.load_model(path)
