"""`skeletonnet export`."""

from pathlib import Path
from typing import Annotated

import typer


def export(
    model: Annotated[str, typer.Argument(help="A preset, a .keras file or a run folder.")],
    out: Annotated[Path, typer.Option("--out", "-o", help="The .onnx or .keras file to write.")],
) -> None:
    """Export a model: to ONNX, which predicts without TensorFlow, or to .keras without the optimizer's state."""
    from skeletonnet.presets import locate

    if out.suffix.lower() not in (".onnx", ".keras"):
        raise ValueError(f"The output must end in .onnx or .keras, but it is {out}.")
    path = locate(model)  # before TensorFlow's slow import
    if out.exists() and out.samefile(path):
        raise ValueError(f"{out} is the model itself; choose another output.")
    from skeletonnet.models import load_model
    from skeletonnet.models.export import export_keras, export_onnx

    write = export_onnx if out.suffix.lower() == ".onnx" else export_keras
    write(load_model(path), out)
    typer.echo(f"Wrote {out}")
