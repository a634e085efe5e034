"""Give their own lines back to two tubes that run on side by side, touching, from where they seem to fork.

Thinning draws one line between them. Its section is a figure of eight: thicker in both lobes than in the middle, which
is never so in one tube, however flat.
"""

from dataclasses import replace

import numpy as np

from skeletonnet.compiled import compiled
from skeletonnet.raster import rays

from ..paths import Paths, gather, outwards, unit
from .cuts import Cuts

_FLAT = 1.05  # a section's spread over its radius; two discs that are rounder than this have no neck between them
_ROUND = -0.6  # voxels: what a section with no neck counts against a stretch, so that noise does not break one up
_DENT = 0.08  # of a lobe's thickness: the wall of one wide tube has dents as deep
_SURE = 1.0  # voxels by which a stretch's necks must be narrower than its lobes, in sum
_BEHIND = -0.3  # the cosine of the least angle, 107°, between a trunk and each of the two tubes that run on in it


def parted(paths: Paths, cuts: Cuts, metric: np.ndarray, ids: np.ndarray) -> tuple[Paths, Cuts]:
    """Both, with each such fork moved to the far end of the figures of eight, and a line through each lobe up to it."""
    at_fork = paths.degrees[paths.ends] == 3
    if not at_fork.any():
        return paths, cuts
    necks = _necks(paths, cuts, metric, ids)
    depths, sums = _stretches(necks, paths.offsets, at_fork)
    trunks = np.argsort(-sums.ravel(), kind="stable")[: np.count_nonzero(sums > _SURE)]
    if not len(trunks):
        return paths, cuts
    foci = cuts.foci @ metric
    arms = np.argsort(paths.ends.ravel(), kind="stable")
    slots = np.cumsum(paths.degrees) - paths.degrees
    followed, lobes = _followers(
        paths.points @ metric, foci, paths.offsets, paths.ends.ravel(), trunks, arms, slots, depths.ravel()
    )
    if not lobes.any():
        return paths, cuts
    rows, signs, sizes = _rows(foci, necks > _ROUND, paths.offsets, followed, lobes, depths.ravel())

    paths = gather(paths, rows, sizes, paths.labels, paths.ends)
    cuts = cuts.take(rows)
    in_lobe = signs != 0
    points = np.where(in_lobe[:, None], cuts.centroids + signs[:, None] * cuts.foci, paths.points)
    balls = np.where(in_lobe, cuts.radii / np.sqrt(2), paths.radii)
    cuts = cuts._replace(is_own=cuts.is_own & ~in_lobe, is_central=cuts.is_central & ~in_lobe)
    return replace(paths, points=points, radii=balls), cuts


def _necks(paths: Paths, cuts: Cuts, metric: np.ndarray, ids: np.ndarray) -> np.ndarray:
    """For each section, by how much half its thickness is less in the middle than in its thinner lobe."""
    rows = np.flatnonzero(cuts.is_whole & (cuts.spreads > _FLAT * cuts.radii) & cuts.foci.any(axis=1))
    centroids = cuts.centroids[rows]
    foci = cuts.foci[rows]
    across = unit(np.cross(foci @ metric, cuts.headings[rows])) @ np.linalg.inv(metric)
    labels = paths.labels[paths.owners[rows]]
    middle, *lobes = (
        (rays.cast(ids, place, across, labels) + rays.cast(ids, place, -across, labels)) / 2
        for place in (centroids, centroids - foci, centroids + foci)
    )
    necks = np.full(len(paths.points), _ROUND)
    necks[rows] = np.maximum((1 - _DENT) * np.minimum(*lobes) - middle, _ROUND)
    return necks


