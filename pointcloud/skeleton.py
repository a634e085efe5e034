"""From a cloud to its skeleton."""

from __future__ import annotations

from dataclasses import replace
from os import PathLike
from typing import Any

import numpy as np

from skeletonnet.inference import masks
from skeletonnet.inference.network import Model, resolve
from skeletonnet.skeleton.ground import on_ground
from skeletonnet.skeleton.paths import to_graph
from skeletonnet.skeleton.skeleton import Skeleton

from .flat.plane import NotFlat
from .flat.raster import rasterize
from .io.files import read, read_crs
from .points import as_points


def skeletonize(points: Any, *, model: Model = "point", detail: float = 0.5) -> np.ndarray:
    """The skeleton of a cloud, as points in its own coordinates.

    Parameters
    ----------
    points, model, detail
        As for `extract`.

    Returns
    -------
    (M, 2) or (M, 3) ndarray
        Along the centre lines, about as far apart as the cloud's points.

    Examples
    --------
    >>> bar = np.argwhere(np.ones((100, 21)))
    >>> print(np.median(skeletonize(bar)[:, 1]).round(3))
    10.0
    """
    if isinstance(points, str | PathLike):
        return as_cloud(extract(points, model=model, detail=detail))
    points = as_points(points)
    try:
        mask, placement = rasterize(points)
    except NotFlat:
        return as_cloud(_in_space(points, model, detail))
    return placement.to_world(np.argwhere(masks.skeletonize(mask, model=model, detail=detail)))


def extract(points: Any, *, model: Model = "point", detail: float = 0.5, crs: Any = None) -> Skeleton:
    """The full `Skeleton` of a cloud. Its lengths, widths and files are in the cloud's units.

    A cloud that fills a flat shape gives that shape's skeleton. Any other, whether it lies on a surface or fills a
    solid, gives lines in space through the centres of its cross-sections. Images and branches' points are in the cells
    of a grid; `to_world` takes those to the cloud's coordinates.

    Parameters
    ----------
    points : (N, 2) or (N, 3) array_like, an Open3D PointCloud, or the path of a point file
    model : SkeletonNetV2, str, path or None
        For a flat cloud, as for `skeletonnet.extract`. One in space needs none.
    detail : float
        As for `skeletonnet.extract`.
    crs : optional
        That of the points, as anything that pyproj takes. By default, what a LAS file states. For a cloud in degrees,
        lengths and widths are in metres.

    Returns
    -------
    Skeleton

    Examples
    --------
    >>> bar = np.argwhere(np.ones((100, 21)))
    >>> extract(bar / 10).main_axis().extend_tips().table()["length"].round()
    array([10.])
    >>> turns, heights = np.random.default_rng(0).random((2, 5000)) * [[2 * np.pi], [30]]
    >>> pipe = extract(np.column_stack([2 * np.cos(turns), 2 * np.sin(turns), heights])).table()
    >>> pipe["length"].round(), pipe["mean_width"].round(1)
    (array([30.]), array([4.]))
    """
    if isinstance(points, str | PathLike):
        points, crs = read(points), crs or read_crs(points)
    points, placed = on_ground(crs, as_points(points))
    try:
        mask, placement = rasterize(points)
    except NotFlat:
        return _in_space(points, model, detail, **placed)
    return masks.extract(mask, model=model, detail=detail, spacing=replace(placement, **placed))


def point_labels(points: Any, skeleton: Skeleton) -> np.ndarray:
    """For each point, 2 if it lies within one cell of the skeleton and otherwise 1, as in a ``.seg`` file.

    Parameters
    ----------
    points : (N, 2) or (N, 3) array_like, or an Open3D PointCloud
    skeleton : Skeleton
        What `extract` gave for them.

    Returns
    -------
    (N,) int ndarray

    Examples
    --------
    >>> bar = np.argwhere(np.ones((100, 21)))
    >>> point_labels(bar, extract(bar)).reshape(100, 21)[50, 7:14].tolist()
    [1, 1, 2, 2, 2, 1, 1]
    """
    from scipy.spatial import KDTree

    lines = np.argwhere(skeleton.image) if len(skeleton.shape) == 2 else skeleton.paths.points
    metric, places = skeleton.transform.metric, skeleton.transform.to_pixels(as_points(points))
    return 1 + np.isfinite(KDTree(lines @ metric).query(places @ metric, distance_upper_bound=1.001)[0])


def point_branches(points: Any, skeleton: Skeleton) -> np.ndarray:
    """For each point, the branch whose surface it lies nearest to, as a row of the skeleton's table.

    Parameters
    ----------
    points, skeleton
        As for `point_labels`.

    Returns
    -------
    (N,) int ndarray
        -1 throughout, if the skeleton is empty.

    Examples
    --------
    >>> bars = np.argwhere(np.ones((100, 21)))[None] + [[[0, 0]], [[0, 50]]]
    >>> [len(set(bar)) for bar in point_branches(np.vstack(bars), extract(np.vstack(bars)).main_axis()).reshape(2, -1)]
    [1, 1]
    """
    from scipy.spatial import KDTree

    paths, metric = skeleton.paths, skeleton.transform.metric
    places, radii = skeleton.transform.to_pixels(as_points(points)) @ metric, np.nan_to_num(paths.radii)
    branches, least = np.full(len(places), -1), np.full(len(places), np.inf)
    # The nearest line may be a twig's, beside a trunk whose wall is nearer. So lines of each thickness are asked apart.
    octaves = np.floor(np.log2(np.maximum(radii, 1)))
    for rows in (np.flatnonzero(octaves == octave) for octave in np.unique(octaves)):
        away, nearest = KDTree(paths.points[rows] @ metric).query(places)
        away -= radii[rows[nearest]]
        nearer = away < least
        least[nearer], branches[nearer] = away[nearer], paths.owners[rows[nearest[nearer]]]
    return branches


def as_cloud(skeleton: Skeleton) -> np.ndarray:
    """A point for each pixel of a plane's skeleton, or for each point of one in space, in the user's coordinates."""
    lines = np.argwhere(skeleton.image) if len(skeleton.shape) == 2 else to_graph(skeleton.paths).points
    return skeleton.to_world(lines)


def _in_space(points: np.ndarray, model: Model, detail: float, **placed: Any) -> Skeleton:
    from .spatial.tubes import skeleton_of

    masks.check_detail(detail)
    if model != "point":
        resolve(model)  # a misspelt model is named, though geometry does it all
    return skeleton_of(points, detail, **placed)
