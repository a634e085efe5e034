"""A model as a file to hand on."""

import json
from collections.abc import Callable, Mapping
from dataclasses import asdict
from io import BytesIO
from os import PathLike
from pathlib import Path
from typing import Any, NamedTuple
from zipfile import ZIP_DEFLATED, ZipFile

import keras
import numpy as np
import tensorflow as tf

from skeletonnet.atomic import atomic_path
from skeletonnet.encoding import patches
from skeletonnet.encoding.network import Arrays
from skeletonnet.encoding.runtime import Session
from skeletonnet.presets import ONNX_FORMATS
from skeletonnet.presets.backbones import CHECKPOINTS

from .promask.backbones.dinov2 import DINOv2


class _Graph(NamedTuple):
    forward: Callable[[dict[str, Any]], dict[str, Any]]
    shapes: Mapping[str, tuple[int | None, ...]]  # of the inputs
    sample: Arrays  # of the inputs
    properties: dict[str, str]


def export_keras(model: Any, path: str | PathLike[str]) -> None:
    """Write a model without its optimizer's state, which is two thirds of a trained model's file."""
    with atomic_path(Path(path)) as partial:
        model.bare_copy().save(partial)
        stored = ZipFile(BytesIO(partial.read_bytes()))
        with ZipFile(partial, "w", ZIP_DEFLATED) as packed:  # Keras does not compress, and pads each small layer
            for name in stored.namelist():
                packed.writestr(name, stored.read(name))


def export_onnx(model: Any, path: str | PathLike[str]) -> None:
    """Write a model with its threshold, for `model=path`. No file is left that does not give what the model gives."""
    import onnx
    import tf2onnx

    if keras.backend.backend() != "tensorflow":
        raise ValueError("Exporting needs Keras's TensorFlow backend: save the model, and unset KERAS_BACKEND.")
    describe = _of_promask if model.takes == "photos" else _of_skeletonnet
    forward, shapes, sample, properties = describe(model.bare_copy(precision="float32"))
    signature = [tf.TensorSpec(shape, sample[name].dtype, name) for name, shape in shapes.items()]
    function = tf.function(lambda *inputs: forward(dict(zip(shapes, inputs, strict=True))), autograph=False)
    graph, _ = tf2onnx.convert.from_function(function, signature, opset=17)
    _shorten_names(graph.graph)
    properties |= {"skeletonnet": ONNX_FORMATS[-1], "threshold": repr(float(model.threshold))}
    onnx.helper.set_model_props(graph, properties)
    with atomic_path(Path(path)) as partial:
        partial.write_bytes(graph.SerializeToString())
        found = Session(partial).run(sample)
        for name, output in forward({name: tf.constant(one) for name, one in sample.items()}).items():
            if found[name].shape != output.shape or not np.allclose(found[name], output, atol=0.01, equal_nan=True):
                raise RuntimeError(
                    f"tf2onnx converted the output {name} wrongly. Use the .keras file, or export again."
                )


def _of_skeletonnet(model: Any) -> _Graph:
    def forward(inputs: dict[str, Any]) -> dict[str, Any]:
        # Now and then, tf2onnx's optimizer leaves an output with an axis too many. A last reshape puts that right.
        shape = tf.concat([tf.shape(inputs[list(shapes)[-1]])[:-1], [1]], axis=0)
        return {name: tf.reshape(output, shape) for name, output in model(inputs).items()}

    shapes, rng = (
        {name: (None, *shape) for name, shape in model.encoding.input_shapes.items()},
        np.random.default_rng(0),
    )
    sample = {name: rng.random((2, *blank.shape[1:]), np.float32) for name, blank in model.blank_inputs().items()}
    settings = json.dumps(asdict(model.encoding))
    properties = {"form": model.form, "scores_strokes": str(model.scores_strokes), "settings": settings}
    return _Graph(forward, shapes, sample, properties)


def _of_promask(model: Any) -> _Graph:
    """The graph holds the backbone too, but takes its tensors as inputs, so that the file stays small."""
    if model.backbone == "vgg16":
        raise ValueError("A ProMask on VGG16 is not exported to ONNX: use its .keras file.")

    def forward(inputs: dict[str, Any]) -> dict[str, Any]:
        features = DINOv2({name: inputs[name] for name in tensors}).call(inputs)
        maps = model.call({"photo": inputs["photo"][None], "features": tf.cast(features[None], "float16")})
        return {name: tf.reshape(values, tf.shape(values)[1:3]) for name, values in maps.items()}

    tensors = patches.arranged(CHECKPOINTS[model.backbone].read())
    photo = np.random.default_rng(0).integers(0, 256, (5 * patches.PATCH, 7 * patches.PATCH, 3), np.uint8)
    own = patches.tokens(photo, tensors[patches.POSITIONS]) | {"photo": patches.thumbnail(photo)}
    free = {"patches": 2, "positions": 1, "photo": 2}  # axes that follow the photo
    shapes = {
        name: (None,) * free.get(name, 0) + one.shape[free.get(name, 0) :] for name, one in (own | tensors).items()
    }
    return _Graph(
        forward, shapes, own | tensors, {"form": "promask", "backbone": model.backbone, "side": str(model.side)}
    )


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
