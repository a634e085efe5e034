"""A skeleton as trees that grow from roots, and what is measured on those."""

from typing import NamedTuple

import numpy as np

from skeletonnet.compiled import compiled

from .measures import Table, true_lengths, true_sizes
from .paths import Paths, cut, gather, greatest, in_order, lengths, ranges, steps, travelled
from .somas import Somas, as_hubs, find_somas
from .transform import Transform

_SAME_PLACE = 2.0  # pixels, and a radius more: a root this near to a node lies on it
_AIM = 6.0  # pixels, and two radii more: the stretch of a branch that gives its direction
_TWIG = 0.5  # of its piece's greatest radius: a free end that is thinner is not that of the trunk
_AS_WIDE = 0.9  # of the widest free end's radius: noise could make any of those the widest


class Tree(NamedTuple):
    """Branches that run away from their roots, each after its parent. One that closes a loop has no children."""

    paths: Paths
    parents: np.ndarray  # -1 for a branch from a root
    orders: np.ndarray
    sources: np.ndarray  # the branch that each was, or was part of, before
    centres: np.ndarray  # for each branch, the point that its Sholl radii are measured from
    from_soma: np.ndarray  # for each branch, whether it starts at the centre of a soma


def grow(paths: Paths, metric: np.ndarray, at: np.ndarray | None = None) -> Tree:
    """Root each connected part nearest to one of the points `at`; or else at its soma, or at its trunk's free end."""
    pieces = paths.pieces[paths.ends[:, 0]][paths.owners]
    widest = greatest(np.nan_to_num(paths.radii), pieces)
    somas = find_somas(paths, metric, pieces, widest) if len(paths) and paths.has_radii else None
    places, centres, at_soma = _roots(paths, metric, pieces, widest, somas, at)
    split, roots, sources = cut(paths, places)
    if somas is not None and at_soma.any():
        covered = somas.covers & at_soma[pieces]
        doubled = np.setdiff1d(places, paths.end_points)  # the points at which a branch was cut
        old_rows = np.sort(np.append(np.arange(len(covered)), doubled))
        split, nodes, kept = as_hubs(split, covered[old_rows], roots[at_soma], somas.centres[at_soma], metric)
        roots = nodes[roots]
        sources = sources[kept]

    ends, parents, orders, _ = shortest_ways(split, lengths(split, metric), roots)
    owners = pieces[paths.offsets[sources]]
    order = np.lexsort((orders, owners))
    rank = np.append(np.argsort(order), -1)
    backwards = (ends[:, 0] != split.ends[:, 0]).astype(int)[order]
    rows = ranges(split.end_points[order, backwards], split.sizes[order], 1 - 2 * backwards)
    turned = in_order(gather(split, rows, split.sizes[order], split.labels[order], ends[order]))
    from_soma = at_soma[owners] & (parents < 0)
    return Tree(turned, rank[parents[order]], orders[order], sources[order], centres[owners[order]], from_soma[order])


def _roots(
    paths: Paths, metric: np.ndarray, pieces: np.ndarray, widest: np.ndarray, somas: Somas | None, at: np.ndarray | None
) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
    """For each piece, the row of its root, the point from which its Sholl radii count, and whether that is a soma."""
    if at is None:
        rows = _trunk_ends(paths, metric, pieces, widest)
    else:
        from scipy.spatial import KDTree

        away, targets = KDTree(at @ metric).query(paths.points @ metric)
        rows = greatest(-away, pieces)
    places = snapped(paths, metric, rows)
    centres = paths.points[places]
    at_soma = np.zeros(len(rows), bool)
    if somas is not None:
        at_soma = somas.is_soma if at is None else somas.covers[rows]
        places[at_soma] = widest[at_soma]
        centres[at_soma] = somas.centres[at_soma]
    if at is not None:  # the pieces of a broken cell share the root of the nearest
        used = np.unique(targets[rows], return_inverse=True)[1]
        centres = centres[greatest(-away[rows], used)[used]]
    return places, centres, at_soma


