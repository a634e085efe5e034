"""Cut a cloud into sections at equal distances along its surface, and link those that follow one another.

That is the Reeb graph of the distance from a far point (Verroust and Lazarus 2000).
"""

from typing import NamedTuple

import numpy as np
from scipy.sparse.csgraph import dijkstra

from skeletonnet.compiled import compiled
from skeletonnet.graph import Graph, adjacency, flatten, join, spanning_forest
from skeletonnet.skeleton.paths import greatest

from .circles import MOST, centre_on
from .neighbours import Cloud

_BAND = 2.0  # spacings between sections
_OVERLAP = 0.45  # a point also counts in the sections within this share of the distance to its furthest neighbour
_TIGHTER = np.array([np.inf, 1.4, 1.0, 0.75, 0.5], np.float32)  # the longest link, over that to a third neighbour
_LEAST_SLOPE = 0.6  # the distance grows evenly along a tube, but not through a shell of foliage
_SMALL = 1.3  # spacings; a section with less spread is one twig
_FULL, _SMALL_IF_FULL = 9.0, 8.0  # the same for one that is half as full as a solid disc, as a hairy or noisy stem is
_DENSE, _SLENDER = 1.15, 0.025  # if its spacing is at most this, and its spread this share of the cloud's extent
_WOOD = 0.85  # a closer spacing than this counts as full
_ON_SURFACE = 0.6  # of a section's points
_TANGLED = 0.02  # of a cloud's points
_THICK = 2.5  # spacings of radius
_WEAK = 0.3  # of a section's points; a loop that hangs on fewer is a chance contact
_LEAST_LOOP = 2.0, 4.0  # radii, and spacings more, by which a true loop leads away


class _Cut(NamedTuple):
    """One row for each section, and the pairs of those that touch."""

    centres: np.ndarray
    radii: np.ndarray
    rings: np.ndarray
    counts: np.ndarray  # of points, each shared out among the sections that it lies in
    spacings: np.ndarray
    bands: np.ndarray
    pairs: np.ndarray
    of_points: np.ndarray  # the first section that each point lies in
    tangled: float  # the share of points whose first section had to be split


def sections(cloud: Cloud) -> tuple[Graph, np.ndarray]:
    """The sections' centres and radii, and the spacing of each one's points.

    Each is joined to the earlier one that it shares most with. Other links count if they close a loop that is no mere
    hole in a tube's wall.
    """
    centres = np.column_stack([np.bincount(cloud.pieces, column) for column in cloud.points.T])
    away = ((cloud.points - (centres / np.bincount(cloud.pieces)[:, None])[cloud.pieces]) ** 2).sum(axis=1)
    cut = _cut_from(cloud, greatest(away, cloud.pieces))
    # In a crown, the shortest ways are true only from the trunk. On a thick tube, they curl around a lone start.
    if cut.tangled > _TANGLED or (cut.radii[cut.rings & (cut.bands < 20)] > _THICK).any():
        cut = _cut_from(cloud, _trunks(cloud, cut, away))
    count = len(cut.radii)
    pairs = np.sort(cut.pairs[cut.pairs[:, 0] != cut.pairs[:, 1]], axis=1)
    keys, strengths = np.unique(pairs[:, 0] * np.int64(count) + pairs[:, 1], return_counts=True)
    edges = np.column_stack(np.divmod(keys, count)).astype(np.int32)
    bands, to_parent = cut.bands[edges], np.zeros(len(edges), bool)
    rising = np.flatnonzero(bands[:, 0] != bands[:, 1])
    children = edges[rising, bands[rising].argmax(axis=1)]
    to_parent[rising[greatest(strengths[rising], np.unique(children, return_inverse=True)[1])]] = True
    order = np.lexsort((-strengths, ~to_parent))
    edges, strengths = edges[order], strengths[order]

    taken, is_whole = spanning_forest(edges, count)[0], (cut.rings | (cut.tangled <= _TANGLED))[edges].any(axis=1)
    closing = edges[
        ~taken & is_whole & (strengths >= np.maximum(_WEAK * cut.counts[edges].min(axis=1, initial=np.inf), 3))
    ]
    limits = _LEAST_LOOP[0] * cut.radii[closing].max(axis=1, initial=0) + _LEAST_LOOP[1] * cut.spacings[closing[:, 0]]
    edges = np.concatenate([edges[taken], closing])
    real = _leads_away(cut.centres, edges, limits, *adjacency(edges, count))
    edges = edges[real]
    owners = _absorb(cut.centres, cut.radii, cut.rings, np.argsort(-cut.radii), *adjacency(edges, count)[:2])
    edges = np.unique(np.sort(owners[edges], axis=1), axis=0)
    graph, kept = (
        Graph(cut.centres, cut.radii, np.ones(count, np.int32), edges[edges[:, 0] != edges[:, 1]]),
        owners == np.arange(count),
    )
    return graph.take(kept), cut.spacings[kept]


