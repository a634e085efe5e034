"""From a mask or a label image to its skeleton."""

from __future__ import annotations

from dataclasses import replace
from functools import lru_cache, partial
from os import PathLike
from typing import Literal, cast

import numpy as np
from numpy.typing import ArrayLike

from skeletonnet import presets
from skeletonnet.inference.network import Model, resolve
from skeletonnet.inference.own_lines import OwnLines
from skeletonnet.inference.proposed import Proposed
from skeletonnet.io.images import read_shape
from skeletonnet.io.picture import Calibration
from skeletonnet.masks import as_labels, as_mask
from skeletonnet.raster import cleaning
from skeletonnet.skeleton.crossings import tidy
from skeletonnet.skeleton.inside import keep_inside
from skeletonnet.skeleton.paths import Paths
from skeletonnet.skeleton.skeleton import Skeleton
from skeletonnet.skeleton.time_lapse import TimeLapse
from skeletonnet.skeleton.transform import Transform
from skeletonnet.skeleton.tubes import measure_tubes
from skeletonnet.skeleton.widths import measure_widths

Mask = ArrayLike | str | PathLike[str]


def skeletonize(
    mask: Mask,
    *,
    model: Model = "pixel",
    labels: bool = False,
    detail: float = 0.5,
    close_gaps: bool = False,
    fill_holes: float | None = None,
    open_border: bool = False,
    level: float | None = None,
    foreground: Literal["light", "dark"] | None = None,
    spacing: ArrayLike | None = None,
    stack: Literal["depth", "time"] | None = None,
) -> np.ndarray:
    """The centre line of a mask or a volume, as pixels.

    It lies inside the mask, has its components (joined by corners too) and its holes or tunnels but for pinholes, is
    one pixel wide but for crossings that need more, and is the same on every run.

    Parameters
    ----------
    mask, model, labels, detail, close_gaps, fill_holes, open_border, level, foreground, spacing, stack
        As for `extract`.

    Returns
    -------
    bool ndarray
        Of the mask's shape.

    Examples
    --------
    >>> mask = np.zeros((5, 9), bool)
    >>> mask[1:4, 1:8] = True
    >>> skeletonize(mask).astype(int)[2]
    array([0, 1, 1, 1, 1, 1, 1, 1, 0])
    """
    shape, transform = _shape(mask, labels, level, foreground, spacing, None, stack)
    options = transform, model, detail, close_gaps, fill_holes, open_border
    if shape.ndim == len(transform.basis):
        return _find(shape, *options).image(bool)
    return np.stack([_find(frame, *options).image(bool) for frame in shape])


def extract(
    mask: Mask,
    *,
    model: Model = "pixel",
    labels: bool = False,
    detail: float = 0.5,
    close_gaps: bool = False,
    fill_holes: float | None = None,
    open_border: bool = False,
    level: float | None = None,
    foreground: Literal["light", "dark"] | None = None,
    spacing: ArrayLike | Transform | None = None,
    unit: str | None = None,
    stack: Literal["depth", "time"] | None = None,
) -> Skeleton:
    """The skeleton of a mask or a volume. `skeletonnet.extract` explains the options."""
    shape, transform = _shape(mask, labels, level, foreground, spacing, unit, stack)
    options = transform, model, detail, close_gaps, fill_holes, open_border
    if shape.ndim == len(transform.basis):
        return measured(_find(shape, *options), transform)
    return cast(Skeleton, TimeLapse(measured(_find(frame, *options), transform) for frame in shape))


def measured(found: Proposed | OwnLines, transform: Transform) -> Skeleton:
    """The skeleton of what was found. Its lines are measured when they are first asked for."""
    ids, paths = found.ids, partial(_true_paths, found, transform.metric)
    return Skeleton(
        paths, ids.shape, transform, mask=ids, image=found.image, score=found.score, filled_holes=found.filled
    )


