"""SkeletonNetV2 as a file to hand on."""

from os import PathLike
from pathlib import Path
from typing import Any

import keras
import tensorflow as tf

from skeletonnet.atomic import atomic_path
from skeletonnet.presets import ONNX_FORMAT


def export_keras(model: Any, path: str | PathLike[str]) -> None:
    """Write a SkeletonNetV2 without its optimizer's state, which is two thirds of a trained model's file."""
    _require_exportable(model)
    fresh = type(model).from_config(model.get_config())
    fresh.set_weights(model.get_weights())
    fresh.compiled = False  # the constructor compiles it again; a stored optimizer with no state makes Keras warn
    with atomic_path(Path(path)) as partial:
        fresh.save(partial)


def export_onnx(model: Any, path: str | PathLike[str]) -> None:
    """Write a SkeletonNetV2 of either form, with its threshold. `skeletonize(mask, model=path)` runs the file."""
    import onnx
    import tf2onnx

    _require_exportable(model)
    if keras.backend.backend() != "tensorflow":
        raise ValueError("Exporting needs Keras's TensorFlow backend: save the model, and unset KERAS_BACKEND.")
    signature = [tf.TensorSpec((None, *shape), name=name) for name, shape in model.input_shapes.items()]
    forward = tf.function(lambda *inputs: model(dict(zip(model.input_shapes, inputs, strict=True))), autograph=False)
    graph, _ = tf2onnx.convert.from_function(forward, signature, opset=17)
    _shorten_names(graph.graph)
    onnx.helper.set_model_props(
        graph, {"skeletonnet": ONNX_FORMAT, "form": model.form, "threshold": repr(float(model.threshold))}
    )
    with atomic_path(Path(path)) as partial:
        partial.write_bytes(graph.SerializeToString())


def _require_exportable(model: Any) -> None:
    if not hasattr(model, "input_shapes"):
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
