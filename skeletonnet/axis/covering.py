"""Discount the limbs of a cloud in space that end within reach of a stronger one.

Its sections leave spurs off the middle of a thick body. Each sticks far out of the small ball that it forks from, but
not out of the body. The test is like the invalidation of TEASAR (Sato et al. 2000).
"""

import numpy as np

from skeletonnet.compiled import compiled
from skeletonnet.graph import adjacency

from .peeling import Peeled, heads_of
from .selection import LEAST_REACH

_THICK = 2.5  # spacings of radius; a thinner tube has no room for spurs off its middle
_NEARBY = 400  # knots around a limb's fork that are tried


def lower_where_covered(
    peeled: Peeled, points: np.ndarray, radii: np.ndarray, units: np.ndarray, edges: np.ndarray
) -> None:
    """Lower each limb's `reach`, in place, to how far its tip sticks out of the stronger limbs near it, in `units`."""
    order, rank = peeled.order, np.argsort(peeled.order).astype(np.int32)
    offsets, neighbours, _ = adjacency(rank[edges], len(order))
    _lower(
        peeled.parent, peeled.continues, peeled.reach, points[order], radii[order], units[order], offsets, neighbours
    )


@compiled
def _lower(
    parent: np.ndarray,
    continues: np.ndarray,
    reach: np.ndarray,
    points: np.ndarray,
    radii: np.ndarray,
    units: np.ndarray,
    offsets: np.ndarray,
    neighbours: np.ndarray,
) -> None:
    """A limb is a side branch and the nodes that carry it on. It is known by its first node, its `head`."""
    count = len(parent)
    heads = heads_of(parent, continues)
    tips = np.empty(count, np.int64)
    strength = np.empty(count)
    for node in range(count - 1, -1, -1):
        tips[heads[node]], strength[node] = node, reach[heads[node]]
    seen, queue, limits = np.zeros(count, np.int64), np.empty(_NEARBY, np.int64), np.empty(count)
    for head in range(count):
        limits[head] = np.inf
        if heads[head] != head or parent[head] < 0 or reach[head] < LEAST_REACH * units[parent[head]]:
            continue
        queue[0], seen[parent[head]], size, visited, tip = parent[head], head + 1, 1, 0, tips[head]
        while visited < size:
            node, visited, squared = queue[visited], visited + 1, 0.0
            for axis in range(points.shape[1]):
                squared += (abs(points[tip, axis] - points[node, axis]) + 0.5) ** 2
            if radii[node] > _THICK:
                limits[head] = min(limits[head], (np.sqrt(squared) + radii[tip] - 0.5 - radii[node]) / units[node])
            for other in neighbours[offsets[node] : offsets[node + 1]]:
                if size < _NEARBY and seen[other] != head + 1 and strength[other] > strength[head]:
                    queue[size], seen[other], size = other, head + 1, size + 1
    for node in range(count):
        if parent[node] >= 0:
            reach[node] = min(reach[node], max(limits[heads[node]], 0.0) * units[parent[node]])
