"""The kinds of input that the commands know. A new kind is a new row of `KINDS`.

Each function imports what it needs when it is called, which keeps `--help` instant.
"""

from collections.abc import Callable
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import pointcloud
import skeletonnet
from skeletonnet import presets

from . import scoring

Read = tuple[Any, dict[str, Any], list[str]]  # the data, options that the file states, and notes for the user


@dataclass(frozen=True)
class Kind:
    """How one kind of input is read, skeletonized, learnt from and scored."""

    name: str  # also a recipe's `data`
    preset: str
    recipe: str  # for a new model
    tuning: str  # the recipe for fine-tuning
    reading: tuple[str, ...]  # the options of `read`
    extraction: tuple[str, ...]  # those of `extract`
    edits: tuple[str, ...]
    read: Callable[..., Read]
    extract: Callable[..., Any]
    evaluate: Callable[..., None]
    needs_model: bool = False
    backdrop: Callable[[Any], Any] = lambda data: None  # what an overlay shows of the input; by default, its mask


def _read_mask(path: Path, labels: bool = False, foreground: str | None = None, level: float | None = None) -> Read:
    dark = foreground == "dark" if foreground else None
    shape = skeletonnet.io.images.read_shape(path, labels=labels, dark=dark, level=level)
    notes = {
        "took the dark pixels as the shape (--foreground light takes the others)": shape.dark and not foreground,
        "took its several values as one shape (--labels gives each a skeleton of its own)": shape.has_ids,
    }
    return shape.pixels, _stated(shape.calibration), [note for note, holds in notes.items() if holds]


def _read_image(path: Path) -> Read:
    pixels, calibration = skeletonnet.io.images.read_image(path)
    return pixels, _stated(calibration), []


def _in_grey(image: Any) -> Any:
    """A red line would not show on a retina."""
    from skeletonnet.encoding.tones import stretched

    return stretched(image.mean(axis=2, dtype="float32") if image.ndim == 3 else image)


def _stated(calibration: Any) -> dict[str, Any]:
    return calibration._asdict() if calibration else {}


_EDITS = ("prune", "merge_junctions", "merge_distance", "main_axis")
_SCALE = ("spacing", "unit")
_ROWS = (
    Kind(
        name="masks",
        preset="pixel",
        recipe="pixel",
        tuning="finetune",
        reading=("labels", "foreground", "level"),
        extraction=("labels", "detail", "close_gaps", "fill_holes", "open_border", *_SCALE),
        edits=(*_EDITS, "extend_tips"),
        read=_read_mask,
        extract=lambda mask, **options: skeletonnet.extract(mask, **options),
        evaluate=scoring.masks,
    ),
    Kind(
        name="points",
        preset="point",
        recipe="point",
        tuning="finetune",
        reading=(),
        extraction=("detail",),
        edits=(*_EDITS, "extend_tips"),
        read=lambda path: (pointcloud.read(path), {}, []),
        extract=lambda points, **options: pointcloud.extract(points, **options),
        evaluate=scoring.points,
    ),
    Kind(
        name="images",
        preset="lines",
        recipe="images",
        tuning="finetune-images",
        reading=(),
        extraction=("threshold", *_SCALE),
        edits=_EDITS,
        read=_read_image,
        extract=lambda image, **options: skeletonnet.detect(image, **options),
        evaluate=scoring.images,
        needs_model=True,
        backdrop=_in_grey,
    ),
    Kind(
        name="photos",
        preset="photo",
        recipe="photo",
        tuning="finetune",
        reading=(),
        extraction=("threshold", *_SCALE),
        edits=_EDITS,
        read=lambda path: (skeletonnet.io.images.read_photo(path), {}, []),
        extract=lambda photo, **options: skeletonnet.detect(photo, **options),
        evaluate=scoring.photos,
        needs_model=True,
        backdrop=lambda photo: photo,
    ),
)
KINDS = {kind.name: kind for kind in _ROWS}


def of_image_files(model: str | None, photo: bool, as_masks: bool = False) -> str:
    """The kind that image files are, to this model. With `as_masks`, one that takes any image gets masks."""
    from skeletonnet.inference.network import open_model, takes

    if model is None or is_geometry(model):
        return "photos" if photo else "masks"
    taken = presets.DATA.get(model) or takes(open_model(model))
    if taken == "images" and not as_masks:
        return "images"
    return "photos" if photo or taken == "photos" else "masks"


def is_geometry(model: str | None) -> bool:
    """Whether `--model` asks for no network."""
    return model in ("none", "None")
