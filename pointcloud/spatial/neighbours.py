"""A cloud at a workable resolution, with each point's nearest neighbours."""

from typing import NamedTuple

import numpy as np
from scipy.sparse import csr_array
from scipy.sparse.csgraph import connected_components
from scipy.spatial import KDTree

from skeletonnet.compiled import compiled

from ..flat.spacing import bounds, require_enough

NEIGHBOURS = 10
MOST_POINTS = 3_000_000  # a larger cloud is averaged on a grid down to about this many

_STEPS = 2**20  # of the finest grid across the cloud; nearer points are duplicates
_FAR = 50  # extents of the cloud's bulk; what lies further out is a stray
_LONELY = 8.0  # times the usual distance to the third neighbour
_OUTLYING = 3.0  # times that of its own neighbours
_FLAT = 0.16  # about the least spread over the middle one, as variances
_EVEN = 1.37  # the ratio of a sparse neighbourhood's size to a dense one's; chance alone gives about 1.3
_ON_SURFACE = 1.8
_MOSTLY_FLAT = 0.45
_LEAST_THINNED = 500  # points
_MANY_PIECES = 20
_CLUMP_GAP = 25.0  # spacings; pieces that lie further apart are objects, and no scan lines or clumps
_AT_ONCE = 500_000


class Cloud(NamedTuple):
    """Distinct points without strays, in an order that depends on their positions alone."""

    points: np.ndarray  # (N, 3), in spacings from `origin`
    origin: np.ndarray
    spacing: float  # the side of the square of surface that a typical point stands for
    links: csr_array  # from each point to its nearest, with their distances
    pieces: np.ndarray  # each point's connected part
    third: np.ndarray  # the distance to its third neighbour
    reach: np.ndarray  # and to its last
    on_surface: np.ndarray  # whether it and most of its neighbours have flat neighbourhoods
    is_even: bool  # whether the points fill a volume evenly, as given or once averaged
    is_solid: bool  # whether they do as given


