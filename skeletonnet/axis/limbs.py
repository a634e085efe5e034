"""Tell a volume's limbs from the spurs that thinning leaves, by their sections.

A limb is a tube of its own: somewhere, what lies beyond a section across it is long for that section's size, and no
stronger line runs through the section. A spur in a thick body, a flat tube or a blunt end has no such section, however
far it sticks out of the ball at its fork.
"""

from typing import NamedTuple

import numpy as np

from skeletonnet.compiled import compiled, inlined
from skeletonnet.graph import adjacency
from skeletonnet.raster import rays
from skeletonnet.raster.sections import Sections, cut_sections

from .peeling import Peeled, heads_of
from .selection import STEEPNESS, with_detail

_BUMP = 1.5  # voxels that a rough surface sticks out by, besides the one voxel that the grid may add
_SLENDER = 1.3  # radii of its section; a round cap sticks out by one, and the corner of a blunt end by less
_NEAREST = 2.0  # voxels from the tip; what lies beyond a nearer section is too short for any limb
_SPARSER = 1.3  # each section is this much further from the tip than the last, so that long limbs cost little
_COLUMNS = 6.0  # of a section to the length beyond it, which tell its size well enough
_ROOMY = 2.5  # voxels of radius; a smaller section has no room for two lines
_NEARBY = 64  # knots around a limb's fork whose lines are tried, which bounds the time in a mesh
_SPUR = 10.0, 0.7  # so that the most detail keeps a reach of 2 voxels, and none stays below a detail of 0.6
_RIVAL = 0.5  # of the reach of the line that goes on; two corners of a blunt end are nearer to equal than that


class Chains(NamedTuple):
    """The chains of voxels between the knots of a graph."""

    cells: np.ndarray  # the voxels of all chains, one chain after another
    bounds: np.ndarray  # where each begins, and the last one ends
    ends: np.ndarray  # each one's two knots


def choose_limbs(
    peeled: Peeled,
    chains: Chains,
    knots: np.ndarray,
    ids: np.ndarray,
    metric: np.ndarray,
    detail: float,
) -> tuple[np.ndarray, np.ndarray]:
    """Which knots stay, and their scores. `knots` are their voxels."""
    order = peeled.order
    places = np.empty(len(order), np.int32)
    places[order] = np.arange(len(order))
    tips = order[_tips(peeled.parent, peeled.continues)]
    ends = places[chains.ends]
    rows, owners = _samples(chains.cells, chains.bounds, ends, peeled.parent, knots[tips])

    sections, slenderness = _cut_limbs(chains.cells[rows], knots[tips[owners]], ids, metric)
    is_own = sections.is_whole
    asked = np.flatnonzero(is_own & (sections.spreads > _ROOMY))
    is_own[asked] = ~_hold_stronger_lines(
        sections.centroids[asked] @ metric,
        sections.spreads[asked],
        owners[asked],
        peeled,
        knots[order] @ metric,
        chains.cells @ metric,
        chains.bounds,
        *adjacency(ends, len(order)),
    )

    # More detail brings in the spurs too, by how far they stick out of their forks' balls.
    best = np.clip(peeled.reach / _SPUR[0], 0, _SPUR[1])
    np.maximum.at(best, owners[is_own], slenderness[is_own])
    odds = _best_beyond(peeled.parent, best) ** STEEPNESS
    scores = np.where(peeled.parent < 0, 1.0, odds / (1 + odds))
    kept = _kept(peeled.parent, peeled.continues, peeled.reach, with_detail(scores, detail) > 0.5)
    return kept[places], scores[places]


def _cut_limbs(cells: np.ndarray, tips: np.ndarray, ids: np.ndarray, metric: np.ndarray) -> tuple[Sections, np.ndarray]:
    """The section at each cell, across the way to its tip; and the length beyond it, over that which a limb needs."""
    offsets = (tips - cells) @ metric
    distances = np.linalg.norm(offsets, axis=1)
    headings = offsets / distances[:, None]
    labels = ids[*cells.T]
    # Thinning stops short of a tube's end, and the more so the flatter it is.
    room = rays.cast(ids, tips, headings @ np.linalg.inv(metric), labels)
    beyond = distances + np.minimum(room, distances)
    sections = cut_sections(ids, cells, headings, beyond / _COLUMNS, beyond, labels, metric)
    voxel = np.linalg.norm(headings @ metric.T, axis=1)
    return sections, beyond / (_BUMP + voxel + _SLENDER * sections.spreads)


