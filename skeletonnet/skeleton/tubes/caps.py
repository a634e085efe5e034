"""The free ends of tubes. Thinning may stop short of one, or turn into a corner of it."""

from dataclasses import replace

import numpy as np

from skeletonnet.raster import rays

from ..paths import Paths, headings_of, ranges
from ..tips import corner_depths, shorten
from .cuts import Cuts

_CORNER = 1.5  # radii; a blunt end's corner lies 1.41 from the last point that is on the axis


def without_caps(paths: Paths, cuts: Cuts, metric: np.ndarray) -> tuple[Paths, Cuts]:
    """Cut each line back from a corner of its end, to where it is still on the axis."""
    reaches = np.where(cuts.is_own, _CORNER * np.maximum(cuts.spreads, paths.radii), 0.0)
    depths = corner_depths(paths.points @ metric, paths.radii, reaches, paths.offsets, paths.at_tip)
    if not depths.any():
        return paths, cuts
    rows = ranges(paths.offsets[:-1] + depths[:, 0], paths.sizes - depths.sum(axis=1))
    return shorten(paths, depths), cuts.take(rows)


def with_tips_in_caps(paths: Paths, cuts: Cuts, metric: np.ndarray, ids: np.ndarray, open_border: bool) -> Paths:
    """Carry each free end straight on, until its tube ends one radius ahead; at an open border, up to the frame."""
    tips = paths.end_points[paths.at_tip]
    ways = np.broadcast_to([-1, 1], paths.ends.shape)[paths.at_tip]
    directions = ways[:, None] * headings_of(paths.points, paths.offsets, metric)[tips] @ np.linalg.inv(metric)
    labels = paths.labels[paths.owners[tips]]
    room = rays.cast(ids, paths.points[tips], directions, labels)
    radii = np.where(cuts.is_own[tips], cuts.radii[tips], paths.radii[tips])
    if open_border:
        is_open = np.isinf(rays.cast(ids, paths.points[tips], directions, labels, open_border))
        radii[is_open] = 0.5 / abs(directions[is_open]).max(axis=1)  # the centre of the last voxel
    points = paths.points.copy()
    points[tips] += np.maximum(room - radii, 0)[:, None] * directions
    return replace(paths, points=points)
