"""Lines for a map of scores: the cheapest ways along its crests propose them, and the best subtree stays."""

import cv2
import numpy as np

from .selection import best_nodes

_OFF_CREST = 10  # times the cost of a step
_LEAST_WORTH = 1.5  # an object whose best lines pass the threshold by less in all, in pixels, has none
_STEPS = np.array([(0, 1), (1, 0), (1, 1), (1, -1)])


def ridge_trees(score: np.ndarray, crests: np.ndarray, objects: np.ndarray, threshold: float) -> np.ndarray:
    """The pixels of at most one connected tree in each object.

    It takes in the `crests` that pass the threshold by more than the way to them falls short of it.
    """
    from scipy.sparse import csgraph, csr_array

    if not objects.any():
        return objects
    cells, values, on_crest = np.argwhere(objects), score[objects].astype(float).clip(0), crests[objects]
    numbers = np.full(np.add(objects.shape, 2), -1)
    numbers[1:-1, 1:-1][objects] = np.arange(len(cells))
    neighbours = np.array([numbers[*(cells + 1 + step).T] for step in _STEPS])
    steps, origins = np.nonzero(neighbours >= 0)
    targets, costs = neighbours[steps, origins], np.where(on_crest, 1, _OFF_CREST) / (values + 0.05)
    lengths = (costs[origins] + costs[targets]) * np.hypot(*_STEPS.T)[steps]

    owners, cheapest = cv2.connectedComponents(objects.view(np.uint8))[1][objects], np.argsort(costs, kind="stable")
    roots = cheapest[np.unique(owners[cheapest], return_index=True)[1]]
    distances, parent, root = csgraph.dijkstra(
        csr_array((lengths, (origins, targets)), (len(cells),) * 2), False, roots, True, min_only=True
    )
    order = np.argsort(-distances, kind="stable")  # children first
    rank = np.argsort(order).astype(np.int32)
    worth = np.where(on_crest, values - threshold, np.minimum(values - threshold, 0) - 1e-3)[order]
    kept = best_nodes(np.where(parent < 0, np.int32(-1), rank[parent.clip(0)])[order], worth)[rank]
    lines = np.zeros(objects.shape, bool)
    lines[objects] = kept & (worth[rank[root]] > _LEAST_WORTH)
    return lines
