"""A skeleton's branches, held in columns."""

from dataclasses import dataclass, fields
from functools import cached_property

import numpy as np

from skeletonnet.graph import Graph

KINDS = np.array(["line", "limb", "link", "loop", "dot"])


@dataclass(frozen=True, eq=False)
class Paths:
    """Polylines that meet at numbered nodes, in any number of dimensions. The arrays become read-only.

    Parameters
    ----------
    points : (P, D) float ndarray
        The points of all branches, one branch after another, in the array's index order.
    radii : (P,) float ndarray
        Half the width at each point, in pixels. NaN where unknown.
    offsets : (B + 1,) int ndarray
        Branch i has the points from ``offsets[i]`` up to ``offsets[i + 1]``.
    labels : (B,) int32 ndarray
        The id of each branch's object.
    ends : (B, 2) int ndarray
        The nodes on each branch's first and last point, numbered from 0 with no gaps.

    Examples
    --------
    >>> points = np.array([[0.0, 0], [0, 3], [4, 3]])
    >>> bend = Paths(points, np.ones(3), np.array([0, 3]), np.int32([1]), np.array([[0, 1]]))
    >>> bend.kinds.tolist(), bend.nodes.tolist()
    (['line'], [[0.0, 0.0], [4.0, 3.0]])
    """

    points: np.ndarray
    radii: np.ndarray
    offsets: np.ndarray
    labels: np.ndarray
    ends: np.ndarray

    def __post_init__(self) -> None:
        sizes = (self.points.ndim, len(self.points), len(self.radii), len(self.offsets) - 1, self.ends.shape)
        if sizes != (2, self.offsets[-1], self.offsets[-1], len(self), (len(self), 2)):
            raise ValueError("The columns of these paths do not have matching shapes.")
        for column in fields(self):
            getattr(self, column.name).flags.writeable = False

    def __len__(self) -> int:
        return len(self.labels)

    @cached_property
    def sizes(self) -> np.ndarray:
        """How many points each branch has."""
        return np.diff(self.offsets)

    @cached_property
    def end_points(self) -> np.ndarray:
        """(B, 2): the rows of `points` on which each branch starts and stops."""
        return np.column_stack([self.offsets[:-1], self.offsets[1:] - 1])

    @cached_property
    def node_points(self) -> np.ndarray:
        """For each node, a row of `points` that lies on it."""
        rows = np.zeros(len(self.degrees), np.int64)
        rows[self.ends] = self.end_points
        return rows

    @property
    def nodes(self) -> np.ndarray:
        """(N, D): where the nodes lie."""
        return self.points[self.node_points]

    @cached_property
    def degrees(self) -> np.ndarray:
        """How many ends of branches meet at each node. A dot has two."""
        return np.bincount(self.ends.ravel())

    @cached_property
    def kinds(self) -> np.ndarray:
        """One of `KINDS` for each branch."""
        junctions = (self.degrees[self.ends] > 2).sum(axis=1)
        return KINDS[np.where(self.ends[:, 0] == self.ends[:, 1], 3 + (self.sizes == 1), junctions)]

    @property
    def has_radii(self) -> bool:
        """Whether the widths are known."""
        return not np.isnan(self.radii[:1]).any()


def steps(paths: Paths, basis: np.ndarray) -> np.ndarray:
    """The length of ``move @ basis`` for the move from each point to the next; 0 at the end of a branch."""
    moves = np.diff(paths.points, axis=0) @ basis
    sizes = np.zeros(len(paths.points))
    sizes[:-1] = np.sqrt(np.einsum("ij,ij->i", moves, moves))
    sizes[paths.end_points[:, 1]] = 0
    return sizes


def lengths(paths: Paths, basis: np.ndarray) -> np.ndarray:
    """The sum of each branch's `steps`."""
    return np.add.reduceat(steps(paths, basis), paths.offsets[:-1])


def ranges(starts: np.ndarray, sizes: np.ndarray, ways: np.ndarray | int = 1) -> np.ndarray:
    """Runs of consecutive numbers, one after another. Each counts up from its start, or down if its way is -1."""
    within = np.arange(sizes.sum()) - np.repeat(np.cumsum(sizes) - sizes, sizes)
    return np.repeat(starts, sizes) + within * (ways if isinstance(ways, int) else np.repeat(ways, sizes))


def gather(paths: Paths, rows: np.ndarray, sizes: np.ndarray, labels: np.ndarray, ends: np.ndarray) -> Paths:
    """New branches of these sizes from these rows of `points`. Their nodes may have any numbers."""
    nodes = np.unique(ends, return_inverse=True)[1].reshape(-1, 2)
    return Paths(paths.points[rows], paths.radii[rows], np.append(0, np.cumsum(sizes)), labels, nodes)


def take(paths: Paths, kept: np.ndarray) -> Paths:
    """The branches for which `kept` holds. Those that no longer meet at a junction are not yet joined."""
    return gather(paths, np.repeat(kept, paths.sizes), paths.sizes[kept], paths.labels[kept], paths.ends[kept])


def to_graph(paths: Paths) -> Graph:
    """The nodes and then the inner points, joined by single steps."""
    inner = np.ones(len(paths.points), bool)
    inner[paths.end_points] = False
    rows = np.append(paths.node_points, np.flatnonzero(inner))
    rank = np.cumsum(inner, dtype=np.int32) + np.int32(len(paths.degrees) - 1)
    rank[paths.end_points] = paths.ends
    edges = np.delete(np.column_stack([rank, np.roll(rank, -1)]), paths.end_points[:, 1], axis=0)
    return Graph(paths.points[rows], paths.radii[rows], np.repeat(paths.labels, paths.sizes)[rows], edges)
