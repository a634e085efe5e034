"""The free ends of a skeleton: where they turn blunt, and how they go on to the outline."""

import numpy as np

from skeletonnet.compiled import compiled
from skeletonnet.raster import clearance, rays
from skeletonnet.raster.sections import FINE, cut_sections, least_radius

from .paths import Paths, gather, lengths, outwards, ranges, separation, steps, unit
from .polygons import Outline, Polygons
from .widths import cross_sections

# A right-angled corner sticks out of the disc that it starts from by 0.41 radii: it is part of a blunt end.
BLUNT = 0.5
_LEAST_AIM = 4  # points along which a tip's heading is taken, or its radius if that is more
_ROUND = 1.5  # radii; a shorter line says too little of which way its object lies
_BODY = 3.0  # times a tip's ball; a tip with half of its tube's radius around it is in no corner
_MOST_ADDED = 12  # points at a polygon's tip, whose pixels may be tiny
_SHORT_OF_OUTLINE = 0.01  # pixels, so that a tip stays inside


def free_ends(paths: Paths) -> np.ndarray:
    """(B, 2): which ends touch nothing. A line that has come round a coil ends on a point of its own."""
    tips = np.repeat(paths.points[paths.end_points], paths.sizes, axis=0)
    touches = np.add.reduceat((tips == paths.points[:, None]).all(axis=2), paths.offsets[:-1], dtype=int)
    return paths.at_tip & (touches == 1)


def blunt_depths(paths: Paths, metric: np.ndarray) -> np.ndarray:
    """(B, 2): how many points at each end lie in a blunt end; 0 if that would take half of the line."""
    return _blunt_depths(paths.points @ metric, paths.radii, paths.offsets)


def shorten(paths: Paths, depths: np.ndarray) -> Paths:
    """Without this many points at each end."""
    sizes = paths.sizes - depths.sum(axis=1)
    return gather(paths, ranges(paths.offsets[:-1] + depths[:, 0], sizes), sizes, paths.labels, paths.ends)


def trim_tips(paths: Paths, metric: np.ndarray, ids: np.ndarray) -> Paths:
    """Stop each free end as far from the outline ahead as from that at its sides. Thinning may stop further out."""
    free = paths.at_tip
    tips = paths.end_points[free]
    back = np.minimum(_LEAST_AIM, paths.sizes[:, None] - 1) * [1, -1]
    directions = paths.points[tips] - paths.points[tips + back[free]] + 1e-9
    directions /= np.sqrt(((directions @ metric) ** 2).sum(axis=1, keepdims=True))
    ahead = np.full(paths.ends.shape, np.inf)
    ahead[free] = rays.cast(ids, paths.points[tips], directions, paths.labels[np.nonzero(free)[0]])
    return shorten(paths, _cap_depths(steps(paths, metric), paths.radii, paths.offsets, ahead))


def cast(ids: Outline, origins: np.ndarray, directions: np.ndarray, labels: np.ndarray) -> np.ndarray:
    """For each ray, the multiple of its direction at which it leaves its object."""
    return (
        ids.cast(origins, directions, labels)
        if isinstance(ids, Polygons)
        else rays.cast(ids, origins, directions, labels)
    )


def _half_widths(
    ids: Outline, points: np.ndarray, headings: np.ndarray, bounds: np.ndarray, labels: np.ndarray, metric: np.ndarray
) -> np.ndarray:
    if not isinstance(ids, Polygons):
        if ids.ndim == 3:
            radii = cut_sections(ids, points, headings, bounds / FINE, 4 * bounds, labels, metric).radii
            return np.maximum(np.minimum(radii, bounds), least_radius(metric))
        return cross_sections(ids, points, headings, bounds, labels, metric)
    left, right = (np.minimum(ids.cast(points, headings[:, ::-1] * [way, -way], labels), 2 * bounds) for way in (1, -1))
    return np.minimum((left + right) / 2, bounds)


