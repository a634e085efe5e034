"""The distance between two point sets."""

from __future__ import annotations

from typing import Any

from .points import as_points


def chamfer_distance(a: Any, b: Any) -> float:
    """The mean Euclidean distance to the nearest point of the other set, summed over both directions.

    Parameters
    ----------
    a, b : (N, 2) or (N, 3) array_like, or Open3D PointClouds

    Returns
    -------
    float

    Examples
    --------
    >>> chamfer_distance([(0, 0)], [(3, 4)])
    10.0
    """
    from scipy.spatial import KDTree

    first, second = as_points(a), as_points(b)
    if not (len(first) and len(second)) or first.shape[1] != second.shape[1]:
        raise ValueError(f"Two non-empty sets of one dimension are needed, not {first.shape} and {second.shape}.")
    return float(KDTree(second).query(first)[0].mean() + KDTree(first).query(second)[0].mean())
