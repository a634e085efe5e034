"""One call for every kind of input that has an outline."""

from __future__ import annotations

import warnings
from os import PathLike
from pathlib import Path
from typing import Any, Literal

import numpy as np
from numpy.typing import ArrayLike

from skeletonnet.atomic import suffix_of
from skeletonnet.inference import masks
from skeletonnet.inference.network import Model
from skeletonnet.io import vectors
from skeletonnet.skeleton.skeleton import Skeleton
from skeletonnet.skeleton.transform import Transform


def extract(
    mask: Any,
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
    layer: str | None = None,
) -> Skeleton:
    """The skeleton of a mask, a volume, polygons or a file, to measure, edit and export.

    Parameters
    ----------
    mask : (H, W) or (Z, Y, X) array_like, polygons, or a path
        Booleans, greys or probabilities (see `skeletonnet.masks.as_mask`); with `labels`, ids on a background of 0.
        Polygons are a Shapely geometry or a list of them, a GeoSeries or a GeoDataFrame, and take only `detail`. A path
        names any file of masks, volumes, polygons or points.
    model : SkeletonNetV2, str, path or None
        A model, a preset's name, a ``.keras`` or ``.onnx`` file, a run folder, or None for geometry alone.
        The presets leave strokes and volumes to geometry.
    labels : bool
        Give each id a skeleton of its own, even where objects touch.
    detail : float
        From 0, the main limbs only, to 1, a branch for every bump.
    close_gaps : bool
        Apply a plain 3×3 closing first, which may join objects and fill holes.
    fill_holes : float, optional
        Fill every hole of up to this many pixels first; 0 keeps them all. By default, pinholes are filled, and
        a volume's cavities and tiny tunnels.
    open_border : bool
        Shapes that touch the frame continue past it, so their lines run straight out of the image.
    level : float, optional
        The foreground is what lies above this value.
    foreground : {"light", "dark"}, optional
        Which pixels are the shape. By default the light ones, or in a picture file, those off its background.
    spacing : float, sequence of float or Transform, optional
        The size of a pixel, or that along each axis. By default, what the file states, or else 1.
    unit : str, optional
        That of `spacing`, and so of lengths and widths.
    stack : {"depth", "time"}, optional
        What the first axis is. It is needed for frames, for a TIFF stack that does not say, and for a volume of four
        columns or fewer, which looks like a colour picture.
    layer : str, optional
        Of a GeoPackage. By default, the first that has polygons.

    Returns
    -------
    Skeleton
        Or for a stack in time, a `TimeLapse` of them.

    References
    ----------
    Ogniewicz and Kübler, "Hierarchic Voronoi skeletons", Pattern Recognition 28, 1995.

    Examples
    --------
    >>> rows, cols = np.mgrid[:64, :64] - 32
    >>> ring = extract(abs(np.hypot(rows, cols) - 20) <= 5, spacing=0.1, unit="mm")
    >>> [(branch.kind, round(branch.length, 1)) for branch in ring.branches]
    [('loop', 12.6)]
    """
    options: dict[str, Any] = {
        "labels": labels,
        "close_gaps": close_gaps,
        "fill_holes": fill_holes,
        "open_border": open_border,
    }
    options |= {"level": level, "foreground": foreground, "spacing": spacing, "unit": unit, "stack": stack}
    kind = "masks" if isinstance(mask, np.ndarray) and mask.dtype != object else _kind_of(mask)
    if layer is not None and not (kind == "polygons" and isinstance(mask, str | PathLike)):
        raise ValueError("layer is for a file of polygons.")
    if kind == "masks":
        return masks.extract(mask, model=model, detail=detail, **options)
    given = [name for name, value in options.items() if value is not None and value is not False]
    if given := given + ["model"] * (kind == "polygons" and model not in ("pixel", None)):
        raise ValueError(f"{given[0]} does not apply to {kind}.")
    if kind == "points":
        import pointcloud

        return pointcloud.extract(mask, model="point" if model == "pixel" else model, detail=detail)
    from skeletonnet.inference import polygons

    masks.check_detail(detail)
    features = vectors.read_features(mask, layer) if isinstance(mask, str | PathLike) else vectors.as_features(mask)
    skeleton, notes = polygons.skeleton_of(features, detail)
    for note in notes:
        warnings.warn(note, stacklevel=2)
    return skeleton


def _kind_of(data: Any) -> str:
    if not isinstance(data, str | PathLike):
        return "polygons" if vectors.is_vector(data) else "masks"
    from pointcloud.io.files import is_cloud

    return "polygons" if suffix_of(data) in vectors.VECTOR_SUFFIXES else "points" if is_cloud(Path(data)) else "masks"