@compiled
def _stretches(necks: np.ndarray, offsets: np.ndarray, at_fork: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """(B, 2) each: how many points from each fork on have the greatest sum of necks, and that sum."""
    depths = np.zeros(at_fork.shape, np.int64)
    sums = np.zeros(at_fork.shape)
    for branch in range(len(at_fork)):
        spare = offsets[branch + 1] - offsets[branch] - 2
        for side in range(2):
            if not at_fork[branch, side]:
                continue
            first, way, size = outwards(offsets, branch, side)
            total = 0.0
            for depth in range(size - 1):
                total += necks[first + way * depth]
                if total > sums[branch, side]:
                    sums[branch, side] = total
                    depths[branch, side] = depth
        if depths[branch, 0] + depths[branch, 1] > spare:  # two forks meet halfway
            depths[branch, 0] = min(depths[branch, 0], max(spare // 2, spare - depths[branch, 1]))
            depths[branch, 1] = spare - depths[branch, 0]
    return depths, sums


@compiled
def _followers(
    points: np.ndarray,
    foci: np.ndarray,
    offsets: np.ndarray,
    nodes: np.ndarray,
    trunks: np.ndarray,
    arms: np.ndarray,
    slots: np.ndarray,
    depths: np.ndarray,
) -> tuple[np.ndarray, np.ndarray]:
    """For each arm, the trunk along which its fork moves, or -1; and the lobe of that which it takes, as 1 or -1.

    Arm 2 b + s is branch b, seen from its end s, which lies on ``nodes[2 b + s]``. A node's arms stand in `arms` from
    its slot on. The `trunks` are tried in turn.
    """
    followed = np.full(len(nodes), -1)
    lobes = np.zeros(len(nodes), np.int64)
    for trunk in trunks:
        if followed[trunk] >= 0 or depths[trunk] == 0:
            continue
        slot = slots[nodes[trunk]]
        one = arms[slot + 2] if arms[slot] == trunk else arms[slot]
        other = arms[slot + 2] if arms[slot + 1] == trunk else arms[slot + 1]
        start = outwards(offsets, trunk // 2, trunk % 2)[0]
        reach = 2 * int(np.sqrt(np.sum(foci[start] ** 2))) + 4
        ahead = _leaving(points, offsets, trunk, reach)
        left = _leaving(points, offsets, one, reach)
        right = _leaving(points, offsets, other, reach)
        if max(np.sum(left * ahead), np.sum(right * ahead)) > min(_BEHIND, np.sum(left * right)):
            continue
        followed[trunk] = followed[one] = followed[other] = trunk
        lobes[one] = 1 if np.sum((left - right) * foci[start]) > 0 else -1
        lobes[other] = -lobes[one]
    return followed, lobes


@compiled
def _leaving(points: np.ndarray, offsets: np.ndarray, arm: int, reach: int) -> np.ndarray:
    """The unit direction in which an arm leaves its node, over so many points."""
    first, way, size = outwards(offsets, arm // 2, arm % 2)
    offset = points[first + way * min(reach, size - 1)] - points[first]
    return offset / max(np.sqrt(np.sum(offset**2)), 1e-9)


@compiled
def _rows(
    foci: np.ndarray,
    has_neck: np.ndarray,
    offsets: np.ndarray,
    followed: np.ndarray,
    lobes: np.ndarray,
    depths: np.ndarray,
) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
    """The old rows that make up the new branches; for each, the sign of its focus, or 0; and the branches' sizes."""
    rows = np.empty(3 * offsets[-1], np.int64)
    signs = np.zeros(3 * offsets[-1], np.int64)
    sizes = np.empty(len(offsets) - 1, np.int64)
    count = 0
    for branch in range(len(sizes)):
        begin = count
        head = 2 * branch
        tail = head + 1
        if lobes[head]:
            count = _add_lobe(foci, has_neck, offsets, followed[head], lobes[head], depths, rows, signs, count)
            _reverse(rows[begin:count])
            _reverse(signs[begin:count])
        first = offsets[branch] + _passed(head, followed, depths)
        for row in range(first, offsets[branch + 1] - _passed(tail, followed, depths)):
            rows[count] = row
            count += 1
        if lobes[tail]:
            count = _add_lobe(foci, has_neck, offsets, followed[tail], lobes[tail], depths, rows, signs, count)
        sizes[branch] = count - begin
    return rows[:count], signs[:count], sizes


@compiled
def _reverse(values: np.ndarray) -> None:
    for index in range(len(values) // 2):
        values[index], values[-1 - index] = values[-1 - index], values[index]


@compiled
def _passed(arm: int, followed: np.ndarray, depths: np.ndarray) -> int:
    """How many points an arm loses: a trunk its stretch, and the two others their old fork."""
    if followed[arm] == arm:
        return depths[arm]
    return 1 if followed[arm] >= 0 else 0


@compiled
def _add_lobe(
    foci: np.ndarray,
    has_neck: np.ndarray,
    offsets: np.ndarray,
    trunk: int,
    sign: int,
    depths: np.ndarray,
    rows: np.ndarray,
    signs: np.ndarray,
    count: int,
) -> int:
    """Add to `rows` and `signs` one lobe of a trunk, from its old fork to the new one. Gives the new count."""
    first, way, _ = outwards(offsets, trunk // 2, trunk % 2)
    before = first
    for depth in range(depths[trunk]):
        row = first + way * depth
        if has_neck[row]:
            if np.sum(foci[row] * foci[before]) < 0:  # a focus is either of the two
                sign = -sign
            before = row
            rows[count] = row
            signs[count] = sign
            count += 1
    rows[count] = first + way * depths[trunk]
    return count + 1
