"""The soma of a neuron, or the bulb of a root: a round place much wider than all that leaves it."""

from typing import NamedTuple

import numpy as np

from skeletonnet.graph import spanning_forest

from .paths import Paths, greatest, ranges, renumbered, take

_WIDER = 1.5  # times the radius of its limbs; where tubes of one width cross, a ball of 1.41 radii fits
_GRID = 1.5  # pixels more, so that a knot in a thin line is no soma
_LONGEST = 3.5  # radii: the wide part of an ellipse 2.5 times as long as broad. A longer one is a trunk.
_NEAR = 4.0  # radii within which that part is looked for; what is wide further off is another place
_LIMB = 2.0  # radii from the centre that some line must reach, which no corner of a square or a triangle does
_MIDDLE = 0.9  # of the greatest radius: the points whose mean is the centre


class Somas(NamedTuple):
    """The widest place of each connected part."""

    centres: np.ndarray
    is_soma: np.ndarray
    covers: np.ndarray  # for each point of the paths, whether it lies in a soma


def find_somas(paths: Paths, metric: np.ndarray, pieces: np.ndarray, widest: np.ndarray) -> Somas:
    """Of paths that have radii, given each point's connected part, and each part's widest row."""
    radii = paths.radii[widest]
    from_widest = _distances(paths.points, paths.points[widest].take(pieces, axis=0), metric)
    has_limbs = np.bincount(pieces, from_widest > (_LIMB * radii + _GRID)[pieces]) > 0

    # Only the points near the widest one matter from here on.
    near = np.flatnonzero(from_widest <= (_NEAR * radii)[pieces])
    points = paths.points[near]
    sizes = paths.radii[near]
    owners = pieces[near]
    is_wide = _WIDER * sizes + _GRID > radii[owners]
    one_end = greatest(np.where(is_wide, from_widest[near], -1), owners)
    from_one_end = _distances(points, points[one_end[owners]], metric)
    other_end = greatest(np.where(is_wide, from_one_end, -1), owners)
    has_limbs &= np.bincount(owners, ~is_wide) > 0
    is_soma = has_limbs & (from_one_end[other_end] < _LONGEST * radii)

    # Three balls stand for a long soma.
    is_within = from_widest[near] <= radii[owners]
    is_within |= from_one_end <= sizes[one_end[owners]]
    is_within |= _distances(points, points[other_end[owners]], metric) <= sizes[other_end[owners]]
    covers = np.zeros(len(pieces), bool)
    covers[near] = is_within & is_soma[owners]
    is_soma &= np.bincount(pieces, ~covers) > 0
    covers &= is_soma[pieces]

    weights = is_wide * np.maximum(sizes - _MIDDLE * radii[owners], 1e-12)
    sums = np.column_stack([np.bincount(owners, weights * column) for column in points.T])
    return Somas(sums / np.bincount(owners, weights)[:, None], is_soma, covers)


def _distances(points: np.ndarray, others: np.ndarray, metric: np.ndarray) -> np.ndarray:
    offsets = (points - others) @ metric
    return np.sqrt(np.einsum("ij,ij->i", offsets, offsets))


def as_hubs(
    paths: Paths, covered: np.ndarray, roots: np.ndarray, centres: np.ndarray, metric: np.ndarray
) -> tuple[Paths, np.ndarray, np.ndarray]:
    """Make each soma one node, from which every limb runs straight to where it leaves.

    `roots` are a node in each soma, `centres` are where those move, and `covered` says which points lie in one.

    Returns
    -------
    paths : Paths
        Without the branches that lay wholly within.
    nodes : int ndarray
        The new number of each old node that is left, or was merged.
    kept : bool ndarray
        Which of the old branches are left.
    """
    is_within = np.logical_and.reduceat(covered, paths.offsets[:-1])
    groups = spanning_forest(paths.ends[is_within].astype(np.int32), len(paths.degrees))[1]
    soma_of_group = np.full(len(groups), -1)
    soma_of_group[groups[roots]] = np.arange(len(roots))
    soma_at = soma_of_group[groups]
    merged = np.where(soma_at >= 0, groups, np.arange(len(groups)))
    kept = ~(is_within & (soma_at[paths.ends[:, 0]] >= 0))

    ends = merged[paths.ends[kept]]
    nodes = np.searchsorted(np.unique(ends), merged)
    limbs = take(paths, kept)
    hubs = np.column_stack([centres, paths.radii[paths.node_points[roots]]])
    samples, sizes = _with_spokes(limbs, covered[kept[paths.owners]], soma_at[paths.ends[kept]], hubs, metric)
    offsets = np.append(0, np.cumsum(sizes))
    return Paths(samples[:, :-1], samples[:, -1], offsets, limbs.labels, renumbered(ends)), nodes, kept


def _with_spokes(
    paths: Paths, covered: np.ndarray, somas: np.ndarray, hubs: np.ndarray, metric: np.ndarray
) -> tuple[np.ndarray, np.ndarray]:
    """The points, each with its radius, and the branches' sizes. `somas` is (B, 2): each end's row of `hubs`, or -1."""
    samples = np.column_stack([paths.points, paths.radii])
    rows = np.arange(len(samples))
    first_outside = np.minimum.reduceat(np.where(covered, len(rows), rows), paths.offsets[:-1])
    last_outside = np.maximum.reduceat(np.where(covered, -1, rows), paths.offsets[:-1])
    at_soma = somas >= 0
    bounds = np.where(at_soma, np.column_stack([first_outside, last_outside]), paths.end_points)

    mouths = samples[bounds[at_soma]]
    starts = hubs[somas[at_soma]]
    lengths = np.linalg.norm((mouths - starts)[:, :-1] @ metric, axis=1)
    counts = np.ceil(lengths).astype(int)
    spoke = np.repeat(np.arange(len(counts)), counts)
    shares = ranges(0 * counts, counts) / counts[spoke]
    added = starts[spoke] + shares[:, None] * (mouths - starts)[spoke]
    # Along a spoke the soma's ball shrinks, down to the limb's own radius.
    added[:, -1] = np.maximum(starts[spoke, -1] - shares * lengths[spoke], mouths[spoke, -1])

    # Each branch is a spoke outwards, its own points, and a spoke inwards.
    firsts, sizes = np.zeros((2, len(paths), 3), int)
    firsts[:, ::2][at_soma] = len(samples) + np.cumsum(counts) - counts
    sizes[:, ::2][at_soma] = counts
    firsts[:, 2] += sizes[:, 2] - 1
    firsts[:, 1] = bounds[:, 0]
    sizes[:, 1] = bounds[:, 1] + 1 - bounds[:, 0]
    order = ranges(firsts.ravel(), sizes.ravel(), np.tile([1, 1, -1], len(paths)))
    return np.concatenate([samples, added])[order], sizes.sum(axis=1)
