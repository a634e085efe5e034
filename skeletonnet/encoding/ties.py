"""The slim form's tie table.

Where a node lies exactly between two pixels, both are equally central. The network keeps a table of which one its
training labels take, by the disc's radius and the coordinate that is tied. Row 0 stands for no tie.
"""

from dataclasses import dataclass

import numpy as np

from skeletonnet.axis.forest import NUDGE, Axis
from skeletonnet.raster.lines import point_pixels

ROWS = 4094
GAIN = 20  # each row is seldom trained, so it moves faster than other weights
WEIGHT = 0.5  # of a tie in the loss, beside an edge of one pixel


def tied(axis: Axis) -> np.ndarray:
    """(N, 2): whether each node lies between two rows, or between two columns. One on a corner is no tie."""
    return axis.halves & ~axis.halves[:, ::-1]


@dataclass(frozen=True)
class Ties:
    """Some of an axis's ties."""

    axis: Axis
    nodes: np.ndarray
    coordinates: np.ndarray  # 0 between rows, 1 between columns

    def rows(self) -> np.ndarray:
        """Each tie's row of the table."""
        return (np.rint(16 * self.axis.discs.radii[self.nodes] ** 2) * 2 + self.coordinates) % (ROWS - 1) + 1

    def broken(self, lower: np.ndarray) -> np.ndarray:
        """The positions of all nodes, nudged so that each tie for which `lower` holds rounds down."""
        points = self.axis.positions.copy()
        points[self.nodes[lower], self.coordinates[lower]] -= NUDGE
        return points

    def answers(self, label: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        """For each tie, whether a boolean label takes the lower pixel alone, and whether it takes just one."""
        points = self.axis.discs.points[self.nodes]
        upper = label.ravel()[point_pixels(points, label.shape)]
        lower = label.ravel()[point_pixels(points - np.eye(2)[self.coordinates], label.shape)]
        return lower & ~upper, lower != upper
