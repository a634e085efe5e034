"""Widths and centres, measured across the pixels of an object in a plane. `tubes` does that in a volume.

A disc stops at the inner corners of a staircase, and so is too small by a share that depends on the slope. Chords
through the pixels themselves are too long as often as too short: along a stroke they add up to its area.
"""

from dataclasses import replace

import numpy as np

from skeletonnet.compiled import compiled, read_only
from skeletonnet.raster.rays import leave

from .paths import Paths, changes, grain_of
from .smoothing import at_nodes, blur, blur_each

_SLACK = 1.5  # longest sides of a pixel: how far from its disc's rim the outline is looked for
_OFF_CENTRE = 0.5  # radii more, where the line may not be central


def measure_widths(paths: Paths, metric: np.ndarray, ids: np.ndarray) -> Paths:
    """The paths with true radii, given the rough radii of their discs. Junctions keep their discs."""
    # Where an object tapers, its discs touch the outline ahead of their centres.
    headings, moves = _headings(paths.points, paths, metric)
    tapers = np.clip(blur(-changes(paths.radii, paths.offsets)[:, None] / moves, paths.offsets)[:, 0], -0.95, 0.95)
    labels = np.repeat(paths.labels, paths.sizes)
    radii = _chords(ids, paths.points, headings, tapers, paths.radii, labels, metric, 0.0)[0]
    met = paths.end_points[paths.at_junction]
    radii[met] = paths.radii[met]
    radii[paths.end_points] = radii[paths.node_points[paths.ends]]
    return replace(paths, radii=blur(radii[:, None], paths.offsets)[:, 0])


def centre(paths: Paths, metric: np.ndarray, ids: np.ndarray) -> Paths:
    """Each point moved sideways to the middle of its section, which thinning finds only to the nearest pixel."""
    labels, level = np.repeat(paths.labels, paths.sizes), np.zeros(len(paths.radii))
    # In a wide place a heading that is slightly off moves a point far, so both are taken over a longer stretch.
    wide = np.minimum((np.add.reduceat(paths.radii, paths.offsets[:-1]) / paths.sizes) ** 2 / 4, 400).astype(int)
    headings = _headings(blur_each(paths.points, paths.offsets, np.maximum(wide, 3)), paths, metric)[0]
    radii, shifts = _chords(ids, paths.points, headings, level, paths.radii, labels, metric, _OFF_CENTRE)
    # A junction has no section, so it follows the lines that leave it.
    met = paths.at_junction | (paths.ends[:, :1] == paths.ends[:, 1:])
    inner = paths.end_points + np.minimum(2, (paths.sizes[:, None] - 1) // 2) * [1, -1]
    rows = paths.end_points[met]
    shifts[rows], radii[rows] = at_nodes(paths, shifts[inner])[paths.ends[met]], paths.radii[rows]
    return replace(paths, points=paths.points + blur_each(shifts, paths.offsets, wide * (wide > 6)), radii=radii)


def cross_sections(
    ids: np.ndarray,
    points: np.ndarray,
    headings: np.ndarray,
    bounds: np.ndarray,
    labels: np.ndarray,
    metric: np.ndarray,
) -> np.ndarray:
    """Half the width at each point, at right angles to its unit heading; its bound, where the outline is further."""
    radii = _chords(ids, points, headings, np.zeros(len(points)), bounds, labels, metric, 0.0, from_centre=True)[0]
    return np.where(radii < bounds + 0.6, np.minimum(radii, bounds), radii)  # so little more is a pixel's step


def _headings(points: np.ndarray, paths: Paths, metric: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """The true direction at each point, and over what distance it was taken, as a column."""
    headings = changes(points, paths.offsets) @ metric
    headings[paths.offsets[:-1][paths.sizes == 1], -1] = 1  # a dot is measured any way across
    moves = np.maximum(np.sqrt(np.einsum("ij,ij->i", headings, headings)), 1e-12)[:, None]
    return headings / moves, moves


def _chords(
    ids: np.ndarray,
    points: np.ndarray,
    headings: np.ndarray,
    tapers: np.ndarray,
    radii: np.ndarray,
    labels: np.ndarray,
    metric: np.ndarray,
    spare: float,
    from_centre: bool = False,
) -> tuple[np.ndarray, np.ndarray]:
    """Each ray is followed from a little within its point's rough radius, to that and `spare` radii beyond it."""
    slack = _SLACK * grain_of(metric)
    points, headings, tapers, radii = (
        read_only(np.ascontiguousarray(one, float)) for one in (points, headings, tapers, radii)
    )
    flat, span = read_only(ids.reshape(-1)), (np.inf if from_centre else slack, slack, spare)
    return _half_chords(flat, ids.shape, points, headings, tapers, radii, labels, np.linalg.inv(metric), span)


@compiled
def _half_chords(
    flat: np.ndarray,
    shape: tuple[int, ...],
    points: np.ndarray,
    headings: np.ndarray,
    tapers: np.ndarray,
    radii: np.ndarray,
    labels: np.ndarray,
    to_pixels: np.ndarray,
    span: tuple[float, float, float],
) -> tuple[np.ndarray, np.ndarray]:
    """Cast a ray from each point to the outline, on both sides of its heading.

    A ray leans ahead by the sine `tapers`. `to_pixels` takes a true direction to the array's indices.

    Returns
    -------
    lengths : (P,)
        The mean of the two rays. One that finds no outline within the `span` counts as the radius.
    shifts : (P, 2)
        The way to the middle of the chord, if that is whole.
    """
    within, beyond, spare = span
    lengths = np.zeros(len(points))
    shifts = np.zeros((len(points), 2))
    origin, sideways, ahead, direction = np.empty(2), np.empty(2), np.empty(2), np.empty(2)
    for row in range(len(points)):
        radius = radii[row]
        upright = np.sqrt(1 - tapers[row] ** 2)
        for axis in range(2):
            origin[axis] = points[row, axis]
            sideways[axis] = headings[row, 0] * to_pixels[1, axis] - headings[row, 1] * to_pixels[0, axis]
            ahead[axis] = tapers[row] * (headings[row, 0] * to_pixels[0, axis] + headings[row, 1] * to_pixels[1, axis])
        shift = 0.0
        for way in (-1.0, 1.0):
            for axis in range(2):
                direction[axis] = way * upright * sideways[axis] + ahead[axis]
            limit = radius * (1 + spare) + beyond
            length = leave(flat, shape, origin, direction, labels[row], max(radius - within, 0.0), limit)
            is_found = 0 <= length < np.inf
            lengths[row] += (length if is_found else min(abs(length), radius)) / 2
            shift += way * abs(length) / 2
        if np.isfinite(shift):
            for axis in range(2):
                shifts[row, axis] = shift * sideways[axis]
    return lengths, shifts
