"""`skeletonnet export`."""

import os
from pathlib import Path
from typing import Annotated

import typer


def export(
    model: Annotated[str, typer.Argument(help="A SkeletonNetV2: a preset, a .keras file or a run folder.")],
    out: Annotated[Path, typer.Option("--out", "-o", help="The .onnx file to write.")],
) -> None:
    """Export a model to ONNX, so that `predict --model` runs it without TensorFlow."""
    from skeletonnet.presets import locate

    if out.suffix.lower() != ".onnx":
        raise ValueError(f"The output must end in .onnx, but it is {out}.")
    path = locate(model)  # before TensorFlow's slow import
    os.environ.setdefault("TF_CPP_MIN_LOG_LEVEL", "3")
    from skeletonnet.models import load_model
    from skeletonnet.models.export import export_onnx

    export_onnx(load_model(path), out)
    typer.echo(f"Wrote {out}")
