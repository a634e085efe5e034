"""The longest route through each object of a skeleton."""

from typing import NamedTuple

import numpy as np

from skeletonnet.compiled import compiled, inlined
from skeletonnet.graph import adjacency, spanning_forest

from .paths import Paths, lengths

_LEAST_COIL = 8  # radii of its junction; a shorter loop is a hole in the body, not the body come round to itself
_MOST_STEPS = 200_000  # for one object: a few milliseconds


class Routes(NamedTuple):
    """One route for each object, one after another."""

    branches: np.ndarray  # in the order walked
    starts: np.ndarray  # the node from which each is entered
    offsets: np.ndarray  # where each object's route begins


def longest_routes(paths: Paths, metric: np.ndarray, worth: np.ndarray | None = None) -> Routes:
    """The longest route that takes no branch twice. It may go round a coil, but passes a hole on one side.

    No quick way to it is known once there are loops, so all routes are tried. Where that takes too many steps,
    as in a mesh, the best so far is taken. It is no shorter than the shortest way between any two nodes.
    With `worth`, that counts in place of each branch's length.
    """
    ends, sizes, count = (
        paths.ends.astype(np.int32),
        lengths(paths, metric) if worth is None else worth,
        len(paths.degrees),
    )
    order = np.argsort(-sizes, kind="stable")
    in_tree = np.empty(len(paths), bool)
    in_tree[order], objects = spanning_forest(ends[order], count)
    members = np.argsort(objects, kind="stable")
    bounds = np.append(np.flatnonzero(objects[members] == members), count)
    looped = np.isin(members[bounds[:-1]], objects[ends[~in_tree, 0]])
    least_coil = _LEAST_COIL * np.nan_to_num(paths.radii[paths.node_points])
    return Routes(*_search(*adjacency(ends, count), sizes, least_coil, in_tree, members, bounds, looped))


@compiled
def _search(
    offsets: np.ndarray,
    neighbours: np.ndarray,
    links: np.ndarray,
    sizes: np.ndarray,
    least_coil: np.ndarray,
    in_tree: np.ndarray,
    members: np.ndarray,
    bounds: np.ndarray,
    looped: np.ndarray,
) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
    """Depth first. Gives the columns of `Routes`; the first three arguments are from `adjacency`.

    Object i has the nodes ``members[bounds[i]:bounds[i + 1]]``. Two searches of its spanning tree come first: the
    furthest node from anywhere is one end of the tree's longest path. Then, if it is `looped`, one from each node.

    At each depth of the route under way, `at` holds the node, `slots` the next slot to try, `taken` the branch that
    leads on, `along` the length so far, and `earlier` what `reached` held for the node. `reached` is the length at
    which the route last passed each node, or -1.
    """
    total = len(sizes)
    branches, starts, results = np.empty(total, np.int64), np.empty(total, np.int64), np.zeros(len(bounds), np.int64)
    at, slots, taken = np.empty(total + 1, np.int64), np.empty(total + 1, np.int64), np.empty(total + 1, np.int64)
    along, earlier = np.zeros(total + 1), np.full(total + 1, -1.0)
    reached, used = np.full(len(least_coil), -1.0), np.zeros(total, np.bool_)
    for index in range(len(looped)):
        first, furthest, best, steps = results[index], members[bounds[index]], -1.0, 0
        for attempt in range(2 + looped[index] * (bounds[index + 1] - bounds[index])):
            start = furthest if attempt < 2 else members[bounds[index] + attempt - 2]
            at[0], slots[0], reached[start], depth, copied = start, offsets[start], 0.0, 0, 0
            while depth >= 0:
                node, slot = at[depth], slots[depth]
                if slot == offsets[node + 1] or (attempt >= 2 and steps > _MOST_STEPS):
                    reached[node], depth = earlier[depth], depth - 1
                    if depth >= 0:
                        used[taken[depth]], copied = False, min(copied, depth)
                    continue
                slots[depth] += 1
                link, other, length = links[slot], neighbours[slot], along[depth] + sizes[links[slot]]
                if used[link] or (attempt < 2 and not in_tree[link]):
                    continue
                steps += 1
                is_hole = reached[other] >= 0 and length - reached[other] < least_coil[other]
                if is_hole and reached[other] > 0:
                    continue
                taken[depth] = link
                if length > best:
                    _copy_route(taken, at, copied, depth + 1, branches[first:], starts[first:])
                    best, furthest, results[index + 1], copied = length, other, first + depth + 1, depth
                if not is_hole:  # a small ring is a route by itself, but no part of a longer one
                    used[link], depth = True, depth + 1
                    at[depth], slots[depth], along[depth], earlier[depth] = (
                        other,
                        offsets[other],
                        length,
                        reached[other],
                    )
                    reached[other] = length
    return branches[: results[-1]], starts[: results[-1]], results


@inlined
def _copy_route(
    taken: np.ndarray, at: np.ndarray, begin: int, end: int, branches: np.ndarray, starts: np.ndarray
) -> None:
    for step in range(begin, end):
        branches[step], starts[step] = taken[step], at[step]
