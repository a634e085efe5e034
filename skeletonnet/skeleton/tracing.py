"""From a graph of short edges to ordered branches."""

import numpy as np

from skeletonnet.compiled import compiled
from skeletonnet.graph import Graph, adjacency

from .paths import Paths


def trace(graph: Graph) -> Paths:
    """Cut a graph at its ends and junctions. A limb runs from its junction outwards.

    Nodes are numbered in the array's order, and the result depends on positions alone.
    """
    order = np.lexsort(graph.points.T[::-1])
    rank = np.empty(len(order), np.int32)
    rank[order] = np.arange(len(order))
    offsets, neighbours, links = adjacency(rank[graph.edges], len(order))
    degrees = np.diff(offsets)
    seeds = np.concatenate([np.flatnonzero(wanted) for wanted in (degrees > 2, degrees < 2, degrees == 2)])
    path, bounds = _chains(offsets, neighbours, links, seeds)
    ends = np.unique(np.column_stack([path[bounds[:-1]], path[bounds[1:] - 1]]), return_inverse=True)[1]
    rows = order[path]
    return Paths(graph.points[rows], graph.radii[rows], bounds, graph.labels[rows[bounds[:-1]]], ends.reshape(-1, 2))


@compiled
def _chains(
    offsets: np.ndarray, neighbours: np.ndarray, links: np.ndarray, seeds: np.ndarray
) -> tuple[np.ndarray, np.ndarray]:
    """Walk from each seed in turn, along each edge not yet walked, for as long as the way does not fork or end.

    The first three arguments are from `adjacency`.

    Returns
    -------
    path : int ndarray
        The nodes of all chains, one chain after another.
    bounds : int ndarray
        Where each chain begins in `path`, and where the last one ends.
    """
    path, bounds = np.empty(len(links) + len(seeds), np.int64), np.zeros(len(links) + len(seeds) + 1, np.int64)
    walked = np.zeros(len(links) // 2, np.bool_)
    size = chains = 0
    for seed in seeds:
        if offsets[seed] == offsets[seed + 1]:
            path[size], size, chains = seed, size + 1, chains + 1
            bounds[chains] = size
        for _ in range(offsets[seed], offsets[seed + 1]):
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
                    slot = offsets[node] + 1 if links[offsets[node]] == edge else offsets[node]
            chains += 1
            bounds[chains] = size
    return path[:size], bounds[: chains + 1].copy()