def linked(points: np.ndarray, cell: float = 0.0) -> Cloud:
    """The cloud, averaged in cells of this size, or in larger ones if it has too many points or comes in clumps."""
    sample = points[:: 1 + len(points) // 20_000]
    middle, (low, high) = np.median(sample, axis=0), np.percentile(sample, [5, 95], axis=0)
    near = np.ones(len(points), bool)
    for column, centre in zip(points.T, middle, strict=True):
        near &= abs(column - centre) <= _FAR * (high - low).max()
    points = points if near.all() else points[near]
    require_enough(len(points))
    thinned, cell = _averaged(points, cell)
    while len(thinned) > MOST_POINTS:
        spacing = np.sqrt(np.pi / 3 * len(sample) / len(thinned)) * np.median(KDTree(sample).query(sample, 4)[0][:, 3])
        thinned, cell = _averaged(points, max(cell, spacing) * max(1.15, np.sqrt(len(thinned) / MOST_POINTS)))
    if coarser := _past_noise(thinned):
        thinned, cell = _averaged(points, coarser)
    cloud = _link(thinned)
    for _ in range(3):
        if not (gap := _clump_gap(cloud)):
            break
        cell = max(1.5 * cell, gap)
        cloud = _link(_averaged(points, cell)[0])
    return cloud._replace(is_solid=cloud.is_even and not coarser)


def _averaged(points: np.ndarray, cell: float) -> tuple[np.ndarray, float]:
    """The mean of the points in each cell of a grid, and the cells' size."""
    low, high = bounds(points)
    cell, keys = max(cell, (high - low).max() / (_STEPS - 1), 1e-300), np.zeros(len(points), np.int64)
    for column, start in zip(points.T, low, strict=True):
        keys = keys * _STEPS + ((column - start) / cell + 0.318309886).astype(np.int64)  # off the seams of a lattice
    order = np.argsort(keys)
    firsts = np.flatnonzero(np.diff(keys[order], prepend=-1))
    sums = [np.add.reduceat((column - start)[order], firsts) for column, start in zip(points.T, low, strict=True)]
    return low + np.column_stack(sums) / np.diff(firsts, append=len(order))[:, None], cell


def _past_noise(points: np.ndarray) -> float:
    """A wider spacing, if the points lie closer together than their noise; otherwise 0.

    With a quarter of the points, neighbourhoods are twice as wide on a surface, but only 1.6 times within its noise.
    """
    rng, sizes = np.random.default_rng(0), []
    for step in (1, 4, 16, 64):
        if len(points) < step * _LEAST_THINNED:
            break
        some = points[rng.random(len(points)) * step < 1]
        distances, nearest = KDTree(some, balanced_tree=False).query(some[:: 1 + len(some) // 3000], NEIGHBOURS + 1)
        sizes.append(np.sqrt(np.pi / NEIGHBOURS) * np.median(distances[:, -1]))
        if step > 1 and sizes[-1] > _ON_SURFACE * sizes[-2]:
            return float((step > 4) * np.sqrt(sizes[-2] * sizes[-1]))
        if _are_flat(some, nearest.astype(np.int32)).mean() > _MOSTLY_FLAT or (
            step == 1 and _is_even(distances[:, -1])
        ):
            return float((step > 1) * sizes[-1])  # an even cloud is a solid
    return 0.0


def _is_even(reach: np.ndarray) -> bool:
    return bool(np.percentile(reach, 85) < _EVEN * np.percentile(reach, 15))


def _link(points: np.ndarray) -> Cloud:
    require_enough(len(points))
    origin, tree = bounds(points)[0], KDTree(points - bounds(points)[0], balanced_tree=False)
    count = len(points)
    distances, nearest = np.empty((count, NEIGHBOURS), np.float32), np.empty((count, NEIGHBOURS), np.int32)
    size = np.ptp(tree.data[:: 1 + count // 1000])
    for start in range(0, count, _AT_ONCE):
        away, found = tree.query(tree.data[start : start + _AT_ONCE], NEIGHBOURS + 1)
        distances[start : start + _AT_ONCE], nearest[start : start + _AT_ONCE] = away[:, 1:] / size, found[:, 1:]
    third, spacing = distances[:, 2].copy(), np.sqrt(np.pi / NEIGHBOURS) * float(np.median(distances[:, -1]))
    usual = np.median(third)
    kept = (third < _LONELY * usual) & (third < _OUTLYING * np.maximum(third[nearest[:, :4]].mean(axis=1), usual))
    rank, held = np.cumsum(kept, dtype=np.int32) - 1, kept[nearest] & kept[:, None]
    # A sparse point's furthest neighbours may lie on another limb.
    held &= distances < np.maximum(2.2 * third, 2.2 * spacing)[:, None]
    offsets = np.append(0, np.cumsum(held.sum(axis=1)[kept])).astype(np.int32)
    links = csr_array((distances[held] / spacing, rank[nearest[held]], offsets), (len(offsets) - 1,) * 2)
    third, reach = third[kept] / np.float32(spacing), np.where(held, distances, 0).max(axis=1)[kept] / spacing
    flat = _are_flat(tree.data, nearest)
    on_surface = (flat.view(np.uint8) + flat[nearest].sum(axis=1, dtype=np.uint8) > NEIGHBOURS // 2)[
        kept
    ]  # not by chance
    is_even = on_surface.mean() < 0.5 and _is_even(distances[kept, -1])
    pieces = connected_components(links, directed=False)[1]
    return Cloud(
        tree.data[kept] / (spacing * size),
        origin,
        spacing * size,
        links,
        pieces,
        third,
        reach.clip(0.5),
        on_surface,
        is_even,
        is_even,
    )


@compiled
def _are_flat(points: np.ndarray, nearest: np.ndarray) -> np.ndarray:
    """Whether each row of `nearest` spreads far less across some plane than either way within it."""
    flat = np.empty(len(nearest), np.bool_)
    for row in range(len(nearest)):
        x = y = z = xx = yy = zz = xy = xz = yz = 0.0
        point = nearest[row, 0]
        for other in nearest[row]:
            a, b, c = (
                points[other, 0] - points[point, 0],
                points[other, 1] - points[point, 1],
                points[other, 2] - points[point, 2],
            )
            x, y, z, xx, yy, zz = x + a, y + b, z + c, xx + a * a, yy + b * b, zz + c * c
            xy, xz, yz = xy + a * b, xz + a * c, yz + b * c
        share = 1 / nearest.shape[1]
        xx, yy, zz, xy, xz, yz = (
            xx - x * x * share,
            yy - y * y * share,
            zz - z * z * share,
            xy - x * y * share,
            xz - x * z * share,
            yz - y * z * share,
        )
        # From the three invariants: the product of the spreads, that of the two largest, and their sum, roughly.
        pairs = xx * yy + xx * zz + yy * zz - xy * xy - xz * xz - yz * yz
        product = xx * (yy * zz - yz * yz) - xy * (xy * zz - yz * xz) + xz * (xy * yz - yy * xz)
        flat[row] = product * (xx + yy + zz) < _FLAT * pairs**2 and pairs > 0.1 * (xx + yy + zz) ** 2
    return flat


def _clump_gap(cloud: Cloud) -> float:
    """The usual gap between pieces, if the cloud falls into many small ones that lie close; otherwise 0."""
    sizes = np.bincount(cloud.pieces)
    if np.median(sizes[cloud.pieces]) * _MANY_PIECES > len(cloud.pieces):
        return 0.0
    chosen = np.unique(cloud.pieces[:: 1 + len(cloud.pieces) // 40])
    gaps = []
    for piece in chosen:
        own = cloud.points[cloud.pieces == piece]
        low, high = bounds(own)
        around = ((cloud.points > low - _CLUMP_GAP) & (cloud.points < high + _CLUMP_GAP)).all(axis=1)
        others = cloud.points[around & (cloud.pieces != piece)]
        gaps.append(KDTree(others).query(own)[0].min() if len(others) else np.inf)
    gap = float(np.median(gaps))
    return gap * cloud.spacing if gap < _CLUMP_GAP and _are_thin(cloud, chosen) else 0.0


def _are_thin(cloud: Cloud, pieces: np.ndarray) -> bool:
    """Whether these pieces are mostly specks or flat, as scan lines are; whole objects are neither."""
    spreads = [np.linalg.eigvalsh(np.cov(cloud.points[cloud.pieces == piece].T, bias=True)) for piece in pieces]
    return bool(np.median([spread[0] for spread in spreads]) < 0.5)
