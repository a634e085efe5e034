"""Shapes that continue past the frame."""

import numpy as np

from .forest import Axis
from .selection import with_ancestors

_WIDEST_MARGIN = 1024


def continue_outwards(image: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """Repeat each side outwards, far enough that the new ends' forks stay outside. Also gives the (top, left) added."""
    if not image.size:
        return image, np.zeros(2, int)
    margins = np.reshape([_margin(side) for side in (image[0], image[-1], image[:, 0], image[:, -1])], (2, 2))
    return np.pad(image, margins, mode="edge"), margins[:, 0]


def cut_back(axis: Axis, points: np.ndarray, kept: np.ndarray, shape: tuple[int, ...]) -> tuple[np.ndarray, np.ndarray]:
    """Bring the nodes kept in a widened image back into `shape`: their lines stop on its border."""
    clipped = np.clip(points, 0, np.array(shape) - 1)
    inside = (np.abs(points - clipped) < 0.5).all(axis=1)
    return clipped, with_ancestors(axis.parent, kept & (inside | inside[axis.parent])) | (axis.parent < 0)


def _margin(side: np.ndarray) -> int:
    starts = np.flatnonzero(np.diff(side, prepend=0, append=0))
    runs = np.diff(starts)[side[starts[:-1]] != 0]
    return min(int(runs.max()) + 8, _WIDEST_MARGIN) if len(runs) else 0
