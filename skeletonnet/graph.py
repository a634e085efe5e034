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
        held = kept.take(self.edges)
        edges = rank.take(self.edges.compress(held[:, 0] & held[:, 1], axis=0))
        return type(self)(self.points.compress(kept, axis=0), self.radii[kept], self.labels[kept], edges)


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


@compiled
def chains(offsets: np.ndarray, neighbours: np.ndarray, links: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """Cut a graph, given by `adjacency`, at its ends and junctions.

    Chains start from the junctions if they can, then from the ends, and on a plain ring from its lowest node.

    Returns
    -------
    path : int32 ndarray
        The nodes of all chains, one chain after another.
    bounds : int ndarray
        Where each chain begins in `path`, and where the last one ends.
    """
    count = len(offsets) - 1
    path, bounds = np.empty(len(links) + count, np.int32), np.empty(len(links) + count + 1, np.int64)
    walked, passed = np.zeros(len(links) // 2, np.bool_), np.zeros(count, np.bool_)
    size = found = bounds[0] = 0
    for stage in range(3):
        for seed in range(count):
            degree = offsets[seed + 1] - offsets[seed]
            if passed[seed] or (degree <= 2 if stage == 0 else stage == 1 and degree == 2):
                continue
            passed[seed] = True
            if degree == 0:
                path[size], size, found = seed, size + 1, found + 1
                bounds[found] = size
            for _ in range(degree):
                slot = -1
                for other in range(offsets[seed], offsets[seed + 1]):  # the lowest neighbour first
                    if not walked[links[other]] and (slot < 0 or neighbours[other] < neighbours[slot]):
                        slot = other
                if slot < 0:
                    break
                path[size], size = seed, size + 1
                while not walked[links[slot]]:
                    edge, node = links[slot], neighbours[slot]
                    walked[edge], path[size], size = True, node, size + 1
                    if offsets[node + 1] - offsets[node] == 2:
                        slot, passed[node] = offsets[node] + (links[offsets[node]] == edge), True
                found += 1
                bounds[found] = size
    return path[:size], bounds[: found + 1].copy()


@inlined
def join(leaders: np.ndarray, a: int, b: int) -> bool:
    """Unite the sets of two nodes, each of which leads to its lowest member. Says whether they were apart."""
    while leaders[a] != a:
        leaders[a] = a = leaders[leaders[a]]
    while leaders[b] != b:
        leaders[b] = b = leaders[leaders[b]]
    leaders[max(a, b)] = min(a, b)
    return a != b


@inlined
def flatten(leaders: np.ndarray) -> None:
    """Make each node lead straight to the lowest member of its set."""
    for node in range(len(leaders)):
        leaders[node] = leaders[leaders[node]]


@compiled
def spanning_forest(edges: np.ndarray, count: int) -> tuple[np.ndarray, np.ndarray]:
    """Take the edges in their order, but none that would close a loop (Kruskal 1956).

    Returns
    -------
    taken : (E,) bool
    components : (count,) int32
        For each node, the lowest node that it is connected to.
    """
    leaders, taken = np.empty(count, np.int32), np.empty(len(edges), np.bool_)
    for node in range(count):
        leaders[node] = node
    for edge in range(len(edges)):
        taken[edge] = join(leaders, edges[edge, 0], edges[edge, 1])
    flatten(leaders)
    return taken, leaders
