"""Open3D's types and its readers and writers. Open3D is optional, and is imported on first use."""

from __future__ import annotations

import os
from pathlib import Path
from types import ModuleType
from typing import Any

import numpy as np

from skeletonnet.skeleton.paths import to_graph
from skeletonnet.skeleton.skeleton import Skeleton


def to_line_set(skeleton: Skeleton) -> Any:
    """A skeleton as an `open3d.geometry.LineSet` in the cloud's own frame. Branches share their junctions.

    Parameters
    ----------
    skeleton : Skeleton

    Returns
    -------
    open3d.geometry.LineSet

    Examples
    --------
    >>> len(to_line_set(skeletonnet.Skeleton.from_image(np.ones((1, 9)))).lines)
    8
    """
    open3d = _import_open3d()
    graph = to_graph(skeleton.paths)
    return open3d.geometry.LineSet(
        open3d.utility.Vector3dVector(in_3d(skeleton.to_world(graph.points))),
        open3d.utility.Vector2iVector(graph.edges),
    )


def is_open3d(cloud: object) -> bool:
    """Whether this is an Open3D `PointCloud`, told without importing Open3D."""
    return any(kind.__module__.startswith("open3d") and kind.__name__ == "PointCloud" for kind in type(cloud).__mro__)


def positions(cloud: Any) -> np.ndarray:
    """The (N, 3) points of a legacy or tensor `PointCloud`."""
    if hasattr(cloud, "points"):
        return np.asarray(cloud.points)
    return cloud.point.positions.cpu().numpy() if "positions" in cloud.point else np.empty((0, 3))


def read_positions(path: Path) -> np.ndarray:
    """The points that Open3D finds in a PCD file. It reports no failure: check the file first."""
    # The tensor API, since the legacy one reads a binary PCD file's doubles as zeros.
    return positions(_import_open3d().t.io.read_point_cloud(os.fspath(path), format="pcd"))


def write_positions(path: Path, points: np.ndarray) -> None:
    """Write (N, 3) points, in their own precision, as a binary PLY or PCD file."""
    open3d = _import_open3d()
    if not len(points):
        raise ValueError("There are no points, and Open3D cannot write an empty cloud.")
    cloud = open3d.t.geometry.PointCloud(open3d.core.Tensor(points))
    if not open3d.t.io.write_point_cloud(os.fspath(path), cloud):
        raise OSError(f"Open3D could not write to {path.parent}.")


def in_3d(points: np.ndarray) -> np.ndarray:
    """The points, with z = 0 if they are 2D."""
    return np.ascontiguousarray(np.pad(points, ((0, 0), (0, 3 - points.shape[1]))), dtype=np.float64)


def _import_open3d() -> ModuleType:
    try:
        import open3d
    except (ImportError, OSError) as error:
        raise ImportError(
            f"PLY output, PCD and LineSet need Open3D, which did not load ({error}). Run `pip install open3d`; "
            "on Debian or Ubuntu, also `apt install libusb-1.0-0 libgl1 libegl1`."
        ) from error
    return open3d