def _true_paths(found: Proposed | OwnLines, metric: np.ndarray) -> Paths:
    """The lines, smoothed, inside their objects, and with their true widths."""
    ids, paths = found.ids, tidy(found.paths(), metric)
    if ids.ndim == 3:
        return measure_tubes(paths, metric, ids, found.open_border)
    return measure_widths(keep_inside(paths, ids) if found.lies_inside else paths, metric, ids)


def as_transform(
    spacing: ArrayLike | Transform | None, unit: str | None, stated: Calibration | Transform | None, ndim: int = 2
) -> Transform:
    """What the caller gave, or else what the file states."""
    if isinstance(spacing, Transform):
        if len(spacing.basis) != ndim:
            raise ValueError(f"The transform is for {len(spacing.basis)} axes, but the mask has {ndim}.")
        return spacing
    if spacing is not None:
        return Transform.from_spacing(spacing, ndim, unit)
    if unit is not None and (stated is None or stated.unit not in (unit, None)):
        raise ValueError(f"A unit names that of the spacing, so give a pixel's size in {unit} too.")
    if isinstance(stated, Transform):
        return replace(stated, unit=unit) if unit else stated
    return _in_pixels(ndim) if stated is None else Transform.from_spacing(stated.spacing, ndim, stated.unit)


def check_detail(detail: float) -> None:
    """Refuse a level of detail that is none."""
    if not 0 <= detail <= 1:
        raise ValueError(f"detail runs from 0 to 1, not {detail!r}.")


@lru_cache
def _in_pixels(ndim: int) -> Transform:
    return Transform.from_spacing(1, ndim)


def _shape(
    mask: Mask,
    labels: bool,
    level: float | None,
    foreground: str | None,
    spacing: ArrayLike | Transform | None,
    unit: str | None,
    stack: str | None,
) -> tuple[np.ndarray, Transform]:
    """The mask or labels, and the transform of one frame: it has an axis less if the first is time."""
    if foreground not in (None, "light", "dark"):
        raise ValueError(f"foreground is 'light' or 'dark', not {foreground!r}.")
    if stack not in (None, "depth", "time"):
        raise ValueError(f"stack is 'depth' or 'time', not {stack!r}.")
    if labels and (level is not None or foreground):
        raise ValueError("level and foreground do not apply with labels, where 0 is the background.")
    dark, stated, is_timed = foreground == "dark" if foreground else None, None, stack == "time"
    if spacing is not None and not stack:
        stack = "depth" if np.shape(spacing.spacing if isinstance(spacing, Transform) else spacing) == (3,) else None
    if not isinstance(mask, np.ndarray) and isinstance(mask, str | PathLike):
        shape, _, stated, _, is_timed = read_shape(mask, labels=labels, dark=dark, level=level, stack=stack)
    else:
        sides = np.shape(mask)
        is_stack = len(sides) in (3, 3 + is_timed) and (bool(stack) or sides[2] > 4)  # fewer may be colours
        shape = (
            as_labels(mask, stack=is_stack) if labels else as_mask(mask, level=level, dark=bool(dark), stack=is_stack)
        )
        is_timed &= is_stack
    return shape, as_transform(spacing, unit, stated, shape.ndim - is_timed)


def _find(
    shape: np.ndarray,
    transform: Transform,
    model: Model,
    detail: float,
    close_gaps: bool,
    fill_holes: float | None,
    open_border: bool,
) -> Proposed | OwnLines:
    check_detail(detail)
    shape = cleaning.close_gaps(shape) if close_gaps else shape
    # These presets are loaded only once a thick shape needs one.
    network = None if isinstance(model, str) and model in presets.FOR_THICK_SHAPES else resolve(model)
    is_own = network is not None and network.scores_strokes
    if is_own and shape.ndim == 3:
        raise ValueError("A volume is skeletonized by geometry alone: this model reads 2D images. Leave the model out.")
    if network and network.encoding.finish != "axis":
        return OwnLines(shape, network, detail, fill_holes, open_border, transform)
    return Proposed(shape, model, not is_own, detail, fill_holes, open_border, transform)
