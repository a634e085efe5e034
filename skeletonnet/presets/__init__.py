"""The shipped weights, one folder a preset with its model card, and where any model's file lies."""

from os import PathLike
from pathlib import Path

# What each preset learnt from.
DATA = {"pixel": "masks", "pixel-dense": "masks", "point": "points", "lines": "images", "photo": "photos"}
NAMES = tuple(DATA)
FOR_THICK_SHAPES = ("pixel", "point")  # they leave strokes to thinning
ONNX_FORMATS = ("1", "2")  # of an exported model; the second names the settings of its inputs


def folder(name: str) -> Path:
    """The folder of a shipped preset."""
    if name not in NAMES:
        raise ValueError(f"There is no preset {name!r}; the presets are {', '.join(NAMES)}.")
    return Path(__file__).parent / name


def locate(model: str | PathLike[str]) -> Path:
    """The file that a preset's name, a run folder or a path stands for. No model ever stands in for another."""
    if isinstance(model, str) and model in NAMES:
        return folder(model) / "model.keras"
    path = Path(model)
    if path.is_dir():
        if not (path / "best.keras").is_file():
            raise FileNotFoundError(f"{path} holds no best.keras, so it is not the folder of a training run.")
        return path / "best.keras"
    if not path.is_file():
        raise FileNotFoundError(
            f"There is no model {str(model)!r}: no such file, and the presets are {', '.join(NAMES)}."
        )
    return path
