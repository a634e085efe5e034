"""Join the pieces that hidden parts leave, and open the loops that chance contacts close."""

import numpy as np
from scipy.spatial import KDTree

from skeletonnet.graph import spanning_forest
from skeletonnet.skeleton.gaps import facing_ends, lines_ahead, tips_of
from skeletonnet.skeleton.paths import Paths, greatest, lengths, take, to_graph
from skeletonnet.skeleton.tracing import trace

from .circles import Fit

SPACE = np.eye(3)

_END_TO_END, _END_TO_LINE = (10, 12), (6, 6)  # the widest gaps: so many spacings, and so many radii more
_BASE = 0.7  # of its piece's greatest radius; a thinner end is a twig's, and points at others by chance
_FRAGMENT = 0.15  # of the points of the piece that it joins, at most
_NEAR = 0.1  # of that piece's extent
_LIMB = 0.5  # of those points; a piece between a fragment and this joins only what it nearly touches
_TOUCHING = 8  # spacings
_SPECK = 8  # points; a piece with fewer that joins nothing is strays
_TUBE = 2.0  # spacings of radius, from which an end is sure enough of its heading to close a loop
_ROUND = 0.45  # the share of a loop's weakest branch that must be rings
_HOLE = 2.0  # the same for a way with no rings, round a hole in the wall of a fork, in both radii
_BARE = 4.5  # points for each spacing of length and of radius; a whole tube has 2π
_RUNG = 2.0  # spacings more than the mean radius of its junctions, which is about that of both tubes


def bridged(fit: Fit) -> Paths:
    """Ends that face each other are joined; then bases to the line ahead; then small pieces to whatever is nearest."""
    paths = fit.paths
    graph, (tips, headings), of_points = (
        to_graph(paths),
        tips_of(paths, SPACE),
        paths.pieces[paths.ends[:, 0]][paths.owners],
    )
    pieces = np.unique(spanning_forest(graph.edges, len(graph.points))[1], return_inverse=True)[1]
    counts, widest = np.bincount(of_points, fit.counts), graph.radii[greatest(graph.radii, pieces)]

    def gaps(pairs: np.ndarray) -> np.ndarray:
        return np.linalg.norm(graph.points[pairs[:, 0]] - graph.points[pairs[:, 1]], axis=1)

    facing = np.zeros((0, 2), int)
    for least in np.unique(2 ** np.floor(np.log2(np.maximum(graph.radii[tips], 1))))[::-1]:  # thick ends reach further
        thick = graph.radii[tips] >= least * (least > 1)
        facing = np.concatenate(
            [facing, facing_ends(graph, tips[thick], headings[thick], _END_TO_END[0] + 2 * _END_TO_END[1] * least)]
        )
    facing = facing[gaps(facing) < _END_TO_END[0] + _END_TO_END[1] * graph.radii[facing].min(axis=1, initial=np.inf)]
    facing = facing[np.argsort(gaps(facing), kind="stable")]
    facing = facing[np.isin(np.arange(facing.size), np.unique(facing, return_index=True)[1]).reshape(-1, 2).all(axis=1)]
    bases = (graph.radii[tips] >= np.maximum(_BASE * widest[pieces[tips]], 1)) & ~np.isin(tips, facing)
    ahead = [
        pair
        for tip, heading in zip(tips[bases], headings[bases], strict=True)
        for pair in lines_ahead(graph, tip[None], heading[None], _END_TO_LINE[0] + _END_TO_LINE[1] * graph.radii[tip])
    ]
    edges = np.concatenate([facing, np.reshape(ahead, (-1, 2))]).astype(np.int32)
    taken, groups = spanning_forest(pieces[edges].astype(np.int32), len(counts))
    taken[: len(facing)] |= graph.radii[facing].min(axis=1, initial=np.inf) >= _TUBE
    loose, groups = _fragments(
        graph.points,
        np.append(tips, paths.ends[paths.sizes == 1, 0]),
        groups[pieces],
        np.bincount(groups, counts, len(counts)),
    )
    joined = graph._replace(edges=np.concatenate([graph.edges, edges[taken], loose]).astype(np.int32))
    return trace(joined.take(groups))


