"""The kinds of input that the commands know. A new kind is a new row of `KINDS`.

Each function imports what it needs when it is called, which keeps `--help` instant.
"""

from collections.abc import Callable, Mapping
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Any, NamedTuple

import pointcloud
import skeletonnet
from skeletonnet import presets

from . import scoring


class Read(NamedTuple):
    """What a file holds."""

    data: Any
    calibration: Any = None  # a Calibration or a Transform
    notes: tuple[str, ...] = ()  # for the user
    ndim: int = 2  # of one frame
    options: Mapping[str, Any] = {}  # of `extract`, that the file states


@dataclass(frozen=True)
class Kind:
    """How one kind of input is read, skeletonized, learnt from and scored."""

    name: str  # also a recipe's `data`
    reading: tuple[str, ...]  # the options of `read`
    extraction: tuple[str, ...]  # those of `extract`
    edits: tuple[str, ...]  # and what else is done with a skeleton
    read: Callable[..., Read]
    extract: Callable[..., Any]  # it may give notes too
    evaluate: Any  # a function of `scoring`, if there is a truth to score against
    preset: str | None = None  # None where geometry does it all, and nothing is trained
    recipe: str = ""  # for a new model
    tuning: str = ""  # the recipe for fine-tuning
    needs_model: bool = False
    backdrop: Callable[[Any], Any] = lambda data: None  # what an overlay shows of the input; by default, its mask


def _read_mask(path: Path, foreground: str | None = None, **options: Any) -> Read:
    shape = skeletonnet.io.images.read_shape(path, dark=foreground == "dark" if foreground else None, **options)
    notes = {
        "took the dark pixels as the shape (--foreground light takes the others)": shape.dark and not foreground,
        "took its several values as one shape (--labels gives each a skeleton of its own)": shape.has_ids,
    }
    ndim = shape.pixels.ndim - shape.is_timed
    stack = "time" if shape.is_timed else "depth" if ndim == 3 else None
    return Read(
        shape.pixels, shape.calibration, tuple(note for note, holds in notes.items() if holds), ndim, {"stack": stack}
    )


def _read_features(path: Path, layer: str | None = None) -> Read:
    from skeletonnet.io.vectors import read_features

    return Read(read_features(path, layer))


def _extract_features(features: Any, model: str | None, detail: float = 0.5) -> tuple[Any, list[str]]:
    from skeletonnet.inference.polygons import skeleton_of

    return skeleton_of(features, detail)


def _read_cloud(path: Path) -> Read:
    from pointcloud.io.files import read_crs

    return Read(pointcloud.read(path), options={"crs": read_crs(path)})


def _in_grey(image: Any) -> Any:
    """A red line would not show on a retina."""
    from skeletonnet.encoding.tones import stretched

    return stretched(image.mean(axis=2, dtype="float32") if image.ndim == 3 else image)


_EDITS = (
    "join_gaps",
    "as_tree",
    "prune",
    "merge_junctions",
    "merge_distance",
    "main_axis",
    "route",
    "between",
    "rooted",
    "root",
    "color_by",
    "sholl_step",
)
_SCALE = ("spacing", "unit")
_MASKS = Kind(
    name="masks",
    preset="pixel",
    recipe="pixel",
    tuning="finetune",
    reading=("labels", "foreground", "level", "stack"),
    extraction=("labels", "detail", "close_gaps", "fill_holes", "open_border", *_SCALE),
    edits=(*_EDITS, "extend_tips", "intensity"),
    read=_read_mask,
    extract=lambda mask, **options: skeletonnet.extract(mask, **options),
    evaluate=scoring.masks,
)
_ROWS = (
    _MASKS,
    replace(_MASKS, name="stacks", recipe="", tuning="", evaluate=scoring.volumes),  # a time-lapse needs the preset
    Kind(
        name="points",
        preset="point",
        recipe="point",
        tuning="finetune",
        reading=(),
        extraction=("detail",),
        edits=(*_EDITS, "extend_tips"),
        read=_read_cloud,
        extract=lambda points, **options: pointcloud.extract(points, **options),
        evaluate=scoring.points,
    ),
    Kind(
        name="polygons",
        reading=("layer",),
        extraction=("detail",),
        edits=(*_EDITS, "extend_tips"),
        read=_read_features,
        extract=_extract_features,
        evaluate=None,
    ),
    Kind(
        name="images",
        preset="lines",
        recipe="images",
        tuning="finetune-images",
        reading=(),
        extraction=("threshold", *_SCALE),
        edits=(*_EDITS, "intensity"),
        read=lambda path: Read(*skeletonnet.io.images.read_image(path)),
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
        edits=(*_EDITS, "intensity"),
        read=lambda path: Read(skeletonnet.io.images.read_photo(path)),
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
