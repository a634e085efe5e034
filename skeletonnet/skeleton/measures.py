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
    mean_widths, max_widths = _widths(paths, 2 * transform.pixel * paths.radii, moves)
    return {
        "label": paths.labels.astype(int),
        "kind": paths.kinds.copy(),
        "start": paths.ends[:, 0].astype(int),
        "end": paths.ends[:, 1].astype(int),
        "length": lengths,
        "mean_width": mean_widths,
        "max_width": max_widths,
        "tortuosity": lengths / np.where(chords > 0, chords, np.nan),
    }


def _widths(paths: Paths, widths: np.ndarray, moves: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    starts = paths.offsets[:-1]
    return np.add.reduceat(widths, starts) / paths.sizes, np.maximum.reduceat(widths, starts)
