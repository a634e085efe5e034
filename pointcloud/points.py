"""What counts as a point cloud, and how large one may be."""

from typing import Any

import numpy as np

from skeletonnet.errors import WrongType

from .open3d_io import is_open3d, positions

MAX_POINTS = 50_000_000


def check_count(count: int) -> None:
    """Refuse a cloud of this many points if it is past the size limit."""
    if count > MAX_POINTS:
        raise ValueError(f"The cloud has more than the limit of {MAX_POINTS:,} points. Thin it out or split it.")


def as_points(cloud: Any) -> np.ndarray:
    """A cloud as an (N, 2) or (N, 3) float64 array, which may share the input's memory.

    Parameters
    ----------
    cloud
        Rows of (x, y) or (x, y, z), in an array, a list or a table; or an Open3D `PointCloud`.
    """
    points = positions(cloud) if is_open3d(cloud) else np.asarray(cloud)
    if points.dtype.kind not in "iuf":
        raise WrongType(
            f"A cloud is an array of numbers or an Open3D PointCloud, not {type(cloud).__name__} of {points.dtype}. "
            "To read a file, use `pointcloud.read`."
        )
    if points.ndim != 2 or points.shape[1] not in (2, 3):
        raise ValueError(f"A cloud has shape (N, 2) or (N, 3), one point a row, not {points.shape}.")
    check_count(len(points))
    if not np.isfinite(points).all():
        raise ValueError(f"Point {np.isfinite(points).all(axis=1).argmin()} (from 0) is NaN or infinite.")
    return np.asarray(points, dtype=np.float64)
