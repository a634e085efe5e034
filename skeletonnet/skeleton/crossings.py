"""Where two strokes cross, their axis has two forks and a link. Tell those from two forks that are merely close."""

import numpy as np

from skeletonnet.compiled import compiled
from skeletonnet.graph import adjacency

from .junctions import mend_junctions, shrink
from .paths import Paths, gather, ranges, steps
from .smoothing import smooth

_AIM = 6.0  # pixels, and two radii more: the stretch of an arm that gives its direction
_SHORTEST_LIMB = 2.0  # radii of its fork; a shorter one is a corner of a shape, and no stroke
# Each of these alone rules a crossing out. With r for the sum of the two forks' radii:
_SIDESTEP = 3.6, 0.4  # a stroke comes out this many pixels, and this many r more, beside where it went in
_TURN = 2.0, 8.0  # the two turn by this many radians; less in proportion, where r is past so many pixels
_SWELLING = 2.5, 0.05  # a radius changes by this many pixels, and this many r more
_LINK = 5.0  # the link is this many times r + 2 pixels long


def tidy(paths: Paths, metric: np.ndarray) -> Paths:
    """Traced lines with one node for each junction or crossing, smoothed."""
    return smooth(merge_crossings(mend_junctions(paths, metric), metric), metric)


def merge_crossings(paths: Paths, metric: np.ndarray) -> Paths:
    """Make one node of each two forks whose four arms pair up as two strokes that go straight on."""
    forks = paths.degrees[paths.ends] == 3
    if not (forks[:, 0] & forks[:, 1]).any():
        return paths
    radii, ends = np.fmax(paths.radii, 0.5), paths.ends.astype(np.int32)
    mouths, headings, widths, lengths, depths = _arms(
        paths.points @ metric, radii, steps(paths, metric), paths.offsets, paths.degrees, ends
    )
    slots, _, branches = adjacency(ends, len(paths.degrees))
    misfits = _misfits(mouths, headings, widths, lengths, radii[paths.end_points], ends, slots, branches)
    links = np.flatnonzero(misfits < 1)
    if not len(links):
        return paths
    links, is_merged = _disjoint(links[np.argsort(misfits[links], kind="stable")], ends, len(paths.degrees))
    # Each arm bends towards its own fork. Without those points, it runs straight to the new node.
    depths, sizes = depths * is_merged[ends], paths.sizes
    firsts, inner = paths.offsets[:-1] + 1 + depths[:, 0], np.maximum(sizes - 2 - depths.sum(axis=1), 0)
    kept = np.zeros(len(paths.points), bool)
    kept[ranges(firsts, inner)] = kept[paths.end_points] = True
    return shrink(gather(paths, kept, inner + np.minimum(sizes, 2), paths.labels, paths.ends), links)


