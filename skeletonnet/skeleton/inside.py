"""Keep branches within their objects."""

from dataclasses import replace

import numpy as np

from skeletonnet.compiled import compiled, read_only
from skeletonnet.raster.lines import point_pixels

from .paths import Paths, concatenate, gather, take
from .polygons import Polygons

_WITHIN = 0.499  # of a pixel's centre
_GRAZING = 0.5  # pixels; a thin line passes this far outside wherever its pixels meet at a corner


def keep_inside(paths: Paths, ids: np.ndarray) -> Paths:
    """Move each point that lies off its label's pixels onto the nearest.

    One that only grazes a corner is left out instead, since moving it would put a kink into a straight line.
    """
    labels = np.repeat(paths.labels, paths.sizes)
    is_off = ids.ravel()[point_pixels(paths.points, ids.shape)] != labels
    for column, side in zip(paths.points.T, ids.shape, strict=True):
        is_off |= (column < -0.5) | (column >= side - 0.5)
    rows = np.flatnonzero(is_off)
    if not len(rows):
        return paths
    points, kept = paths.points.copy(), np.ones(len(labels), bool)
    points[rows] = _nearest(read_only(ids.reshape(-1)), ids.shape, points[rows], labels[rows])
    kept[rows] = np.linalg.norm(points[rows] - paths.points[rows], axis=1) > _GRAZING
    kept[1:] |= ~kept[:-1] & ~kept[1:] & (np.arange(1, len(kept)) % 2 == 0)  # no long stretch goes
    kept[paths.end_points] = True
    kept |= np.repeat(paths.sizes <= 4, paths.sizes)
    sizes = np.add.reduceat(kept, paths.offsets[:-1], dtype=int)
    return gather(replace(paths, points=points), kept, sizes, paths.labels, paths.ends)


def or_else(edited: Paths, paths: Paths, polygons: Polygons) -> Paths:
    """The edited paths; but for each polygon that one of them would leave, those from before."""
    labels = edited.labels[~polygons.cover(edited.points, edited.offsets, edited.labels)]
    if not len(labels):
        return edited
    return concatenate([take(edited, ~np.isin(edited.labels, labels)), take(paths, np.isin(paths.labels, labels))])


@compiled
def _nearest(flat: np.ndarray, shape: tuple[int, ...], points: np.ndarray, labels: np.ndarray) -> np.ndarray:
    """The nearest position within a pixel of each label, in a flattened image. The search widens until it finds one."""
    found = points.copy()
    place = np.empty(len(shape))
    for row in range(len(points)):
        least = np.inf
        reach = 1
        while least == np.inf and reach < 2 * max(shape):
            side = 2 * reach + 1
            for index in range(side ** len(shape)):
                pixel = 0
                squared = 0.0
                for axis in range(len(shape)):
                    offset = index // side ** (len(shape) - 1 - axis) % side - reach
                    cell = min(max(int(points[row, axis] + 0.5) + offset, 0), shape[axis] - 1)
                    pixel = pixel * shape[axis] + cell
                    place[axis] = min(max(points[row, axis], cell - _WITHIN), cell + _WITHIN)
                    squared += (place[axis] - points[row, axis]) ** 2
                if flat[pixel] == labels[row] and squared < least:
                    least = squared
                    for axis in range(len(shape)):
                        found[row, axis] = place[axis]
            reach *= 2
    return found
