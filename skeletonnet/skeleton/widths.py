"""Widths, measured across an object's own pixels.

A disc stops at the inner corners of a staircase, and so is too small by a share that depends on the slope. Chords
through the pixels themselves are too long as often as too short: along a stroke they add up to its area.
"""

from dataclasses import replace

import numpy as np

from skeletonnet.compiled import compiled
from skeletonnet.raster.rays import leave

from .paths import Paths
from .smoothing import blur

_SLACK = 1.5  # longest sides of a pixel: how far from its disc's rim the outline is looked for


def measure_widths(paths: Paths, metric: np.ndarray, ids: np.ndarray) -> Paths:
    """The paths with true radii, given the rough radii of their discs. Junctions keep their discs."""
    samples = np.column_stack([paths.points @ metric, paths.radii])
    ahead, behind = np.arange(1, len(samples) + 1), np.arange(-1, len(samples) - 1)
    behind[paths.offsets[:-1]], ahead[paths.offsets[1:] - 1] = paths.end_points.T
    changes = samples[ahead] - samples[behind]
    changes[paths.offsets[:-1][paths.sizes == 1], -2] = 1  # a dot is measured any way across
    changes /= np.maximum(np.sqrt(np.einsum("ij,ij->i", changes[:, :-1], changes[:, :-1])), 1e-12)[:, None]
    # Where an object tapers, its discs touch the outline ahead of their centres.
    tapers = np.clip(blur(-changes[:, -1:], paths.offsets)[:, 0], -0.95, 0.95)
    labels = np.repeat(paths.labels, paths.sizes)
    radii = _measure(ids, paths.points, changes[:, :-1], tapers, paths.radii, labels, metric, from_centre=False)
    met = paths.end_points[paths.degrees[paths.ends] > 2]
    radii[met] = paths.radii[met]
    radii[paths.end_points] = radii[paths.node_points[paths.ends]]
    return replace(paths, radii=blur(radii[:, None], paths.offsets)[:, 0])


def cross_sections(
    ids: np.ndarray,
    points: np.ndarray,
    headings: np.ndarray,
    bounds: np.ndarray,
    labels: np.ndarray,
    metric: np.ndarray,
) -> np.ndarray:
    """Half the width at each point, at right angles to its unit heading; its bound, where the outline is further."""
    radii = _measure(ids, points, headings, np.zeros(len(points)), bounds, labels, metric, from_centre=True)
    return np.where(radii < bounds + 0.6, np.minimum(radii, bounds), radii)  # so little more is a pixel's step


def _measure(
    ids: np.ndarray,
    points: np.ndarray,
    headings: np.ndarray,
    tapers: np.ndarray,
    radii: np.ndarray,
    labels: np.ndarray,
    metric: np.ndarray,
    from_centre: bool,
) -> np.ndarray:
    slack = _SLACK * np.linalg.norm(metric, axis=1).max()
    points, headings, tapers, radii = (np.array(one, float, order="C") for one in (points, headings, tapers, radii))
    starts = np.zeros(len(radii)) if from_centre else np.maximum(radii - slack, 0)
    return _half_chords(
        ids.reshape(-1),
        np.array(ids.shape),
        points,
        headings,
        tapers,
        radii,
        starts,
        labels,
        np.linalg.inv(metric),
        slack,
    )


@compiled
def _half_chords(
    flat: np.ndarray,
    shape: np.ndarray,
    points: np.ndarray,
    headings: np.ndarray,
    tapers: np.ndarray,
    radii: np.ndarray,
    starts: np.ndarray,
    labels: np.ndarray,
    to_pixels: np.ndarray,
    slack: float,
) -> np.ndarray:
    """The mean length of the rays from each point to the outline, both ways along each direction across its heading.

    A ray leans ahead by the sine `tapers`, and is followed from `starts` to `slack` beyond `radii`. One that finds
    no outline there counts as the radius. `to_pixels` takes a true direction to the array's indices.
    """
    ndim = len(shape)
    result, direction = np.zeros(len(points)), np.empty(ndim)
    for row in range(len(points)):
        heading, across = headings[row], np.sqrt(1 - tapers[row] ** 2)
        sign = 1.0 if heading[0] >= 0 else -1.0
        for normal in range(1, ndim):
            for way in (-across, across):
                for axis in range(ndim):
                    direction[axis] = 0
                for k in range(ndim):
                    # The reflection that takes the first axis to the heading takes the others to its normals.
                    sideways = (k == normal) - heading[normal] * (heading[k] + sign * (k == 0)) / (1 + abs(heading[0]))
                    for axis in range(ndim):
                        direction[axis] += (way * sideways + tapers[row] * heading[k]) * to_pixels[k, axis]
                length = leave(flat, shape, points[row], direction, labels[row], starts[row], radii[row] + slack)
                result[row] += (length if 0 <= length < np.inf else min(abs(length), radii[row])) / (2 * (ndim - 1))
    return result