@compiled
def _arms(
    points: np.ndarray, radii: np.ndarray, moves: np.ndarray, offsets: np.ndarray, degrees: np.ndarray, ends: np.ndarray
) -> tuple[np.ndarray, ...]:
    """How each branch leaves each of its ends that is a fork.

    Returns
    -------
    mouths, headings : (B, 2, D)
        Where it leaves the fork's disc, and its unit direction from there; NaN if it is no arm of a stroke.
    widths : (B, 2)
        Its radius just beyond.
    lengths : (B,)
    depths : (B, 2) int
        How many points lie between the fork and that mouth.
    """
    count, ndim = len(ends), points.shape[1]
    mouths, headings = np.empty((count, 2, ndim)), np.empty((count, 2, ndim))
    widths, lengths, depths = np.empty((count, 2)), np.zeros(count), np.zeros((count, 2), np.int64)
    for branch in range(count):
        for row in range(offsets[branch], offsets[branch + 1]):
            lengths[branch] += moves[row]
        for side in range(2):
            fork, way = offsets[branch + side] - side, 1 - 2 * side
            near, passed, mouth, row = min(radii[fork] + 1, lengths[branch] / 2), 0.0, fork, fork
            while passed < min(near + _AIM + 2 * radii[fork], lengths[branch] - 1e-6):
                passed, row = passed + moves[row - side], row + way
                mouth = row if passed <= near else mouth
            size, is_corner = 0.0, degrees[ends[branch, 1 - side]] == 1 and passed < _SHORTEST_LIMB * radii[fork]
            for axis in range(ndim):
                size += (points[row, axis] - points[mouth, axis]) ** 2
            size = np.nan if is_corner or degrees[ends[branch, side]] != 3 else np.sqrt(size)
            for axis in range(ndim):
                mouths[branch, side, axis] = points[mouth, axis]
                headings[branch, side, axis] = (points[row, axis] - points[mouth, axis]) / size
            widths[branch, side], depths[branch, side] = radii[(mouth + row) // 2], max(abs(mouth - fork) - 1, 0)
    return mouths, headings, widths, lengths, depths


@compiled
def _misfits(
    mouths: np.ndarray,
    headings: np.ndarray,
    widths: np.ndarray,
    lengths: np.ndarray,
    radii: np.ndarray,
    ends: np.ndarray,
    slots: np.ndarray,
    branches: np.ndarray,
) -> np.ndarray:
    """For each branch, less than 1 if it is the link of a crossing. The last two are from `adjacency`."""
    misfits, arms = np.empty(len(ends)), np.empty((4, 2), np.int64)
    for link in range(len(ends)):
        misfits[link], found, both = np.inf, 0, radii[link, 0] + radii[link, 1]
        for side in range(2):
            node = ends[link, side]
            for slot in range(slots[node], slots[node + 1] * (slots[node + 1] - slots[node] == 3)):
                own = np.int64(ends[branches[slot], 1] == node)
                if ends[branches[slot], 1 - own] not in (ends[link, 0], ends[link, 1]):
                    arms[found, 0], arms[found, 1], found = branches[slot], own, found + 1
        for swap in range(2 * (found == 4)):
            turns = sidestep = swelling = 0.0
            for first in range(2):
                (a, i), (b, j) = (
                    (arms[first, 0], arms[first, 1]),
                    (arms[2 + (first ^ swap), 0], arms[2 + (first ^ swap), 1]),
                )
                cosine = gap = along = 0.0
                for axis in range(mouths.shape[2]):
                    cosine -= headings[a, i, axis] * headings[b, j, axis]
                    gap += (mouths[b, j, axis] - mouths[a, i, axis]) ** 2
                    along += (mouths[b, j, axis] - mouths[a, i, axis]) * (headings[b, j, axis] - headings[a, i, axis])
                turns += np.arccos(min(cosine, 1.0)) ** 2 if cosine > -0.99 else np.inf
                sidestep = max(sidestep, gap - along**2 / (2 + 2 * max(cosine, -0.99)))
                swelling = max(swelling, abs(widths[a, i] - widths[b, j]))
            misfit = sidestep / (_SIDESTEP[0] + _SIDESTEP[1] * both) ** 2
            misfit += turns * (max(1, both / _TURN[1]) / _TURN[0]) ** 2
            misfit += (swelling / (_SWELLING[0] + _SWELLING[1] * both)) ** 2
            misfits[link] = min(misfits[link], misfit + (lengths[link] / (_LINK * (both + 2))) ** 2)
    return misfits


@compiled
def _disjoint(links: np.ndarray, ends: np.ndarray, count: int) -> tuple[np.ndarray, np.ndarray]:
    """The links, but for those that share a node with an earlier one; and which nodes they have."""
    taken, found = np.zeros(count, np.bool_), 0
    for link in links:
        if not (taken[ends[link, 0]] or taken[ends[link, 1]]):
            taken[ends[link, 0]] = taken[ends[link, 1]] = True
            links[found], found = link, found + 1
    return links[:found], taken
