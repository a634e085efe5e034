"""The free ends of tubes. Thinning may stop short of one, or turn into a corner of it."""

from dataclasses import replace

import numpy as np

from skeletonnet.compiled import compiled
from skeletonnet.raster import rays

from ..paths import Paths, outwards, separation
from .cuts import Cuts, headings_of, shortened

_CORNER = 1.5  # radii; a blunt end's corner lies 1.41 from the last point that is on the axis
_BODY = 3.0  # times a tip's ball; a tip with half of its tube's radius around it has not run into a corner


def without_caps(paths: Paths, cuts: Cuts, metric: np.ndarray) -> tuple[Paths, Cuts]:
    """Cut each line back from a corner of its end, to where it is still on the axis."""
    sizes = np.where(cuts.is_own, np.maximum(cuts.spreads, paths.radii), 0.0)
    return shortened(paths, cuts, _depths(paths.points @ metric, paths.radii, sizes, paths.offsets, paths.at_tip))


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


@compiled
def _depths(
    points: np.ndarray, balls: np.ndarray, sizes: np.ndarray, offsets: np.ndarray, at_tip: np.ndarray
) -> np.ndarray:
    """(B, 2): how many points lie between each tip and the last section in whose corner it could be."""
    depths = np.zeros(at_tip.shape, np.int64)
    for branch in range(len(at_tip)):
        for side in range(2):
            if not at_tip[branch, side]:
                continue
            tip, way, size = outwards(offsets, branch, side)
            for depth in range((size - 1) // 2):
                row = tip + way * depth
                if separation(points, row, tip) + _BODY * balls[tip] < _CORNER * sizes[row]:
                    depths[branch, side] = depth
    return depths