def extend_tips(paths: Paths, metric: np.ndarray, ids: Outline) -> Paths:
    """Carry each free end straight on to the outline of its object in `ids`, with the widths that it finds there."""
    paths, free, headings = _aimed(paths, metric, ids)
    tips, labels = paths.end_points[free], np.repeat(paths.labels, 2)[free.ravel()]
    directions = headings @ np.linalg.inv(metric)
    distances = np.maximum(cast(ids, paths.points[tips], directions, labels) - _SHORT_OF_OUTLINE, 0)
    counts = np.ceil(distances).astype(int)
    counts = counts if isinstance(ids, np.ndarray) else np.minimum(counts, _MOST_ADDED)
    owner = np.repeat(np.arange(len(tips)), counts)
    moved = ranges(np.ones_like(counts), counts) * distances[owner] / counts[owner]
    points = paths.points[tips[owner]] + moved[:, None] * directions[owner]
    radii = _half_widths(ids, points, headings[owner], paths.radii[tips[owner]], labels[owner], metric)

    # The new points are sorted in before or after their tips. A dot becomes a line, whose end needs a node.
    ways = np.broadcast_to([-1, 1], free.shape)[free][owner]
    places = np.append(np.arange(len(paths.points)), tips[owner] + ways * moved / (2 * distances[owner] + 1))
    order, sizes, ends = np.argsort(places), paths.sizes.copy(), paths.ends.copy()
    np.add.at(sizes, np.nonzero(free)[0], counts)
    opened = (paths.sizes == 1) & (sizes > 1)
    ends[opened, 1] = len(paths.degrees) + np.arange(opened.sum())
    points, radii = np.concatenate([paths.points, points])[order], np.append(paths.radii, radii)[order]
    return Paths(points, radii, np.append(0, np.cumsum(sizes)), paths.labels, ends)


def inscribed_radii(paths: Paths, metric: np.ndarray, ids: Outline) -> np.ndarray:
    """The radii, cut down near a tip that lies on the outline, where a disc as wide as the object would stick out."""
    free, radii = free_ends(paths), paths.radii.copy()
    tips, ways = paths.end_points[free], np.broadcast_to([1, -1], free.shape)[free]
    headings = unit((paths.points[tips] - paths.points[tips + ways]) @ metric) @ np.linalg.inv(metric)
    branches = np.nonzero(free)[0]
    touching = cast(ids, paths.points[tips], headings, paths.labels[branches]) < 2 * _SHORT_OF_OUTLINE
    sizes = paths.sizes[branches[touching]]
    rows = ranges(tips[touching], sizes, ways[touching])
    away = np.linalg.norm(
        (paths.points[rows] - np.repeat(paths.points[tips[touching]], sizes, axis=0)) @ metric, axis=1
    )
    np.minimum.at(radii, rows, away)
    return radii


def _aimed(paths: Paths, metric: np.ndarray, ids: Outline) -> tuple[Paths, np.ndarray, np.ndarray]:
    """The paths cut back to where their tips are aimed from; which ends those are; and their unit headings."""
    whole = (paths.kinds == "line") | (paths.kinds == "dot")
    is_round = whole & (lengths(paths, metric) < _ROUND * np.maximum.reduceat(paths.radii, paths.offsets[:-1]))
    free = free_ends(paths) | is_round[:, None]
    # Inside a blunt end the axis may already bend towards a corner, so aim from just before it.
    depths = blunt_depths(paths, metric) * free
    depths[is_round] = (paths.sizes[is_round, None] - [1, 0]) // 2
    paths = shorten(paths, depths)
    ends = paths.ends.copy()
    ends[paths.sizes == 1, 1] = ends[paths.sizes == 1, 0]
    paths = gather(paths, np.arange(len(paths.points)), paths.sizes, paths.labels, ends)

    tips, dots = paths.end_points, paths.sizes == 1
    apart = lengths(paths, metric) / np.maximum(paths.sizes - 1, 1) + 1e-12
    back = np.minimum(np.maximum(_LEAST_AIM, paths.radii[tips] / apart[:, None]), paths.sizes[:, None] - 1).astype(int)
    headings = (paths.points[tips] - paths.points[tips + back * [1, -1]]) @ metric
    longest = _longest_direction(ids, paths.points[tips[dots, 0]], paths.labels[dots], metric)
    headings[dots] = np.stack([-longest, longest], axis=1)
    free &= headings.any(axis=2)
    return paths, free, unit(headings[free])


