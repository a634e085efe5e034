"""Whatever a caller passes as `model`, as something that scores an axis."""

import json
import os
from functools import cache, lru_cache
from os import PathLike
from pathlib import Path
from typing import Any, Protocol

from skeletonnet import models, presets
from skeletonnet.encoding.dense import AS_IN_PAPER, Dense
from skeletonnet.encoding.network import Arrays
from skeletonnet.encoding.slim import Slim
from skeletonnet.errors import WrongType


class Network(Protocol):
    """A SkeletonNetV2, in Keras or exported."""

    encoding: Slim | Dense
    threshold: float
    scores_strokes: bool  # if not, strokes are left to thinning

    def run(self, inputs: Arrays) -> Arrays: ...


Model = Network | str | PathLike[str] | None


class OnnxNetwork:
    """An exported SkeletonNetV2. It uses one thread a call, and several threads may call it at once."""

    encoding: Slim | Dense

    def __init__(self, path: Path) -> None:
        os.environ.setdefault("ORT_DISABLE_TELEMETRY", "1")  # once imported, it would report each use to its maker
        import onnxruntime

        options = onnxruntime.SessionOptions()
        options.intra_op_num_threads, options.log_severity_level = 1, 4
        try:
            # From bytes, so that the file cannot name other files to read.
            self.session = onnxruntime.InferenceSession(path.read_bytes(), options, ["CPUExecutionProvider"])
        except Exception as error:  # ONNX Runtime's errors share no base class
            raise ValueError(f"{path} is damaged or is not an ONNX model: {error}") from None
        metadata = self.session.get_modelmeta().custom_metadata_map
        if metadata.get("skeletonnet") not in presets.ONNX_FORMATS:
            raise ValueError(f"{path} was not written by `skeletonnet export`, or by a later version of it.")
        self.threshold, settings = float(metadata["threshold"]), json.loads(metadata.get("settings", "null"))
        self.encoding = Slim() if metadata["form"] == "slim" else Dense(**settings) if settings else AS_IN_PAPER
        self.scores_strokes = metadata.get("scores_strokes") != "False"
        self.outputs = [output.name for output in self.session.get_outputs()]

    def run(self, inputs: Arrays) -> Arrays:
        return dict(zip(self.outputs, self.session.run(self.outputs, inputs), strict=True))


def resolve(model: Model) -> Network | None:
    """The network for a model, a preset's name, a ``.keras`` or ``.onnx`` file, or a run folder."""
    network = open_model(model) if isinstance(model, (str, PathLike)) else model
    if (
        network is None
        or isinstance(network, OnnxNetwork)
        or all(hasattr(network, name) for name in ("encoding", "threshold", "run"))
    ):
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
        return OnnxNetwork(path)
    if path.suffix.lower() != ".keras":
        raise ValueError(f"{path} is neither a .keras nor an .onnx file.")
    return models.load_model(path)