@compiled
def _tips(parent: np.ndarray, continues: np.ndarray) -> np.ndarray:
    """For each node of a peeled forest, the leaf on which its line ends."""
    tips = np.arange(len(parent))
    for node in range(len(parent)):
        if continues[node]:
            tips[parent[node]] = tips[node]
    return tips


@compiled
def _samples(
    cells: np.ndarray, bounds: np.ndarray, ends: np.ndarray, parent: np.ndarray, tips: np.ndarray
) -> tuple[np.ndarray, np.ndarray]:
    """The rows of `cells` at which to cut sections, and for each the node that its chain leads out to."""
    rows = np.empty(len(cells), np.int64)
    owners = np.empty(len(cells), np.int64)
    count = 0
    for chain in range(len(ends)):
        if parent[ends[chain, 0]] == ends[chain, 1]:
            node = ends[chain, 0]
            inwards = range(bounds[chain], bounds[chain + 1], 1)
        elif parent[ends[chain, 1]] == ends[chain, 0]:
            node = ends[chain, 1]
            inwards = range(bounds[chain + 1] - 1, bounds[chain] - 1, -1)
        else:
            continue
        wanted = _NEAREST**2
        for row in inwards:
            squared = 0
            for axis in range(3):
                squared += (cells[row, axis] - tips[node, axis]) ** 2
            if squared >= wanted:
                wanted = squared * _SPARSER**2
                rows[count] = row
                owners[count] = node
                count += 1
    return rows[:count], owners[:count]


@compiled
def _hold_stronger_lines(
    centroids: np.ndarray,
    spreads: np.ndarray,
    owners: np.ndarray,
    peeled: Peeled,
    knots: np.ndarray,
    points: np.ndarray,
    bounds: np.ndarray,
    slots: np.ndarray,
    neighbours: np.ndarray,
    links: np.ndarray,
) -> np.ndarray:
    """For each section, whether a stronger line than its own, from near its limb's fork, comes within its spread.

    All places are at true distances. The last three arguments are the knots' `adjacency`.
    """
    heads = heads_of(peeled.parent, peeled.continues)
    found = np.zeros(len(owners), np.bool_)
    seen = np.zeros(len(heads), np.int64)
    queue = np.empty(_NEARBY, np.int64)
    for section in range(len(owners)):
        head = heads[owners[section]]
        fork = peeled.parent[head]
        if fork < 0:
            continue
        furthest = _apart(knots, fork, centroids, section) + spreads[section]
        queue[0] = fork
        seen[fork] = section + 1
        size = 1
        visited = 0
        while visited < size and not found[section]:
            knot = queue[visited]
            visited += 1
            for slot in range(slots[knot], slots[knot + 1]):
                other = neighbours[slot]
                if heads[other] == head or peeled.reach[heads[other]] < peeled.reach[head]:
                    continue
                for row in range(bounds[links[slot]], bounds[links[slot] + 1]):
                    found[section] |= _apart(points, row, centroids, section) < spreads[section]
                is_near = _apart(knots, other, centroids, section) < furthest
                if is_near and seen[other] != section + 1 and size < _NEARBY:
                    seen[other] = section + 1
                    queue[size] = other
                    size += 1
    return found


@inlined
def _apart(points: np.ndarray, row: int, others: np.ndarray, other_row: int) -> float:
    squared = 0.0
    for axis in range(3):
        squared += (points[row, axis] - others[other_row, axis]) ** 2
    return np.sqrt(squared)


@compiled
def _best_beyond(parent: np.ndarray, values: np.ndarray) -> np.ndarray:
    """Raise each node's value, in place, to the greatest of those further out."""
    for node in range(len(parent)):
        if parent[node] >= 0:
            values[parent[node]] = max(values[parent[node]], values[node])
    return values


@compiled
def _kept(parent: np.ndarray, continues: np.ndarray, reach: np.ndarray, is_limb: np.ndarray) -> np.ndarray:
    """The core and the limbs. A line that is kept goes on to its tip, unless it splits into spurs of like size."""
    rivals = np.zeros(len(parent))
    for node in range(len(parent)):
        if parent[node] >= 0 and not continues[node]:
            rivals[parent[node]] = max(rivals[parent[node]], reach[node])
    kept = is_limb.copy()
    for node in range(len(parent) - 1, -1, -1):
        if continues[node] and kept[parent[node]] and rivals[parent[node]] <= _RIVAL * max(reach[node], 0.0):
            kept[node] = True
    return kept