def _fragments(
    points: np.ndarray, tips: np.ndarray, groups: np.ndarray, counts: np.ndarray
) -> tuple[np.ndarray, np.ndarray]:
    """Edges from the tips of small groups to their nearest neighbours, and which points stay (after Borůvka 1926)."""
    edges, count = [np.zeros((0, 2), np.int64)], len(counts)
    shares = counts / counts.max()  # of each group's largest piece
    if (shares[groups] >= _LIMB).all():
        return edges[0], np.ones(len(points), bool)
    reach = _NEAR * np.linalg.norm(np.ptp(points[groups == counts.argmax()], axis=0))
    while len(tips := tips[shares[groups[tips]] < _LIMB]):
        # Each round asks the groups that differ from a tip's own in one bit, so that its own points never answer.
        away, targets, ranks = (
            np.full(len(tips), np.inf),
            np.zeros(len(tips), int),
            np.unique(groups, return_inverse=True)[1],
        )
        for bit, side in np.ndindex(int(ranks.max()).bit_length(), 2):
            asking, others = np.flatnonzero(ranks[tips] >> bit & 1 == side), np.flatnonzero(ranks >> bit & 1 != side)
            gaps, found = KDTree(points[others], balanced_tree=False).query(
                points[tips[asking]], distance_upper_bound=reach
            )
            nearer = gaps < away[asking]
            away[asking[nearer]], targets[asking[nearer]] = gaps[nearer], others[found[nearer]]
        away[(shares[groups[tips]] >= _FRAGMENT) & (away > _TOUCHING)] = np.inf
        best = greatest(-away, np.unique(groups[tips], return_inverse=True)[1])
        best = best[np.argsort(away[best], kind="stable")][: np.isfinite(away[best]).sum()]
        if not len(best):
            break
        pairs = np.column_stack([tips[best], targets[best]])
        taken, merged = spanning_forest(groups[pairs].astype(np.int32), count)
        edges.append(pairs[taken])
        np.maximum.at(shares, merged, shares.copy())
        groups, counts = merged[groups], np.bincount(merged, counts, count)
    return np.concatenate(edges), counts[groups] >= _SPECK


def opened(fit: Fit, is_even: bool) -> Paths:
    """Without the rungs between tubes that touch, and cut open where a loop runs through foliage."""
    paths = fit.paths
    sizes, rings = (
        lengths(paths, SPACE),
        np.add.reduceat(np.maximum(fit.rings * fit.counts, fit.flat), paths.offsets[:-1])
        / np.add.reduceat(fit.counts + 1, paths.offsets[:-1]),
    )
    around, is_round = (
        paths.radii[paths.end_points],
        np.add.reduceat(fit.rings, paths.offsets[:-1], dtype=int) > 0.3 * paths.sizes,
    )
    is_hole = ~is_round & (np.add.reduceat(fit.flat, paths.offsets[:-1]) < _BARE * sizes * around.mean(axis=1))
    is_rung = paths.at_junction.all(axis=1) & (sizes < np.where(is_hole, _HOLE, 0.5) * around.sum(axis=1) + _RUNG)
    order = np.lexsort((-rings, is_rung))
    closes = np.zeros(len(paths), bool)
    closes[order] = ~spanning_forest(paths.ends[order].astype(np.int32), len(paths.degrees))[0]
    closes &= paths.sizes > 1
    paths = take(paths, kept := ~(closes & is_rung))
    graph, cut = to_graph(paths), np.flatnonzero((closes & (rings < _ROUND) & (not is_even))[kept])
    counts = fit.counts[np.repeat(kept, fit.paths.sizes)] + 1e9 * np.isin(
        np.arange(len(paths.points)), paths.end_points[:, 1]
    )
    weakest = greatest(-counts, paths.owners)[cut]
    return trace(graph._replace(edges=np.delete(graph.edges, weakest - cut, axis=0)))
