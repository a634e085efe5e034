"""From a cloud to the mask of the shape that it fills."""

from __future__ import annotations

from typing import Any, NamedTuple

import cv2
import numpy as np

from skeletonnet.masks import MAX_PIXELS, MAX_SIDE
from skeletonnet.raster.cleaning import close_gaps
from skeletonnet.raster.holes import fill_holes
from skeletonnet.raster.lines import point_pixels
from skeletonnet.skeleton.transform import Transform

from ..points import as_points
from .lattice import find_lattice
from .plane import NotFlat, flatten
from .spacing import bounds, require_enough, survey

# In spacings, chosen on the training and validation shapes.
_NARROW, _BRIDGE = 1.3, 1.7  # the radii of the widest void that is always inside, and that may be
_CHANCE_DENT = 15
_SOFTEN = 0.65
_CHANCE_HOLE = 30  # an area that random points can leave empty
_SPECK = 14  # the area of a stray point or a few
_FEWEST_LOST = 20  # points
_TUBE = 0.4  # of a limb's half width; a cloud that reaches this far off its plane is round
_MARGIN = 10  # cells


class Raster(NamedTuple):
    """A boolean mask, and where its pixels lie: `placement.to_world` and `placement.to_pixels` invert each other."""

    mask: np.ndarray
    placement: Transform


def rasterize(cloud: Any) -> Raster:
    """The shape that a 2D cloud, or a flat 3D one, fills. Units, offset and row order do not matter.

    Parameters
    ----------
    cloud : (N, 2) or (N, 3) array_like, or an Open3D PointCloud

    Returns
    -------
    Raster
        The boolean `mask`, and its `placement`, a `Transform`.

    Raises
    ------
    ValueError
        If the cloud is not flat, is only an outline or a few points, or is too spread out for one image.

    Examples
    --------
    >>> bar = np.argwhere(np.ones((100, 21)))
    >>> print(rasterize(bar).mask.sum())
    2100
    """
    points = as_points(cloud)
    require_enough(len(points))
    every, plane, thickness = flatten(points)
    try:
        mask, grid = _shape_of(every)
    except ValueError as error:  # lines in space fill no shape either, and have a skeleton all the same
        raise NotFlat(error) if thickness else error from None
    if thickness > grid.pixel / 4 and thickness > _TUBE * grid.pixel * _half_width(mask):
        raise NotFlat("The cloud is not flat: its limbs are about as thick as they are wide.")
    return Raster(mask, Transform(plane.to_world(grid.origin), grid.basis @ plane.basis, is_array=False))


def _half_width(mask: np.ndarray) -> float:
    return np.count_nonzero(mask) / (np.pi / 4 * sum(np.count_nonzero(np.diff(mask, axis=axis)) for axis in (0, 1)))


def _shape_of(every: np.ndarray) -> Raster:
    flat, spacing, widest = survey(every)
    grid = find_lattice(flat, spacing) if widest < 1.3 * spacing else None
    if grid is not None:
        hits, grid = _bin(flat, grid)
        mask = _without_specks(close_gaps(hits), 4)
    else:
        low, high = bounds(flat)
        cell = np.clip((high - low).max() / 1024, widest / 2, widest)
        hits, grid = _bin(flat, Transform(low - 0.137 * cell, cell * np.eye(2)[::-1]))
        mask = _fill_between(hits, widest / cell)
    if not mask.any():
        raise ValueError("The points are scattered, and fill no shape.")
    if len(every) - len(flat) + np.count_nonzero(hits > mask) >= _FEWEST_LOST:
        _require_no_lost_object(every, mask, grid, widest / grid.pixel)
    return Raster(mask, grid)


def _require_no_lost_object(points: np.ndarray, mask: np.ndarray, grid: Transform, spacing: float) -> None:
    """Strays lie all around a shape. Many sparse points that keep to a place of their own are another object."""
    near = cv2.dilate(mask.view(np.uint8), np.ones((2 * int(2 * spacing) + 1,) * 2, np.uint8))
    cells = grid.to_pixels(points)
    lost = cells[near.ravel()[point_pixels(cells.clip(-1, max(mask.shape)), mask.shape)] == 0]
    if len(lost) < _FEWEST_LOST:
        return
    from scipy.spatial import KDTree

    tree = KDTree(lost := np.unique(lost, axis=0))
    apart = np.median(tree.query(lost[:: 1 + len(lost) // 500], 5)[0][:, -1])
    rim = np.argwhere(near > cv2.erode(near, np.ones((3, 3), np.uint8)))
    if 3 * spacing < apart < np.quantile(tree.query(rim[:: 1 + len(rim) // 500])[0], 0.75) / 3:
        raise ValueError(
            f"About {len(lost):,} points form another object, far sparser than the rest, and would be lost. "
            "Skeletonize the two one at a time, or remove those points if they are noise."
        )


def _bin(points: np.ndarray, grid: Transform) -> tuple[np.ndarray, Transform]:
    """Which cells of a grid hold a point, and the same grid with its origin at that image's corner."""
    cells = np.rint(grid.to_pixels(points)).astype(np.int64)
    low, high = bounds(cells)
    height, width = (high - low + 2 * _MARGIN + 1).tolist()
    if height * width > MAX_PIXELS // 2 or max(height, width) > MAX_SIDE:
        raise ValueError(
            f"At its own spacing the cloud covers {height:,} by {width:,} cells; the limit is {MAX_PIXELS // 2:,} "
            f"cells and {MAX_SIDE:,} a side. Skeletonize objects that lie far apart one at a time."
        )
    hits = np.zeros((height, width), bool)
    hits[cells[:, 0] - (low[0] - _MARGIN), cells[:, 1] - (low[1] - _MARGIN)] = True
    return hits, Transform(grid.to_world(low - _MARGIN), grid.basis)


def _fill_between(hits: np.ndarray, spacing: float) -> np.ndarray:
    """Roll discs around the points, then give the outline the half spacing that lies beyond the last of them."""
    tight, loose = _close(hits, _NARROW * spacing), _close(hits, _BRIDGE * spacing)
    # What only the larger disc fills is a dent left by chance if it is small, and a real gap if it is long.
    closed = loose & ~_without_specks(loose & ~tight, _CHANCE_DENT * spacing**2, connectivity=4)
    shape = cv2.GaussianBlur(closed * np.uint8(255), (0, 0), _SOFTEN * spacing) > 0.15 * 255
    return _without_specks(fill_holes(shape, _CHANCE_HOLE * spacing**2)[0], _SPECK * spacing**2)


def _close(hits: np.ndarray, radius: float) -> np.ndarray:
    offsets = np.arange(-int(radius), int(radius) + 1)
    disc = (np.hypot(offsets, offsets[:, None]) <= radius).view(np.uint8)
    return cv2.morphologyEx(hits.view(np.uint8), cv2.MORPH_CLOSE, disc).view(bool)


def _without_specks(image: np.ndarray, area: float, connectivity: int = 8) -> np.ndarray:
    inside = image != 0
    objects = cv2.connectedComponents(inside.view(np.uint8), connectivity=connectivity)[1]
    owners = np.asarray(objects[inside], np.int32)
    inside[inside] = (np.bincount(owners) > area)[owners]
    return inside
