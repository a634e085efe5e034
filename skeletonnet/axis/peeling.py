"""Peel a graph of discs from its leaves, least significant first.

Significance is how far a branch sticks out of the disc that it starts from. It is akin to the erosion thickness of
Shaked and Bruckstein (1998), but is measured in a straight line.
"""

from heapq import heappop, heappush

import numpy as np

from skeletonnet.compiled import compiled, inlined
from skeletonnet.graph import adjacency

from .exact.voronoi import Discs
from .forest import Axis


def peel(discs: Discs, edges: np.ndarray) -> Axis:
    """The graph as a forest. Each object's part depends on that object alone."""
    offsets, neighbours, _ = adjacency(edges, len(discs.radii))
    order, starts, parent, continues, significance, reach = _peel(discs.points, discs.radii, offsets, neighbours)
    rank = np.full(len(order) + 1, -1, np.int32)  # the last entry maps "none" to itself
    rank[order] = np.arange(len(order))
    loops = rank[edges[(parent[edges[:, 0]] < 0) & (parent[edges[:, 1]] < 0)]]
    discs = Discs(*(column.take(order, axis=0) for column in discs))
    return Axis(discs, rank[parent[order]], continues[order], significance[order], reach[order], loops, starts)


@inlined
def _overhang(points: np.ndarray, radii: np.ndarray, node: int, tip: int) -> float:
    """How far the pixel at a tip sticks out of a node's disc."""
    down, across = abs(points[tip, 0] - points[node, 0]) + 0.5, abs(points[tip, 1] - points[node, 1]) + 0.5
    return np.sqrt(down * down + across * across) - radii[node]


@inlined
def _outranks(points: np.ndarray, reach: np.ndarray, a: int, b: int) -> bool:
    return (reach[a], points[a, 0], points[a, 1]) > (reach[b], points[b, 0], points[b, 1])


@compiled
def _peel(points: np.ndarray, radii: np.ndarray, offsets: np.ndarray, neighbours: np.ndarray) -> tuple[np.ndarray, ...]:
    """Peel each connected graph in turn. `offsets` and `neighbours` are from `adjacency`.

    While it runs, `tip` holds the furthest leaf beyond each node, `heir` the child on the way to it, and `degree`
    how many neighbours are not yet peeled.

    Returns
    -------
    order : (N,) int32
        The nodes, object by object, as they were peeled; each object's core comes last.
    starts : (objects + 1,) int32
        Where each object begins in `order`.
    parent, continues, significance, reach : (N,)
        As in `Axis`, but in the given numbering.
    """
    count = len(radii)
    parent, heir = np.full(count, -1, np.int32), np.full(count, -1, np.int32)
    significance, reach = np.zeros(count), np.full(count, np.inf)
    tip, degree = np.empty(count, np.int32), np.zeros(count, np.int32)
    order, members, starts = np.empty(count, np.int32), np.empty(count, np.int32), np.zeros(count + 1, np.int32)
    seen, continues = np.zeros(count, np.bool_), np.zeros(count, np.bool_)
    placed = objects = 0
    # Position breaks ties, because the numbering depends on other objects. The first entry tells Numba the type.
    leaves = [(0.0, 0.0, 0.0, neighbours.dtype.type(0))]
    leaves.pop()
    for seed in range(count):
        if seen[seed]:
            continue
        seen[seed], members[0], size, visited = True, seed, 1, 0
        while visited < size:
            node = members[visited]
            visited += 1
            tip[node], degree[node] = node, offsets[node + 1] - offsets[node]
            if degree[node] == 1:
                heappush(leaves, (0.0, points[node, 0], points[node, 1], node))
            for slot in range(offsets[node], offsets[node + 1]):
                if not seen[neighbours[slot]]:
                    seen[neighbours[slot]], members[size] = True, neighbours[slot]
                    size += 1

        while leaves:
            node = heappop(leaves)[3]
            for slot in range(offsets[node], offsets[node + 1]):
                above = neighbours[slot]
                if parent[above] >= 0:
                    continue
                parent[node], order[placed] = above, node
                placed += 1
                reach[node] = max(significance[node], _overhang(points, radii, above, tip[node]))
                if heir[above] < 0 or reach[node] > significance[above]:
                    heir[above], tip[above], significance[above] = node, tip[node], reach[node]
                degree[above] -= 1
                if degree[above] == 1:
                    heappush(leaves, (significance[above], points[above, 0], points[above, 1], above))

        for member in range(size):
            node = members[member]
            if parent[node] < 0:
                order[placed] = node
                placed += 1
            if heir[node] >= 0 and degree[node] < 2:  # on a loop, every child starts a side branch
                continues[heir[node]] = True
            if degree[node] == 0:  # a line passes through the root, so it goes on in two of its children
                other = -1
                for child in neighbours[offsets[node] : offsets[node + 1]]:
                    if child != heir[node] and (other < 0 or _outranks(points, reach, child, other)):
                        other = child
                if other >= 0:
                    continues[other] = True
        objects += 1
        starts[objects] = placed
    return order, starts[: objects + 1], parent, continues, significance, reach
