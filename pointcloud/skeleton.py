"""From a cloud to its skeleton."""

from __future__ import annotations

from typing import Any

import numpy as np

from skeletonnet.inference import masks
from skeletonnet.inference.network import Model
from skeletonnet.skeleton.paths import to_graph
from skeletonnet.skeleton.skeleton import Skeleton

from .flat.raster import rasterize
from .points import as_points


def skeletonize(points: Any, *, model: Model = "point", detail: float = 0.5) -> np.ndarray:
    """The skeleton of a cloud that fills a flat shape, as points in the cloud's own coordinates.

    Parameters
    ----------
    points : (N, 2) or (N, 3) array_like, or an Open3D PointCloud
    model, detail
        As for `skeletonnet.extract`.

    Returns
    -------
    (M, 2) or (M, 3) ndarray
        One point for each raster cell on the skeleton.

    Examples
    --------
    >>> bar = np.argwhere(np.ones((100, 21)))
    >>> print(np.median(skeletonize(bar)[:, 1]).round(3))
    10.0
    """
    mask, placement = rasterize(points)
    return placement.to_world(np.argwhere(masks.skeletonize(mask, model=model, detail=detail)))


def extract(points: Any, *, model: Model = "point", detail: float = 0.5) -> Skeleton:
    """The full `Skeleton` of a cloud. Its lengths, widths and files are in the cloud's units.

    Its images and its branches' points are in raster cells; `to_world` takes those to the cloud's coordinates.

    Parameters
    ----------
    points : (N, 2) or (N, 3) array_like, or an Open3D PointCloud
    model, detail
        As for `skeletonnet.extract`.

    Returns
    -------
    Skeleton

    Examples
    --------
    >>> bar = np.argwhere(np.ones((100, 21)))
    >>> extract(bar / 10).main_axis().extend_tips().table()["length"].round()
    array([10.])
    """
    mask, placement = rasterize(points)
    return masks.extract(mask, model=model, detail=detail, spacing=placement)


def point_labels(points: Any, skeleton: Skeleton) -> np.ndarray:
    """For each point, 2 if it lies within one raster cell of the skeleton and otherwise 1, as in a ``.seg`` file.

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

    tree = KDTree(skeleton.to_world(np.argwhere(skeleton.image)))
    on_plane = skeleton.to_world(skeleton.transform.to_pixels(as_points(points)))
    return 1 + np.isfinite(tree.query(on_plane, distance_upper_bound=1.001 * skeleton.spacing[0])[0])


def as_cloud(skeleton: Skeleton) -> np.ndarray:
    """A point for each pixel of a plane's skeleton, or for each point of one in space, in the user's coordinates."""
    return skeleton.to_world(
        np.argwhere(skeleton.image) if len(skeleton.shape) == 2 else to_graph(skeleton.paths).points
    )