def _longest_direction(ids: Outline, centres: np.ndarray, labels: np.ndarray, metric: np.ndarray) -> np.ndarray:
    """The major axis of the ellipse that best fits each object's chords through a point within it."""
    fan = clearance.fan(len(metric))
    directions = np.tile(fan @ np.linalg.inv(metric), (len(centres), 1))
    origins, owners = np.repeat(centres, len(fan), axis=0), np.repeat(labels, len(fan))
    chords = sum(cast(ids, origins, way * directions, owners) for way in (1, -1)) + 1e-9
    # For an ellipse, a chord's length to the power of -2 is a quadratic form in its direction.
    fit = np.linalg.pinv((fan[:, :, None] * fan[:, None]).reshape(len(fan), -1))
    forms = (np.reshape(chords, (-1, len(fan))) ** -2.0 @ fit.T).reshape(-1, *metric.shape)
    return np.linalg.eigh(forms)[1][:, :, 0]


@compiled
def _blunt_depths(points: np.ndarray, radii: np.ndarray, offsets: np.ndarray) -> np.ndarray:
    """From each end inwards, to the first disc that the end's own disc clearly sticks out of."""
    depths = np.zeros((len(offsets) - 1, 2), np.int64)
    for branch in range(len(depths)):
        for side in range(2):
            tip, way = (offsets[branch], 1) if side == 0 else (offsets[branch + 1] - 1, -1)
            for depth in range((offsets[branch + 1] - offsets[branch]) // 2):
                row, squared = tip + way * depth, 0.0
                for axis in range(points.shape[1]):
                    squared += (points[row, axis] - points[tip, axis]) ** 2
                if np.sqrt(squared) + radii[tip] > (1 + BLUNT) * radii[row]:
                    depths[branch, side] = depth
                    break
    return depths


@compiled
def _cap_depths(moves: np.ndarray, radii: np.ndarray, offsets: np.ndarray, ahead: np.ndarray) -> np.ndarray:
    """From each end inwards, to the last point whose radius is as large as the room `ahead` of it. Two points stay."""
    depths = np.zeros((len(offsets) - 1, 2), np.int64)
    for branch in range(len(depths)):
        for side in range(2):
            row, way = (offsets[branch], 1) if side == 0 else (offsets[branch + 1] - 1, -1)
            room = ahead[branch, side]
            for depth in range(1, (offsets[branch + 1] - offsets[branch]) // 2):
                step, radius = moves[row - side], (radii[row] + radii[row + way]) / 2
                if room > 2 * radius + 3:
                    break
                if room + step / 2 < radius:
                    depths[branch, side] = depth
                room, row = room + step, row + way
    return depths


@compiled
def corner_depths(
    points: np.ndarray, balls: np.ndarray, reaches: np.ndarray, offsets: np.ndarray, at_tip: np.ndarray
) -> np.ndarray:
    """(B, 2): how many points lie between each tip and the last point in whose corner it could be.

    `reaches` say how far off each point's corners lie. `points` lie at true distances, and `balls` are their radii.
    """
    depths = np.zeros(at_tip.shape, np.int64)
    for branch in range(len(at_tip)):
        for side in range(2):
            if not at_tip[branch, side]:
                continue
            tip, way, size = outwards(offsets, branch, side)
            for depth in range((size - 1) // 2):
                row = tip + way * depth
                if separation(points, row, tip) + _BODY * balls[tip] < reaches[row]:
                    depths[branch, side] = depth
    return depths
