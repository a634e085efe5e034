"""What a network, or geometry alone, makes of an axis."""

from dataclasses import dataclass

import numpy as np

from .forest import Axis
from .selection import geometric_scores


@dataclass(frozen=True)
class Scores:
    """For each node, how surely it belongs to the skeleton, and where to draw it."""

    values: np.ndarray
    points: np.ndarray


def score_by_geometry(axis: Axis) -> Scores:
    """The scores with no network."""
    return Scores(geometric_scores(axis), axis.positions)
