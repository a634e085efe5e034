"""Radii where the points form no ring.

Their spread there is that of leaves and twigs. So it is held to what the nearest rings towards the root allow, by the
pipe model (Shinozaki et al. 1964): a limb is the thicker, the more it carries.
"""

import numpy as np
from scipy.sparse import csr_array
from scipy.sparse.csgraph import dijkstra

from skeletonnet.compiled import compiled
from skeletonnet.skeleton.paths import graph_rows, greatest, to_graph
from skeletonnet.skeleton.smoothing import blur

from .circles import Fit

_TAPER = 0.4  # a limb's radius goes as this power of the length of all that it carries
_SWELLING = 1.5  # a short run of rings that is wider than the model by more is chance
_SOME = 0.02  # of the points; fewer in rings say nothing of the rest
_MOSTLY = 0.85  # the share of rings in a long run
_SHORT_RUN, _LONG_RUN = 5, 100  # passes of blur, over about 5 and 20 spacings


def tapered(fit: Fit) -> np.ndarray:
    """The lines' radii."""
    paths = fit.paths
    sure = blur(fit.rings[:, None] * 1.0, paths.offsets, _SHORT_RUN)[:, 0] > 0.9
    is_tube = np.add.reduceat(sure, paths.offsets[:-1], dtype=int) > _MOSTLY * paths.sizes
    sure[paths.end_points] &= paths.at_tip & is_tube[:, None]  # a cut pipe keeps its width
    if fit.counts @ sure < _SOME * fit.counts.sum():
        return paths.radii
    share = blur(sure[:, None] * 1.0, paths.offsets, _LONG_RUN)[:, 0]
    graph, rows = to_graph(paths), graph_rows(paths)
    trust = np.zeros(len(graph.points), np.int64)
    trust[rows] = sure * (1 + (share > _MOSTLY))
    roots = rows[greatest(paths.radii * sure * share**2, paths.pieces[paths.ends[:, 0]][paths.owners])]
    links = csr_array((np.ones(len(graph.edges)), tuple(graph.edges.T)), (len(trust),) * 2)
    along, parents, _ = dijkstra(links, False, roots, True, min_only=True)
    return _held(np.argsort(along, kind="stable"), parents, graph.radii, trust)[rows]


@compiled
def _held(order: np.ndarray, parents: np.ndarray, radii: np.ndarray, trust: np.ndarray) -> np.ndarray:
    """In place. In `order`, parents come first. `trust` is 1 in a short run of rings, and 2 in a long one."""
    loads, scales = np.zeros(len(order)), np.empty(len(order))
    for index in range(len(order) - 1, -1, -1):
        node = order[index]
        loads[node] += 1
        if parents[node] >= 0:
            loads[parents[node]] += loads[node]
    for node in order:
        scales[node], weight = scales[parents[node]] if parents[node] >= 0 else np.inf, loads[node] ** _TAPER
        if trust[node] > (radii[node] > _SWELLING * scales[node] * weight):
            is_sure = trust[node] > 1 or scales[node] == np.inf
            scales[node] = radii[node] / weight if is_sure else max(radii[node] / weight, 0.9 * scales[node])
        else:
            radii[node] = min(radii[node], scales[node] * weight)
    return radii
