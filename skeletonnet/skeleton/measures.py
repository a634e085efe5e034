"""What is measured on branches, in physical units."""

import numpy as np

from .paths import Paths, steps
from .transform import Transform


def branch_table(paths: Paths, transform: Transform) -> dict[str, np.ndarray]:
    """The columns of `Skeleton.table`."""
    moves = steps(paths, transform.basis)
    lengths = np.add.reduceat(moves, paths.offsets[:-1])
    first, last = paths.end_points.T
    chords = np.linalg.norm((paths.points[last] - paths.points[first]) @ transform.basis, axis=1)
    mean_widths, max_widths = _widths(paths, transform, moves)
    return {
        "label": paths.labels.astype(int),
        "kind": paths.kinds.copy(),
        "start": paths.ends[:, 0].astype(int),
        "end": paths.ends[:, 1].astype(int),
        "length": lengths,
        "mean_width": mean_widths,
        "max_width": max_widths,
        "tortuosity": lengths / np.where(chords > 0, chords, np.nan),
        "unit": np.full(len(paths), transform.unit_name),
    }


def _widths(paths: Paths, transform: Transform, moves: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """Each branch's mean and greatest width, outside the discs of its junctions, where the shape swells.

    A branch that lies wholly within them has the width of its narrowest place.
    """
    starts, widths, points = paths.offsets[:-1], 2 * transform.pixel * paths.radii, paths.points @ transform.metric
    own = np.ones(len(points), bool)
    for end, row in zip(paths.ends.T, paths.end_points.T, strict=True):
        offsets = points - np.repeat(points[row], paths.sizes, axis=0)
        reach = np.where(paths.degrees[end] > 2, paths.radii[row], -1)
        own &= np.sqrt(np.einsum("ij,ij->i", offsets, offsets)) >= np.repeat(reach, paths.sizes)
    weights = (moves + np.roll(moves, 1) + 1e-9 * transform.pixel) * own
    total, narrowest = np.add.reduceat(weights, starts), np.minimum.reduceat(widths, starts)
    mean = np.divide(np.add.reduceat(weights * widths, starts), total, out=narrowest.copy(), where=total > 0)
    return mean, np.maximum(np.maximum.reduceat(widths * own, starts), mean)
