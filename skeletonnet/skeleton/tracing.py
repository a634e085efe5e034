"""From a graph of short edges to ordered branches."""

import numpy as np

from skeletonnet.graph import Graph, adjacency, chains

from .paths import Paths, end_rows, renumbered


def trace(graph: Graph, is_sorted: bool = False) -> Paths:
    """Cut a graph at its ends and junctions. A limb runs from its junction outwards.

    Nodes are numbered in the array's order, and the result depends on positions alone. It saves time to know that the
    graph's points are in that order already.
    """
    if not is_sorted:
        order = np.lexsort(graph.points.T[::-1])
        rank = np.empty(len(order), np.int32)
        rank[order] = np.arange(len(order))
        graph = Graph(graph.points.take(order, axis=0), graph.radii[order], graph.labels[order], rank[graph.edges])
    rows, bounds = chains(*adjacency(graph.edges, len(graph.points)))
    ends = renumbered(rows[end_rows(bounds)])
    return Paths(graph.points.take(rows, axis=0), graph.radii.take(rows), bounds, graph.labels[rows[bounds[:-1]]], ends)