def _trunks(cloud: Cloud, cut: _Cut, away: np.ndarray) -> np.ndarray:
    """The points of each piece's thickest ring among other rings; or if it has none, of its middle."""
    a, b = cut.pairs[cut.pairs[:, 0] != cut.pairs[:, 1]].T
    ends, others, count = np.append(a, b), np.append(b, a), len(cut.radii)
    thickness = cut.radii * cut.rings
    for _ in range(3):
        thickness = np.minimum(
            thickness + 0.1 * cut.radii,
            np.bincount(ends, thickness[others], count) / np.bincount(ends, minlength=count).clip(1),
        )
    best = greatest(np.where(thickness[cut.of_points] > 0.5, thickness[cut.of_points], -away), cloud.pieces)
    return np.flatnonzero(np.isin(cut.of_points, cut.of_points[best]))


def _confirmed(centres: np.ndarray, radii: np.ndarray, rings: np.ndarray, pairs: np.ndarray) -> np.ndarray:
    """The rings that lie beside a like one. A few points of foliage often lie on a circle by chance."""
    a, b = pairs[rings[pairs[:, 0]] & rings[pairs[:, 1]] & (pairs[:, 0] != pairs[:, 1])].T
    apart, sure = np.linalg.norm(centres[0, a] - centres[0, b], axis=1), np.zeros_like(rings)
    alike = (abs(radii[a] - radii[b]) < 0.2 + 0.15 * radii[a]) & (apart < 1.5 * _BAND + 0.1 * radii[a])
    sure[a[alike]] = sure[b[alike]] = True
    return sure


