"""SkeletonNetV2 as a file to hand on."""

import json
import os
from dataclasses import asdict
from io import BytesIO
from os import PathLike
from pathlib import Path
from typing import Any
from zipfile import ZIP_DEFLATED, ZipFile

import keras
import numpy as np
import tensorflow as tf

from skeletonnet.atomic import atomic_path
from skeletonnet.encoding.network import OUTPUTS
from skeletonnet.presets import ONNX_FORMATS


def export_keras(model: Any, path: str | PathLike[str]) -> None:
    """Write a SkeletonNetV2 without its optimizer's state, which is two thirds of a trained model's file."""
    _require_exportable(model)
    with atomic_path(Path(path)) as partial:
        model.bare_copy().save(partial)
        stored = ZipFile(BytesIO(partial.read_bytes()))
        with ZipFile(partial, "w", ZIP_DEFLATED) as packed:  # Keras does not compress, and pads each small layer
            for name in stored.namelist():
                packed.writestr(name, stored.read(name))


def export_onnx(model: Any, path: str | PathLike[str]) -> None:
    """Write a SkeletonNetV2 of either form, with its threshold. `skeletonize(mask, model=path)` runs the file."""
    import onnx
    import tf2onnx

    _require_exportable(model)
    if keras.backend.backend() != "tensorflow":
        raise ValueError("Exporting needs Keras's TensorFlow backend: save the model, and unset KERAS_BACKEND.")
    model, shapes = model.bare_copy(precision="float32"), model.encoding.input_shapes
    signature = [tf.TensorSpec((None, *shape), name=name) for name, shape in shapes.items()]

    def forward(*planes: tf.Tensor) -> dict[str, tf.Tensor]:
        # Now and then, tf2onnx's optimizer leaves an output with an axis too many. A last reshape puts that right.
        inputs = dict(zip(shapes, planes, strict=True))
        shape = tf.concat([tf.shape(planes[-1])[:-1], [1]], axis=0)
        return {name: tf.reshape(output, shape) for name, output in model(inputs).items()}

    graph, _ = tf2onnx.convert.from_function(tf.function(forward, autograph=False), signature, opset=17)
    _shorten_names(graph.graph)
    properties = {
        "form": model.form,
        "threshold": repr(float(model.threshold)),
        "scores_strokes": str(model.scores_strokes),
    }
    settings = json.dumps(asdict(model.encoding))
    onnx.helper.set_model_props(graph, {"skeletonnet": ONNX_FORMATS[-1], "settings": settings, **properties})
    with atomic_path(Path(path)) as partial:
        partial.write_bytes(graph.SerializeToString())
        _check(model, partial)


def _check(model: Any, path: Path) -> None:
    """No file is left that does not give what the model gives."""
    os.environ.setdefault("ORT_DISABLE_TELEMETRY", "1")
    import onnxruntime

    rng = np.random.default_rng(0)
    inputs = {name: rng.random((2, *blank.shape[1:]), np.float32) for name, blank in model.blank_inputs().items()}
    found = onnxruntime.InferenceSession(path, providers=["CPUExecutionProvider"]).run(list(OUTPUTS), inputs)
    expected = model(inputs)
    for name, output in zip(OUTPUTS, found, strict=True):
        if output.shape != expected[name].shape or not np.allclose(output, expected[name], atol=0.01, equal_nan=True):
            raise RuntimeError(f"tf2onnx converted the output {name} wrongly. Use the .keras file, or export again.")


def _require_exportable(model: Any) -> None:
    if not hasattr(model, "encoding"):
        raise ValueError(f"Only SkeletonNetV2 can be exported, not {type(model).__name__}.")


def _shorten_names(graph: Any) -> None:
    """TensorFlow's names for inner tensors take more room than the weights."""
    names = {"": "", **{value.name: value.name for value in (*graph.input, *graph.output)}}

    def short(name: str) -> str:
        return names.setdefault(name, f"t{len(names)}")

    for value in (*graph.initializer, *graph.value_info):
        value.name = short(value.name)
    for index, node in enumerate(graph.node):
        node.name = f"n{index}"
        node.input[:], node.output[:] = map(short, list(node.input)), map(short, list(node.output))
