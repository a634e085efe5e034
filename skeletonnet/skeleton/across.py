"""What lies across the branches: the sizes of their sections, and the values of an image."""

from dataclasses import replace

import numpy as np

from skeletonnet.compiled import compiled
from skeletonnet.masks import MAX_PIXELS
from skeletonnet.raster.diameters import half_chords

from .measures import Table, intensities, point_table, true_sizes
from .paths import Paths, bridged, headings_of, unit
from .smoothing import blur
from .transform import Transform
from .tubes.forks import in_forks

_LONGEST = 4.0  # radii that a chord is followed each way: enough for an oval of 16 to 1
_AGREES = 0.1, 0.5  # chords show a tube's own section if their area gives its radius within this share and these voxels


def section_table(paths: Paths, transform: Transform, ids: np.ndarray | None) -> Table:
    """The columns of `Skeleton.sections`. Only a volume's mask shows that a section is not round."""
    widths = 2 * true_sizes(paths, transform)[1]
    ndim = paths.points.shape[1]
    less = more = np.zeros(len(widths))
    if ndim == 3 and ids is not None and len(paths) and paths.has_radii:
        less, more = _out_of_round(paths, transform.metric, ids)
    return point_table(paths, transform) | {
        "area": widths.copy() if ndim == 2 else np.pi * widths**2 / 4,
        "width": widths,
        "min_width": np.maximum(widths - transform.pixel * less, np.minimum(widths, transform.pixel)),
        "max_width": widths + transform.pixel * more,
        "unit": np.full(len(widths), transform.unit_name),
    }


def straighten(points: np.ndarray, metric: np.ndarray, image: np.ndarray, count: int) -> np.ndarray:
    """The image on `count` places a true pixel apart, or a square of them, across each point of one branch."""
    ndim = points.shape[1]
    grid = (count,) * (ndim - 1)
    if len(points) * count ** (ndim - 1) > MAX_PIXELS:
        raise ValueError(f"The result would have the shape {(len(points), *grid)}; the limit is {MAX_PIXELS:,} pixels.")
    offsets = np.indices(grid).reshape(ndim - 1, -1).T - (count - 1) / 2
    frames = _frames(headings_of(points, np.array([0, len(points)]), metric)) @ np.linalg.inv(metric)
    values = np.empty((len(points), len(offsets), *image.shape[ndim:]))
    block = 1 + 100_000 // len(offsets)  # rows at a time, so that their coordinates need little memory
    for first in range(0, len(points), block):
        rows = slice(first, first + block)
        places = points[rows, None] + offsets @ frames[rows]
        values[rows] = intensities(places.reshape(-1, ndim), image).reshape(values[rows].shape)
    return values.reshape(len(points), *grid, *image.shape[ndim:])


def _out_of_round(paths: Paths, metric: np.ndarray, ids: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """By how much each section's shortest chord through its point is less than its width, and its longest more.

    Where chords run into another tube, the section is as far out of round as those nearby.
    """
    headings = headings_of(paths.points, paths.offsets, metric)
    frames = _frames(headings) @ np.linalg.inv(metric)
    rays = half_chords(ids, paths.points, frames, _LONGEST * paths.radii + 1, paths.labels[paths.owners])
    radii = np.sqrt(np.mean(rays**2, axis=(1, 2)))
    is_own = (abs(radii - paths.radii) < _AGREES[0] * paths.radii + _AGREES[1]) & (radii > 0)
    is_own &= ~in_forks(replace(paths, radii=np.minimum(rays.min(axis=(1, 2)), paths.radii)), headings, metric)

    excesses = np.zeros((len(radii), rays.shape[2]))
    excesses[is_own] = rays[is_own].sum(axis=1) - 2 * radii[is_own, None]
    round_ones = np.zeros(len(radii))
    chords = [bridged(np.ascontiguousarray(chord), is_own, paths.offsets, round_ones) for chord in excesses.T]
    # The frames do not twist, so each chord has its like at the next point, and their steps of the grid even out.
    excesses = blur(np.column_stack(chords), paths.offsets, 2)
    return -excesses.min(axis=1, initial=0), excesses.max(axis=1, initial=0)


def _frames(headings: np.ndarray) -> np.ndarray:
    """(P, D - 1, D): unit vectors at right angles to each heading and to each other."""
    if headings.shape[1] == 2:
        return (headings[:, ::-1] * [1, -1])[:, None]
    normals = _carried(headings)
    return np.stack([normals, unit(np.cross(headings, normals))], axis=1)


@compiled
def _carried(headings: np.ndarray) -> np.ndarray:
    """A normal for each heading, as near as it can be to the one before, so that it does not twist (Bishop 1975)."""
    normals = np.empty_like(headings)
    normal = np.zeros(3)
    for row in range(len(headings)):
        heading = headings[row]
        normal = normal - np.sum(normal * heading) * heading
        if np.sum(normal**2) < 1e-6:
            axis = np.argmin(np.abs(heading))
            normal = -heading[axis] * heading
            normal[axis] += 1
        normal /= np.sqrt(np.sum(normal**2))
        normals[row] = normal
    return normals
