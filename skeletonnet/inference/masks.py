"""From a mask or a label image to its skeleton."""

from __future__ import annotations

from functools import lru_cache
from os import PathLike
from typing import Literal

import numpy as np
from numpy.typing import ArrayLike

from skeletonnet.inference.network import Model, resolve
from skeletonnet.inference.own_lines import OwnLines
from skeletonnet.inference.proposed import Proposed
from skeletonnet.io.images import read_shape
from skeletonnet.io.picture import Calibration
from skeletonnet.masks import as_labels, as_mask
from skeletonnet.raster import cleaning
from skeletonnet.skeleton.inside import keep_inside
from skeletonnet.skeleton.crossings import tidy
from skeletonnet.skeleton.skeleton import Skeleton
from skeletonnet.skeleton.transform import Transform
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
) -> np.ndarray:
    """The centre line of a mask, as pixels.

    It lies inside the mask, has its components (8-connected) and its holes but for pinholes, is one pixel wide but
    for crossings that need more, and is the same on every run.

    Parameters
    ----------
    mask, model, labels, detail, close_gaps, fill_holes, open_border, level, foreground, spacing
        As for `extract`.

    Returns
    -------
    (H, W) bool ndarray

    Examples
    --------
    >>> mask = np.zeros((5, 9), bool)
    >>> mask[1:4, 1:8] = True
    >>> skeletonize(mask).astype(int)[2]
    array([0, 0, 1, 1, 1, 1, 1, 0, 0])
    """
    shape, transform = _shape(mask, labels, close_gaps, level, foreground, spacing, None)
    return _find(shape, transform, model, detail, fill_holes, open_border).image(bool)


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
) -> Skeleton:
    """The skeleton of a mask, to measure, edit and export.

    Parameters
    ----------
    mask : (H, W) array_like, or the path of an image file
        Booleans, greys or probabilities (see `skeletonnet.masks.as_mask`); with `labels`, ids on a background of 0.
    model : SkeletonNetV2, str, path or None
        A model, a preset's name, a ``.keras`` or ``.onnx`` file, a run folder, or None for geometry alone.
    labels : bool
        Give each id a skeleton of its own, even where objects touch.
    detail : float
        From 0, the main limbs only, to 1, a branch for every bump.
    close_gaps : bool
        Apply a plain 3×3 closing first, which may join objects and fill holes.
    fill_holes : float, optional
        Fill every hole of up to this many pixels first; 0 keeps them all. By default, pinholes are filled.
    open_border : bool
        Shapes that touch the frame continue past it, so their lines run straight out of the image.
    level : float, optional
        The foreground is what lies above this value.
    foreground : {"light", "dark"}, optional
        Which pixels are the shape. By default the light ones, or in a picture file, those off its background.
    spacing : float, (float, float) or Transform, optional
        The size of a pixel, as (row, column). By default, that which an ImageJ or OME TIFF states, or else 1.
    unit : str, optional
        That of `spacing`, and so of lengths and widths.

    Returns
    -------
    Skeleton

    References
    ----------
    Ogniewicz and Kübler, "Hierarchic Voronoi skeletons", Pattern Recognition 28, 1995.

    Examples
    --------
    >>> rows, cols = np.mgrid[:64, :64] - 32
    >>> ring = extract(abs(np.hypot(rows, cols) - 20) <= 5, spacing=0.1, unit="mm")
    >>> [(branch.kind, round(branch.length, 1)) for branch in ring.branches]
    [('loop', 12.5)]
    """
    shape, transform = _shape(mask, labels, close_gaps, level, foreground, spacing, unit)
    found, metric = _find(shape, transform, model, detail, fill_holes, open_border), transform.metric
    ids, paths = found.ids, tidy(found.paths(), metric)
    paths = measure_widths(keep_inside(paths, ids) if found.lies_inside else paths, metric, ids)
    return Skeleton(
        paths, ids.shape, transform, mask=ids, image=found.image, score=found.score, filled_holes=found.filled
    )


def as_transform(spacing: ArrayLike | Transform | None, unit: str | None, stated: Calibration | None) -> Transform:
    """What the caller gave, or else what the file states."""
    if isinstance(spacing, Transform):
        return spacing
    if spacing is None and unit is not None and (stated is None or stated.unit != unit):
        raise ValueError(f"A unit names that of the spacing, so give a pixel's size in {unit} too.")
    if spacing is None and stated is not None:
        spacing, unit = stated
    return _in_pixels(2) if spacing is None else Transform.from_spacing(spacing, unit=unit)


@lru_cache
def _in_pixels(ndim: int) -> Transform:
    return Transform.from_spacing(1, ndim)


def _shape(
    mask: Mask,
    labels: bool,
    close_gaps: bool,
    level: float | None,
    foreground: str | None,
    spacing: ArrayLike | Transform | None,
    unit: str | None,
) -> tuple[np.ndarray, Transform]:
    if foreground not in (None, "light", "dark"):
        raise ValueError(f"foreground is 'light' or 'dark', not {foreground!r}.")
    if labels and (level is not None or foreground):
        raise ValueError("level and foreground do not apply with labels, where 0 is the background.")
    dark, stated = foreground == "dark" if foreground else None, None
    if isinstance(mask, str | PathLike):
        shape, _, stated, _ = read_shape(mask, labels=labels, dark=dark, level=level)
    else:
        shape = as_labels(mask) if labels else as_mask(mask, level=level, dark=bool(dark))
    return cleaning.close_gaps(shape) if close_gaps else shape, as_transform(spacing, unit, stated)


def _find(
    shape: np.ndarray, transform: Transform, model: Model, detail: float, fill_holes: float | None, open_border: bool
) -> Proposed | OwnLines:
    if not 0 <= detail <= 1:
        raise ValueError(f"detail runs from 0 to 1, not {detail!r}.")
    network = resolve(model)
    if network and network.encoding.finish != "axis":
        return OwnLines(shape, network, detail, fill_holes, open_border, transform)
    return Proposed(shape, network, detail, fill_holes, open_border, transform)