def _trunk_ends(paths: Paths, metric: np.ndarray, pieces: np.ndarray, widest: np.ndarray) -> np.ndarray:
    """For each piece, the row of its widest free end; of several as wide, the one furthest from the other ends."""
    radii = np.nan_to_num(paths.radii, nan=1.0)
    tips = paths.end_points[paths.at_tip]
    owners = pieces[tips]
    # An end is as wide as the half of its branch that it lies on.
    halves = np.maximum(paths.sizes[paths.owners[tips]] // 2, 1)
    ways = np.broadcast_to([1, -1], paths.ends.shape)[paths.at_tip]
    widths = np.add.reduceat(radii[ranges(tips, halves, ways)], np.cumsum(halves) - halves) / halves
    widest_end = np.zeros(len(widest))
    np.maximum.at(widest_end, owners, widths)
    is_wide = widths >= _AS_WIDE * widest_end[owners]

    # A trunk that frays into loops has no free end. Any of its points may then stand for that.
    has_loops = np.bincount(paths.pieces[paths.ends[:, 0]]) >= np.bincount(paths.pieces)
    is_frayed = has_loops & (widest_end > 0) & (widest_end < _TWIG * radii[widest])
    trunks = np.flatnonzero(is_frayed[pieces] & (radii >= _TWIG * radii[widest][pieces]))
    is_wide &= ~is_frayed[owners]
    rows = np.append(tips[is_wide], trunks)

    sums = np.column_stack([np.bincount(owners, column, len(widest)) for column in paths.points[tips].T])
    middles = sums[pieces[rows]] / np.bincount(owners)[pieces[rows], None]
    remoteness = np.linalg.norm((paths.points[rows] - middles) @ metric, axis=1)
    # Both ends of a plain line are equally far from their middle, and then the wider one counts.
    best = rows[greatest(remoteness + 1e-6 * np.append(widths[is_wide], radii[trunks]), pieces[rows])]
    ends = widest.copy()
    ends[pieces[best]] = best
    return ends


def tree_table(tree: Tree, transform: Transform) -> Table:
    """The columns that `Skeleton.table` gains."""
    strahler, distances = _accumulate(
        tree.parents, np.add.reduceat(true_sizes(tree.paths, transform)[0], tree.paths.offsets[:-1])
    )
    leaving, arriving = _headings(tree.paths, transform.metric)
    cosines = np.einsum("ij,ij->i", leaving, arriving[tree.parents]).clip(-1, 1)
    angles = np.where(tree.parents >= 0, np.degrees(np.arccos(cosines)), np.nan)
    columns = tree.parents.copy(), tree.orders.copy(), strahler, distances, angles
    return dict(zip(("parent", "order", "strahler", "distance", "angle"), columns, strict=True))


def sholl_distances(tree: Tree, transform: Transform) -> np.ndarray:
    """How far each point lies from its root, in a straight line."""
    return true_lengths(transform, tree.centres[tree.paths.owners], tree.paths.points)


def sholl(tree: Tree, transform: Transform, radii: np.ndarray, groups: np.ndarray) -> np.ndarray:
    """(groups, radii): how often the branches of each group cross each sphere (Sholl 1953)."""
    paths, order = tree.paths, np.argsort(radii)
    passed = np.searchsorted(radii[order], sholl_distances(tree, transform), "right")  # the spheres within each point
    rows = np.flatnonzero((passed[1:] != passed[:-1]) & (paths.owners[1:] == paths.owners[:-1]))
    counts = np.zeros((groups.max(initial=-1) + 1, len(radii) + 1), int)
    for bound, change in ((np.minimum, 1), (np.maximum, -1)):
        np.add.at(counts, (groups[paths.owners[rows]], bound(passed[rows], passed[rows + 1])), change)
    return counts.cumsum(axis=1)[:, np.argsort(order)]


def snapped(paths: Paths, metric: np.ndarray, rows: np.ndarray) -> np.ndarray:
    """Each row, or the nearer end of its branch if that is close."""
    branches, along = paths.owners[rows], travelled(paths, steps(paths, metric))
    ends = paths.end_points[branches]
    apart = abs(along[ends] - along[rows, None])
    is_close = apart.min(axis=1) < _SAME_PLACE + np.nan_to_num(paths.radii[rows])
    return np.where(is_close, ends[np.arange(len(rows)), apart.argmin(axis=1)], rows)


def shortest_ways(paths: Paths, sizes: np.ndarray, roots: np.ndarray) -> tuple[np.ndarray, ...]:
    """Each branch's ends, the one nearer its root first, its parent and its order; and the branch to each node."""
    from scipy.sparse import csr_array
    from scipy.sparse.csgraph import dijkstra

    count, pairs = len(paths.degrees), np.sort(paths.ends, axis=1)
    if not count:
        return pairs, roots, roots, roots
    shortest = greatest(-sizes, np.unique(pairs @ [count, 1], return_inverse=True)[1])  # of parallel branches
    graph = csr_array((sizes[shortest] + 1e-6, tuple(pairs[shortest].T.astype(np.int32))), (count, count))
    reached, before, _ = dijkstra(graph, False, roots, True, min_only=True)
    ends = np.where((reached[paths.ends[:, 0]] > reached[paths.ends[:, 1]])[:, None], paths.ends[:, ::-1], paths.ends)
    arriving, leading = np.full(count, -1), shortest[before[ends[shortest, 1]] == ends[shortest, 0]]
    arriving[ends[leading, 1]] = leading
    parents = arriving[ends[:, 0]]
    return ends, parents, _depths(parents, np.argsort(reached[ends[:, 0]])), arriving


def _headings(paths: Paths, metric: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """The unit directions in which each branch leaves its start and reaches its end, outside their discs."""
    along, found = np.cumsum(moves := steps(paths, metric)) - moves, []
    first, last = paths.end_points.T
    for row, way in ((first, 1), (last, -1)):
        radii, size = np.nan_to_num(paths.radii[row], nan=0.5), along[last] - along[first]
        near = np.minimum(1.5 * radii + 1, size / 3)
        a, b = (
            np.searchsorted(along, along[row] + way * far).clip(first, last) for far in (near, near + _AIM + 2 * radii)
        )
        heading = way * (paths.points[b] - paths.points[np.where(a == b, row, a)]) @ metric
        with np.errstate(invalid="ignore"):
            found.append(heading / np.linalg.norm(heading, axis=1, keepdims=True))
    return found[0], found[1]


@compiled
def _depths(parents: np.ndarray, order: np.ndarray) -> np.ndarray:
    """From 1 at the roots. In `order`, parents come first."""
    depths = np.empty(len(parents), np.int64)
    for branch in order:
        depths[branch] = depths[parents[branch]] + 1 if parents[branch] >= 0 else 1
    return depths


@compiled
def _accumulate(parents: np.ndarray, distances: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """Strahler's (1957) numbers; and the branches' lengths, in place, as distances from the root to their far ends."""
    count = len(parents)
    highest, rivals, numbers = np.zeros(count, np.int64), np.zeros(count, np.int64), np.empty(count, np.int64)
    for branch in range(count - 1, -1, -1):
        numbers[branch], parent = highest[branch] + (rivals[branch] != 1), parents[branch]
        if parent >= 0 and numbers[branch] >= highest[parent]:
            rivals[parent] = rivals[parent] + 1 if numbers[branch] == highest[parent] else 1
            highest[parent] = numbers[branch]
    for branch in range(count):
        distances[branch] += distances[parents[branch]] if parents[branch] >= 0 else 0.0
    return numbers, distances
