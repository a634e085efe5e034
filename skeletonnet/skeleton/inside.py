"""Keep branches within their objects."""

from dataclasses import replace

import numpy as np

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
    rows = np.flatnonzero(ids.ravel()[point_pixels(paths.points, ids.shape)] != labels)
    if not len(rows):
        return paths
    points, kept = paths.points.copy(), np.ones(len(labels), bool)
    points[rows] = _nearest(ids, points[rows], labels[rows])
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


def _nearest(ids: np.ndarray, points: np.ndarray, labels: np.ndarray, reach: int = 1) -> np.ndarray:
    """The nearest position within a pixel of each label. The search widens until it finds one."""
    around = np.indices((2 * reach + 1,) * ids.ndim).reshape(ids.ndim, -1).T - reach
    cells = ((points + 0.5).astype(int)[:, None] + around).clip(0, np.array(ids.shape) - 1)
    places = points[:, None].clip(cells - _WITHIN, cells + _WITHIN)
    away = np.where(labels[:, None] == ids[*cells.T].T, ((places - points[:, None]) ** 2).sum(axis=2), np.inf)
    found, lost = places[np.arange(len(points)), away.argmin(axis=1)], np.isinf(away.min(axis=1))
    if lost.any() and reach < max(ids.shape):
        found[lost] = _nearest(ids, points[lost], labels[lost], 2 * reach)
    return found
