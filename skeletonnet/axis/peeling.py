"""Peel a graph of balls from its leaves, least significant first, in any number of dimensions.

Significance is how far a branch sticks out of the ball that it starts from. It is akin to the erosion thickness of
Shaked and Bruckstein (1998), but is measured in a straight line.
"""

from heapq import heappop, heappush
from typing import NamedTuple

import numpy as np

from skeletonnet.compiled import compiled, inlined
from skeletonnet.graph import adjacency


class Peeled(NamedTuple):
    """A graph's nodes, object by object, as they were peeled. `Axis` explains the columns, which are in that order."""

    order: np.ndarray
    starts: np.ndarray
    parent: np.ndarray
    continues: np.ndarray
    significance: np.ndarray
    reach: np.ndarray


def peel(points: np.ndarray, radii: np.ndarray, caps: np.ndarray, edges: np.ndarray) -> Peeled:
    """The graph as a forest. Each object's part depends on that object alone.

    `caps` says how far the shape goes on beyond the pixel of each node that is a leaf.
    """
    return Peeled(*_peel(points, radii, caps, *adjacency(edges, len(radii))[:2]))


@compiled
def heads_of(parent: np.ndarray, continues: np.ndarray) -> np.ndarray:
    """For each node of a peeled forest, the one at which its line begins: the first of a side branch, or the core."""
    heads = np.arange(len(parent))
    for node in range(len(parent) - 1, -1, -1):
        if continues[node]:
            heads[node] = heads[parent[node]]
    return heads


@inlined
def _overhang(points: np.ndarray, node: int, tip: int) -> float:
    """From a node to the far corner of the pixel at a tip."""
    squared = 0.0
    for axis in range(points.shape[1]):
        squared += (abs(points[tip, axis] - points[node, axis]) + 0.5) ** 2
    return np.sqrt(squared)


@inlined
def _outranks(points: np.ndarray, reach: np.ndarray, a: int, b: int) -> bool:
    return (reach[a], points[a, 0], points[a, 1]) > (reach[b], points[b, 0], points[b, 1])


@compiled
def _peel(
    points: np.ndarray, radii: np.ndarray, caps: np.ndarray, offsets: np.ndarray, neighbours: np.ndarray
) -> tuple[np.ndarray, ...]:
    """The columns of `Peeled`, for each connected graph in turn. `offsets` and `neighbours` are from `adjacency`.

    While it runs, `tip` holds the furthest leaf beyond each node, `heir` the child on the way to it, and `degree`
    how many neighbours are not yet peeled.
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
                reach[node] = max(
                    significance[node], _overhang(points, above, tip[node]) - radii[above] + caps[tip[node]]
                )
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

    for place in range(count):
        members[order[place]] = place
    columns = np.empty(count, np.int32), np.empty(count, np.bool_), np.empty(count), np.empty(count)
    for place in range(count):
        node = order[place]
        columns[0][place], columns[1][place] = members[parent[node]] if parent[node] >= 0 else -1, continues[node]
        columns[2][place], columns[3][place] = significance[node], reach[node]
    return order, starts[: objects + 1], columns[0], columns[1], columns[2], columns[3]
