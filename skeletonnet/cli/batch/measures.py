"""What each input adds to the tables."""

from collections.abc import Callable
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np

from skeletonnet.io.images import read_values
from skeletonnet.skeleton import rooting
from skeletonnet.skeleton.export.tables import Row, numbered, rows_of
from skeletonnet.skeleton.measures import Table, point_table, true_sizes
from skeletonnet.skeleton.skeleton import Skeleton
from skeletonnet.skeleton.time_lapse import TimeLapse, stacked

from ..kinds import Read
from .inputs import stem_of

_SHOLL_STEP = 10  # pixels
_MOST_RADII = 10_000


class Wanted(NamedTuple):
    """The options that were given, and the input."""

    given: dict[str, Any]
    source: Path
    read: Read


def table_rows(name: str, skeleton: Skeleton | TimeLapse, wanted: Wanted) -> list[Row]:
    """One input's rows of the named table."""
    frames = list(skeleton) if isinstance(skeleton, TimeLapse) else [skeleton]
    if name == "profiles":
        values = _intensities(wanted)
        images = values if isinstance(skeleton, TimeLapse) else [values]
        if len(images) != len(frames):
            raise ValueError(f"The mask has {len(frames)} frames, but its image has shape {values.shape}.")
        tables = list(map(_profiles, frames, images))
    else:
        tables = [_MEASURES[name](frame, wanted.given) for frame in frames]
    return rows_of(stacked(tables) if isinstance(skeleton, TimeLapse) else tables[0])


def _summary(skeleton: Skeleton, given: dict[str, Any]) -> Table:
    """An empty mask has one row too, so that it is seen to have been measured."""
    table, counts = skeleton.objects(), ("branches", "ends", "junctions", "loops", "length")
    if len(skeleton.paths):
        return table
    return {name: np.array([0 if name in counts else None]) for name in table} | {
        "unit": np.array([skeleton.transform.unit_name])
    }


def _sholl(skeleton: Skeleton, given: dict[str, Any]) -> Table:
    """For each object, as far out as it reaches."""
    skeleton = skeleton.rooted(given.get("root"))
    tree, transform = skeleton.tree, skeleton.transform
    step, furthest = (
        given.get("sholl_step", _SHOLL_STEP * transform.pixel),
        rooting.sholl_distances(tree, transform).max(initial=0),
    )
    if not step * _MOST_RADII > furthest:
        raise ValueError(f"--sholl-step must be above {furthest / _MOST_RADII:.3g}, for at most {_MOST_RADII:,} radii.")
    radii = step * np.arange(1, int(furthest / step) + 1)
    counts = rooting.sholl(tree, transform, radii, skeleton.table()["object"])
    objects, columns = np.nonzero(counts[:, ::-1].cumsum(axis=1)[:, ::-1])
    unit = np.full(len(objects), transform.unit_name)
    return {"object": objects, "radius": radii[columns], "crossings": counts[objects, columns], "unit": unit}


def _profiles(skeleton: Skeleton, image: np.ndarray) -> Table:
    paths, transform = skeleton.paths, skeleton.transform
    values = np.concatenate([np.zeros((0, *image.shape[len(skeleton.shape) :])), *skeleton.profile(image)])
    named = {"value": values} if values.ndim == 1 else {f"value_{index}": one for index, one in enumerate(values.T)}
    return point_table(paths, transform) | {"width": 2 * true_sizes(paths, transform)[1], **named}


def _intensities(wanted: Wanted) -> np.ndarray:
    """The image that `--intensity` names, or that has the input's name in that folder; or else the input itself."""
    path = Path(wanted.given.get("intensity", wanted.source))
    if path.is_dir():
        namesakes = [file for file in sorted(path.iterdir()) if stem_of(file) == stem_of(wanted.source)]
        if len(namesakes) != 1:
            raise ValueError(f"{path} must hold one image named {stem_of(wanted.source)}, but has {len(namesakes)}.")
        path = namesakes[0]
    return read_values(path, wanted.read.options.get("stack"))


_MEASURES: dict[str, Callable[[Skeleton, dict[str, Any]], Table]] = {
    "summary": _summary,
    "branches": lambda skeleton, given: numbered(skeleton.table()),
    "sections": lambda skeleton, given: skeleton.sections(),
    "sholl": _sholl,
}