def _cut_from(cloud: Cloud, starts: np.ndarray) -> _Cut:
    """A section that is no ring, surface or twig is a tangle of several, and is split along its longest links."""
    links = cloud.links
    along = dijkstra(links, False, starts, min_only=True)
    lows, highs = (((along + way * _OVERLAP * cloud.reach) / _BAND).clip(0).astype(np.int64) for way in (-1, 1))
    firsts = np.append(0, np.cumsum(highs + 1 - lows))
    of_copies, tangled = np.repeat(np.arange(len(along), dtype=np.int32), highs + 1 - lows), 0.0
    longest, shares = np.full(firsts[-1], _TIGHTER[0]), 1 / (highs + 1 - lows)
    spacings = cloud.reach / np.median(cloud.reach)
    extent = np.linalg.norm(np.ptp(cloud.points[:: 1 + len(along) // 10_000], axis=0))
    for limit in (*_TIGHTER[1:], 0):
        owners, pairs = _group(links.indptr, links.indices, links.data, cloud.third, lows, firsts, longest)
        members, bounds = of_copies[np.argsort(owners, kind="stable")], np.append(0, np.cumsum(np.bincount(owners)))
        centres, radii, rings = _describe(cloud.points, along, members, bounds)
        rings = _confirmed(centres, radii[0], rings, pairs)
        centres, radii = np.where(rings[:, None], *centres), np.where(rings, *radii)
        counts, spaced, flat = (
            np.add.reduceat(one[members], bounds[:-1], dtype=float) for one in (shares, spacings, cloud.on_surface)
        )
        spaced /= np.diff(bounds)
        reach = spaced * np.median(cloud.reach)
        is_full = np.diff(bounds) * reach**3 > _FULL * radii**2 * (_BAND + 2 * _OVERLAP * reach)
        is_full = (is_full & (spaced < _DENSE) | (spaced < _WOOD)) & (radii < _SLENDER * extent)
        is_tangle = (
            ~rings
            & (radii > np.where(is_full, _SMALL_IF_FULL, _SMALL) * spaced)
            & (flat < _ON_SURFACE * np.diff(bounds))
            & (not cloud.is_even)
        )
        tangled = tangled or counts @ is_tangle / counts.sum()
        if tangled <= _TANGLED:
            break
        longest[is_tangle[owners]] = limit
    bands = np.empty(len(radii), np.int64)
    bands[owners] = lows[of_copies] + np.arange(len(owners)) - firsts[of_copies]
    return _Cut(centres, radii, rings, counts, spaced, bands, pairs, owners[firsts[:-1]], tangled)


@compiled
def _group(
    offsets: np.ndarray,
    nearest: np.ndarray,
    distances: np.ndarray,
    third: np.ndarray,
    lows: np.ndarray,
    firsts: np.ndarray,
    longest: np.ndarray,
) -> tuple[np.ndarray, np.ndarray]:
    """Point i has a copy in each band from ``lows[i]`` on, and those are numbered from ``firsts[i]``.

    Returns
    -------
    owners : int32 ndarray
        Each copy's section: the copies of one band that are linked, by no more than their `longest`.
    pairs : (P, 2) int32 ndarray
        Two sections, for each point that lies in both, and for each link from one to the other.
    """
    owners, count = np.empty(firsts[-1], np.int32), len(lows)
    pairs, found = np.empty((firsts[-1] + len(nearest), 2), np.int32), 0
    for copy in range(len(owners)):
        owners[copy] = copy
    for a in range(count):
        for copy in range(firsts[a] + 1, firsts[a + 1]):
            pairs[found, 0], pairs[found, 1], found = copy - 1, copy, found + 1
        for slot in range(offsets[a], offsets[a + 1]):
            b, is_joined = np.int64(nearest[slot]), False
            stop = min(lows[a] + firsts[a + 1] - firsts[a], lows[b] + firsts[b + 1] - firsts[b])
            for band in range(max(lows[a], lows[b]), stop):
                one, other = firsts[a] + band - lows[a], firsts[b] + band - lows[b]
                if distances[slot] <= min(longest[one], longest[other]) * min(third[a], third[b]):
                    join(owners, one, other)
                    is_joined = True
            if not is_joined:
                before, after = (a, b) if lows[a] < lows[b] else (b, a)
                band = max(min(lows[after] - 1, lows[before] + firsts[before + 1] - firsts[before] - 1), lows[before])
                pairs[found, 0], pairs[found, 1], found = firsts[before] + band - lows[before], firsts[after], found + 1
    flatten(owners)
    numbered = 0
    for copy in range(len(owners)):
        is_first = owners[copy] == copy
        owners[copy], numbered = numbered if is_first else owners[owners[copy]], numbered + is_first
    for pair in range(found):
        pairs[pair, 0], pairs[pair, 1] = owners[pairs[pair, 0]], owners[pairs[pair, 1]]
    return owners, pairs[:found]


@compiled
def _describe(points: np.ndarray, along: np.ndarray, members: np.ndarray, bounds: np.ndarray) -> tuple[np.ndarray, ...]:
    """Each section's centre and radius, first as a ring's and then as its centroid and spread; and if it may be a ring.

    Its axis is the way in which `along` grows.
    """
    count = len(bounds) - 1
    centres, radii, rings = np.zeros((2, count, 3)), np.zeros((2, count)), np.empty(count, np.bool_)
    own, heading, flat = np.empty((2 * MOST, 3)), np.empty(3), np.empty((2 * MOST, 2))
    for section in range(count):
        chosen, level = (
            members[bounds[section] : bounds[section + 1] : max(1, (bounds[section + 1] - bounds[section]) // MOST)],
            0.0,
        )
        for index, point in enumerate(chosen):
            level += along[point] / len(chosen)
            for axis in range(3):
                own[index, axis] = points[point, axis]
                centres[0, section, axis] = centres[1, section, axis] = centres[1, section, axis] + points[
                    point, axis
                ] / len(chosen)
        slope = _gradient(own, along, chosen, centres[1, section], level, heading)
        radii[0, section], is_ring = centre_on(own[: len(chosen)], heading, centres[0, section], flat)
        rings[section] = is_ring and slope > _LEAST_SLOPE
        for index in range(len(chosen)):
            radii[1, section] += np.hypot(flat[index, 0], flat[index, 1]) / len(chosen)
    return centres, radii, rings


@compiled
def _gradient(
    own: np.ndarray, along: np.ndarray, chosen: np.ndarray, centre: np.ndarray, level: float, heading: np.ndarray
) -> float:
    """How steeply `along` grows over some points, and in which `heading`, by least squares (Gauss-Seidel)."""
    moments = np.zeros((3, 4))
    for index, point in enumerate(chosen):
        for i in range(3):
            moments[i, 3] += (own[index, i] - centre[i]) * (along[point] - level)
            for j in range(3):
                moments[i, j] += (own[index, i] - centre[i]) * (own[index, j] - centre[j]) + 0.1 * (i == j)
    heading[0] = heading[1] = heading[2] = 0.0
    for sweep in range(60):
        i = sweep % 3
        heading[i] += (
            moments[i, 3] - moments[i, 0] * heading[0] - moments[i, 1] * heading[1] - moments[i, 2] * heading[2]
        ) / moments[i, i]
    heading[2] += 1e-9
    size = np.sqrt(heading[0] ** 2 + heading[1] ** 2 + heading[2] ** 2)
    for axis in range(3):
        heading[axis] /= size
    return size


@compiled
def _absorb(
    centres: np.ndarray,
    radii: np.ndarray,
    rings: np.ndarray,
    order: np.ndarray,
    offsets: np.ndarray,
    neighbours: np.ndarray,
) -> np.ndarray:
    """The section that each is merged into. Thick rings take the scraps of wall, the forks and the twigs within them.

    All rings spread at once, thickest first, so each takes what is nearest to it.
    """
    owners, queue, size = np.empty(len(radii), np.int32), np.empty(2 * len(radii), np.int32), 0
    for node in order:
        owners[node], queue[size] = node, node
        size += rings[node] and radii[node] > _THICK
    visited = 0
    while visited < size:
        node, ring, visited = queue[visited], owners[queue[visited]], visited + 1
        for other in neighbours[offsets[node] : offsets[node + 1]]:
            squared = 0.0
            for axis in range(3):
                squared += (centres[other, axis] - centres[ring, axis]) ** 2
            within = (1.2 if radii[other] < 0.6 * radii[ring] else 0.0 if rings[other] else 2.0) * radii[ring]
            if owners[other] == other and squared < within**2 and not (rings[other] and radii[other] > _THICK):
                owners[other], queue[size], size = ring, other, size + 1
    return owners


@compiled
def _leads_away(
    points: np.ndarray,
    edges: np.ndarray,
    limits: np.ndarray,
    offsets: np.ndarray,
    neighbours: np.ndarray,
    links: np.ndarray,
) -> np.ndarray:
    """Which edges stay. Each of the last ones goes if its ends are already joined within its limit of one of them."""
    kept, seen, queue = np.empty(len(edges), np.bool_), np.zeros(len(points), np.int64), np.empty(len(points), np.int64)
    first = len(edges) - len(limits)
    for edge in range(len(edges)):
        kept[edge] = edge < first
    for edge in range(first, len(edges)):
        start, goal, size, visited = edges[edge, 0], edges[edge, 1], 1, 0
        queue[0], seen[start] = start, edge + 1
        while visited < size and seen[goal] != edge + 1:
            node, visited = queue[visited], visited + 1
            for slot in range(offsets[node], offsets[node + 1]):
                other, squared = neighbours[slot], 0.0
                for axis in range(3):
                    squared += (points[other, axis] - points[start, axis]) ** 2
                if (
                    kept[links[slot]]
                    and seen[other] != edge + 1
                    and (other == goal or squared < limits[edge - first] ** 2)
                ):
                    queue[size], seen[other], size = other, edge + 1, size + 1
        kept[edge] = seen[goal] != edge + 1
    return kept
