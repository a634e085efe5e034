"""From a cloud in space to its skeleton."""

from dataclasses import replace
from typing import Any

import numpy as np
from scipy.spatial import KDTree

from skeletonnet.axis.strokes import choose_knots
from skeletonnet.graph import Graph
from skeletonnet.skeleton.junctions import mend_junctions
from skeletonnet.skeleton.paths import Paths, to_graph
from skeletonnet.skeleton.skeleton import Skeleton
from skeletonnet.skeleton.smoothing import smooth
from skeletonnet.skeleton.tracing import trace
from skeletonnet.skeleton.transform import Transform

from .circles import Fit, fit
from .forks import straightened
from .neighbours import Cloud, linked
from .pieces import SPACE, bridged, opened
from .sections import sections
from .taper import tapered

_TWIG, _TYPICAL_RADIUS = 0.35, 3.0  # how far a limb must stick out goes with its spacing, and with its fork's radius
_NEEDLESSLY_FINE, _FINE_ENOUGH = 7.0, 4.0  # spacings to the radius of the thinnest quarter of the lines
_FITTED = 1_500_000  # points at most
_SOLID = 1.5  # a disc's radius over its points' mean distance from the centre
_SHEET = 0.1  # of the cloud's extent: the spread of a section through what is no limb
_UPRIGHT = np.array([[0.0, 0, -1], [0, -1, 0], [1, 0, 0]])  # the array's axes, so that pictures have z or y at the top
_THINNEST = 0.05  # spacings


def skeleton_of(points: np.ndarray, detail: float, **placed: Any) -> Skeleton:
    """The skeleton of an (N, 3) cloud. Its array has a cell for each spacing, and is only ever made on demand.

    `placed` are further fields of its transform.
    """
    cloud = linked(points)
    found = _first_fit(cloud, detail)
    _require_limbs(found, cloud)
    if (thinnest := np.percentile(found.paths.radii, 25)) > _NEEDLESSLY_FINE:  # rings would break up, and noise count
        cloud = linked(points, thinnest / _FINE_ENOUGH * cloud.spacing)
        found = _first_fit(cloud, detail)
    graph = _pruned(to_graph(_smoothed(opened(found, cloud.is_even))), 1.0, detail)
    found = _fitted(bridged(_fitted(trace(graph), cloud)), cloud)
    is_solid = cloud.is_solid and found.counts @ found.rings < 0.3 * found.counts.sum()
    radii = np.where(found.rings, 1, _SOLID) * found.paths.radii if is_solid else tapered(found)
    paths = straightened(
        replace(found.paths, radii=np.maximum(radii, _THINNEST)), found.rings | is_solid, cloud.points, is_solid
    )
    paths = _smoothed(mend_junctions(paths, SPACE))
    if not len(paths):
        raise ValueError("The points are scattered, and form no shape.")
    cells = paths.points @ _UPRIGHT.T
    low = np.floor((cells - paths.radii[:, None]).min(axis=0)) - 1
    shape = np.ceil((cells + paths.radii[:, None]).max(axis=0) - low).astype(int) + 2
    transform = Transform(
        cloud.origin + cloud.spacing * low @ _UPRIGHT, cloud.spacing * _UPRIGHT, is_array=False, **placed
    )
    return Skeleton(trace(to_graph(replace(paths, points=cells - low))), tuple(shape.tolist()), transform)


def _first_fit(cloud: Cloud, detail: float) -> Fit:
    return _fitted(trace(_pruned(*sections(cloud), detail)), cloud)


def _fitted(paths: Paths, cloud: Cloud) -> Fit:
    some = slice(None, None, 1 + len(cloud.points) // _FITTED)
    return fit(_smoothed(paths), cloud.points[some], cloud.reach[some], cloud.on_surface[some])


def _smoothed(paths: Paths) -> Paths:
    radii = np.add.reduceat(paths.radii, paths.offsets[:-1]) / paths.sizes
    return smooth(paths, SPACE, np.clip(radii**2 / 4, 2, 500))


def _pruned(graph: Graph, spacings: np.ndarray | float, detail: float) -> Graph:
    points, radii = np.array(graph.points, order="C"), np.array(graph.radii)
    return graph.take(choose_knots(points, radii, graph.edges, _TWIG * spacings + radii / _TYPICAL_RADIUS, detail)[0])


def _require_limbs(found: Fit, cloud: Cloud) -> None:
    """Refuse a cloud that is mostly a surface about as wide as it is long."""
    is_wide = (found.paths.radii > _SHEET * np.linalg.norm(np.ptp(cloud.points, axis=0))) & ~found.rings
    if found.counts @ is_wide > found.counts.sum() / 2:
        coarse = cloud.points[:: 1 + len(cloud.points) // 5000]
        near = coarse[KDTree(coarse).query(coarse[::10], 40)[1]]
        sides = np.linalg.svd(near - near.mean(axis=1, keepdims=True), compute_uv=False)
        if np.median(sides[:, 2] / np.maximum(sides[:, 1], 1e-12)) < 0.35:
            raise ValueError(
                "The cloud is a wide surface, such as terrain or walls, and has no curve skeleton. "
                "Cut out the trees, plants or pipes, without the ground."
            )
