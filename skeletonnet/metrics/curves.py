"""How near one set of lines is to another, in any number of dimensions."""

import numpy as np
from scipy.spatial import KDTree

from skeletonnet.graph import Graph


def curve_scores(found: Graph, truth: Graph, unit: float = 1.0) -> dict[str, float]:
    """The Chamfer distance and the F of the free ends within 4, both in `unit`; and the relative error of length."""
    ours, theirs = (sampled(graph, unit / 4) for graph in (found, truth))
    if not (len(ours) and len(theirs)):
        raise ValueError("A skeleton with no lines cannot be scored.")
    tips = [graph.points[graph.degrees() == 1] for graph in (found, truth)]
    precision, recall = ((KDTree(b).query(a)[0] <= 4 * unit).sum() / max(len(a), 1) for a, b in (tips, tips[::-1]))
    return {
        "Chamfer": (KDTree(ours).query(theirs)[0].mean() + KDTree(theirs).query(ours)[0].mean()) / unit,
        "Tips F@4": 2 * precision * recall / max(precision + recall, 1e-9),
        "Length": _sizes(found).sum() / max(_sizes(truth).sum(), 1e-300) - 1,
    }


def _sizes(graph: Graph) -> np.ndarray:
    return np.linalg.norm(np.diff(graph.points[graph.edges], axis=1)[:, 0], axis=1)


def sampled(graph: Graph, step: float) -> np.ndarray:
    """Points about `step` apart along the edges, and any that have no edge."""
    counts = np.ceil(_sizes(graph) / step).astype(int).clip(1)
    starts, ends = np.repeat(graph.points[graph.edges], counts, axis=0).transpose(1, 0, 2)
    shares = (np.arange(counts.sum()) - np.repeat(np.cumsum(counts) - counts, counts) + 0.5) / np.repeat(counts, counts)
    return np.concatenate([starts + shares[:, None] * (ends - starts), graph.points[graph.degrees() == 0]])
