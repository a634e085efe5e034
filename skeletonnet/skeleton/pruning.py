"""Remove short side branches."""

from heapq import heapify, heappop, heappush

import numpy as np

from skeletonnet.graph import spanning_forest

from .paths import Paths, lengths, take, to_graph
from .routes import longest_routes
from .tracing import trace


def prune(paths: Paths, metric: np.ndarray, length: float) -> Paths:
    """Drop the limbs shorter than `length` pixels, but not the ends of an object's longest route."""
    sizes = lengths(paths, metric)
    if not (sizes[paths.kinds == "limb"] < length).any():
        return paths
    # In a tree, going shortest first spares the longest path by itself. Loops can hide it.
    is_forest = spanning_forest(paths.ends.astype(np.int32), len(paths.degrees))[0].all()
    spared = np.zeros(len(paths), bool) if is_forest else _on_longest_routes(paths, metric, sizes, length)
    kept = _survivors(paths, sizes, length, spared)
    if kept.all():
        return paths
    pruned = trace(to_graph(take(paths, kept)))
    return pruned if is_forest else prune(pruned, metric, length)  # in a mesh, another route may now be found


def shave(paths: Paths, metric: np.ndarray, length: float) -> Paths:
    """Drop the limbs shorter than `length` pixels, whatever routes they lie on. Far quicker than `prune` in a mesh."""
    kept = _survivors(paths, lengths(paths, metric), length, np.zeros(len(paths), bool))
    return paths if kept.all() else trace(to_graph(take(paths, kept)))


def _on_longest_routes(paths: Paths, metric: np.ndarray, sizes: np.ndarray, length: float) -> np.ndarray:
    """Which branches lie on a longest route. One that is only a ring and its short spurs does not count."""
    spared, (branches, starts, offsets) = np.zeros(len(paths), bool), longest_routes(paths, metric)
    spared[branches] = True
    degrees = np.bincount(paths.ends[branches].ravel(), minlength=len(paths.degrees))
    for index in np.flatnonzero(np.maximum.reduceat(degrees[starts], offsets[:-1]) > 2):
        route = branches[offsets[index] : offsets[index + 1]]
        crossings = np.flatnonzero(degrees[starts[offsets[index] : offsets[index + 1]]] > 2)
        closes = degrees[paths.ends[route[-1]]].min() > 1
        tails = [route[: crossings[0]], route[:0] if closes else route[crossings[-1] :]]
        if all(sizes[tail].sum() < length for tail in tails):
            spared[route] = False
    return spared


def _survivors(paths: Paths, sizes: np.ndarray, length: float, spared: np.ndarray) -> np.ndarray:
    """Which branches stay if limbs go shortest first. A limb left alone at its junction grows into the next branch."""
    ends, degrees, kept = paths.ends.tolist(), paths.degrees.tolist(), np.ones(len(paths), bool)
    # The sum of the branches at each node: where two are left, it tells the other one.
    meeting = np.bincount(paths.ends.ravel(), np.repeat(np.arange(len(paths)), 2)).astype(int).tolist()
    # Each limb as its length, the node it hangs from, its last branch, and all its branches.
    limbs = [(sizes[one], ends[one][0], one, [one]) for one in np.flatnonzero(paths.kinds == "limb").tolist()]
    hanging = {limb[2] for limb in limbs}
    heapify(limbs)
    while limbs and limbs[0][0] < length:
        reach, node, last, members = heappop(limbs)
        if last not in hanging or spared[last]:
            continue
        hanging.remove(last)
        if degrees[node] > 2:
            degrees[node], meeting[node], kept[members] = degrees[node] - 1, meeting[node] - last, False
        elif degrees[node] == 2:
            onward = meeting[node] - last
            if onward in hanging:  # two limbs that meet are a whole line, and stay
                hanging.remove(onward)
            else:
                hanging.add(onward)
                heappush(limbs, (reach + sizes[onward], sum(ends[onward]) - node, onward, [*members, onward]))
    return kept
