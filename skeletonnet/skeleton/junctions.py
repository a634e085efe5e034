"""Make one junction of several that lie close together."""

from dataclasses import replace

import numpy as np

from skeletonnet.graph import spanning_forest

from .paths import Paths, in_order, lengths, take

_SAME = 1.5  # pixels; junctions nearer than this are one crossing, split by the grid
_MOST_SPLIT = 8  # junctions: a cube of pixels. More are a mesh, whose middle may lie far from all of them.
_NEAR = 1.3  # times the sum of two junctions' radii: enough for strokes that cross at 40°


def mend_junctions(paths: Paths, metric: np.ndarray) -> Paths:
    """Make one junction of each that the grid has split into a few."""
    links = np.flatnonzero(paths.kinds == "link")
    if not len(links):
        return paths
    sizes = lengths(paths, metric)
    links = links[sizes[links] < _SAME]
    if not len(links):
        return paths
    groups = spanning_forest(paths.ends[links].astype(np.int32), len(paths.degrees))[1]
    links = links[np.bincount(groups)[groups[paths.ends[links, 0]]] <= _MOST_SPLIT]
    return shrink(paths, links[np.argsort(sizes[links], kind="stable")])


def merge_junctions(paths: Paths, metric: np.ndarray, distance: float | None) -> Paths:
    """Shrink to a point each link shorter than `distance` pixels, or with None, each whose end discs nearly touch."""
    links = np.flatnonzero(paths.kinds == "link")
    if not len(links):
        return paths
    if distance is None and not paths.has_radii:
        raise ValueError("This skeleton has no widths, so say within what distance junctions should merge.")
    sizes = lengths(paths, metric)
    limit = _NEAR * paths.radii[paths.end_points[links]].sum(axis=1) if distance is None else distance
    links = links[sizes[links] < limit]
    if not len(links):
        return paths
    return shrink(paths, links[np.argsort(sizes[links], kind="stable")])


def shrink(paths: Paths, links: np.ndarray) -> Paths:
    """Make one node of the two ends of each of these branches, in turn. One that would close a loop stays, as that."""
    shrunk, groups = spanning_forest(paths.ends[links].astype(np.int32), len(paths.degrees))
    ends, counts = groups[paths.ends], np.maximum(np.bincount(groups), 1)
    points, radii, kept = paths.points.copy(), paths.radii.copy(), np.ones(len(paths), bool)
    for column in (*points.T, radii):
        column[paths.end_points] = (np.bincount(groups, column[paths.node_points]) / counts)[ends]
    kept[links[shrunk]] = False
    return in_order(take(replace(paths, points=points, radii=radii, ends=ends), kept))
