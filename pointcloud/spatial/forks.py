"""Put each fork where the axes of its limbs meet. Sections cannot: they part only once the limbs have."""

from dataclasses import replace

import numpy as np
from scipy.spatial import KDTree

from skeletonnet.skeleton.paths import Paths, ranges, unit
from skeletonnet.skeleton.smoothing import at_nodes

_CLEAR = 2.2, 3.5, 6.0  # in each round, the radii of the fork beyond which a limb is a tube of its own
_JUDGES = 300_000  # points at most
_AIM = 5  # points, and two radii more, that give its direction
_STAY = 0.03  # how much a fork's present place counts, beside its limbs
_FURTHEST = 3.0  # radii


def straightened(paths: Paths, rings: np.ndarray, points: np.ndarray, is_solid: bool) -> Paths:
    """The lines have a point about every spacing. A fork moves only if that suits the cloud's `points` around it."""
    forks = np.flatnonzero(paths.degrees > 2)
    if not len(forks):
        return paths
    sizes = paths.radii[paths.node_points]
    np.maximum.at(sizes, paths.ends, (np.add.reduceat(paths.radii, paths.offsets[:-1]) / paths.sizes)[:, None])
    reach = (max(_CLEAR) + 1) * sizes[forks]
    points = points[:: 1 + len(points) // _JUDGES]
    away, nearest = KDTree(paths.nodes[forks]).query(points, distance_upper_bound=reach.max())
    near = away < np.append(reach, 0)[nearest]
    points, owners = points[near], forks[nearest[near]]

    def misfits(lines: Paths) -> np.ndarray:
        away, rows = KDTree(lines.points, balanced_tree=False).query(points)
        off = away if is_solid else abs(away - lines.radii[rows])
        return np.bincount(owners, np.minimum(off, lines.radii[rows]), len(lines.degrees))

    for clear in _CLEAR:
        is_better = misfits(_moved(paths, rings, sizes, clear, paths.degrees > 2)) < misfits(paths)
        paths = _moved(paths, rings, sizes, clear, is_better & (paths.degrees > 2))
    return paths


def _moved(paths: Paths, rings: np.ndarray, sizes: np.ndarray, clear: float, wanted: np.ndarray) -> Paths:
    """With those of the `wanted` nodes moved that have two limbs of `rings`, and their limbs straight up to them."""
    ways, most = (
        np.broadcast_to([1, -1], paths.ends.shape),
        (paths.sizes[:, None] - 1) // np.where(paths.at_junction.all(axis=1), 2, 1)[:, None],
    )
    depths = np.minimum(clear * sizes[paths.ends], 0.7 * most).astype(int)
    mouths = paths.end_points + ways * depths
    spans = np.minimum(_AIM + 2 * paths.radii[mouths], paths.sizes[:, None] - 1 - depths).astype(int)
    counted = np.append(0, np.cumsum(rings))
    low, high = np.sort([mouths, mouths + ways * spans], axis=0)
    trust = (counted[high + 1] - counted[low]) / (spans + 1) * (spans > 2)
    headings = unit((paths.points[high] - paths.points[low]).reshape(-1, 3)).reshape(-1, 2, 3)

    # The point that is nearest to all axes, by least squares. A thick limb counts for more.
    weights = trust * paths.radii[mouths] ** 2
    across = weights[..., None, None] * (np.eye(3) - headings[..., None] * headings[:, :, None])
    pulls = np.einsum("bsij,bsj->bsi", across, paths.points[mouths] - paths.points[paths.end_points])
    stiffness = at_nodes(paths, across.reshape(-1, 2, 9)).reshape(-1, 3, 3)
    stiffness += (_STAY * at_nodes(paths, weights[..., None])[..., None] + 1e-9) * np.eye(3)
    moves = np.linalg.solve(stiffness, at_nodes(paths, pulls)[..., None])[..., 0]
    is_moved = wanted & (np.bincount(paths.ends.ravel(), trust.ravel() > 0.5) >= 2)
    is_moved &= np.linalg.norm(moves, axis=1) < _FURTHEST * sizes

    at, points, radii = is_moved[paths.ends], paths.points.copy(), paths.radii.copy()
    counts, nodes = np.maximum(depths[at], 1), (paths.nodes + moves)[paths.ends[at]]
    own, rows = np.repeat(np.arange(len(counts)), counts), ranges(paths.end_points[at], counts, ways[at])
    shares = ranges(0 * counts, counts) / counts[own]
    points[rows] = nodes[own] + shares[:, None] * (paths.points[mouths[at]] - nodes)[own]
    radii[rows] = np.where(shares > 0, paths.radii[mouths[at]][own], radii[rows])
    return replace(paths, points=points, radii=radii)
