"""A line drawing as a graph of short straight edges, in any number of dimensions, and the walks that graphs need."""

from typing import NamedTuple, Self

import numpy as np

from .compiled import compiled, inlined


class Graph(NamedTuple):
    """Points in an array's index order, and the edges between them."""

    points: np.ndarray  # (N, D)
    radii: np.ndarray  # in pixels; NaN where unknown
    labels: np.ndarray  # int32
    edges: np.ndarray  # (E, 2) int32

    def degrees(self) -> np.ndarray:
        """How many edges meet at each point."""
        return np.bincount(self.edges.ravel(), minlength=len(self.points))

    def take(self, kept: np.ndarray) -> Self:
        """The points for which `kept` holds, and the edges among them."""
        rank = np.cumsum(kept, dtype=np.int32) - 1
        edges = rank[self.edges[kept[self.edges[:, 0]] & kept[self.edges[:, 1]]]]
        return type(self)(self.points[kept], self.radii[kept], self.labels[kept], edges)


@compiled
def adjacency(edges: np.ndarray, count: int) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
    """Who neighbours whom, among `count` nodes.

    Returns
    -------
    offsets : (count + 1,) int32
        Node i owns the slots from ``offsets[i]`` up to ``offsets[i + 1]``.
    neighbours, links : (2 E,) int32
        For each slot, the node at the far end, and the row of `edges` that leads there.
    """
    offsets = np.zeros(count + 1, np.int32)
    for edge in range(len(edges)):
        offsets[edges[edge, 0]] += 1
        offsets[edges[edge, 1]] += 1
    for node in range(count):
        offsets[node + 1] += offsets[node]
    neighbours, links = np.empty(2 * len(edges), np.int32), np.empty(2 * len(edges), np.int32)
    for edge in range(len(edges)):
        for side in range(2):
            node = edges[edge, side]
            offsets[node] -= 1
            neighbours[offsets[node]], links[offsets[node]] = edges[edge, 1 - side], edge
    return offsets, neighbours, links


@inlined
def _root(leader: np.ndarray, node: int) -> int:
    while leader[node] != node:
        leader[node] = leader[leader[node]]
        node = leader[node]
    return node


@compiled
def spanning_forest(edges: np.ndarray, count: int) -> tuple[np.ndarray, np.ndarray]:
    """Take the edges in their order, but none that would close a loop (Kruskal 1956).

    Returns
    -------
    taken : (E,) bool
    components : (count,) int32
        For each node, the lowest node that it is connected to.
    """
    leader, taken = np.empty(count, np.int32), np.zeros(len(edges), np.bool_)
    for node in range(count):
        leader[node] = node
    for edge in range(len(edges)):
        a, b = _root(leader, edges[edge, 0]), _root(leader, edges[edge, 1])
        taken[edge], leader[max(a, b)] = a != b, min(a, b)
    for node in range(count):
        leader[node] = leader[leader[node]]
    return taken, leader
