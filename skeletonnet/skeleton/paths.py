"""A skeleton's branches, held in columns."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from functools import cached_property

import numpy as np

from skeletonnet.compiled import compiled, inlined, read_only
from skeletonnet.graph import Graph, spanning_forest

KINDS = np.array(["line", "limb", "link", "loop", "dot"])
_DTYPES = {"points": float, "radii": float, "offsets": np.int64, "labels": np.int32, "ends": np.int64}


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
        for name, dtype in _DTYPES.items():  # one type for each, so that kernels are compiled once
            vars(self)[name] = read_only(np.ascontiguousarray(getattr(self, name), dtype))

    def __len__(self) -> int:
        return len(self.labels)

    @cached_property
    def sizes(self) -> np.ndarray:
        """How many points each branch has."""
        return self.offsets[1:] - self.offsets[:-1]

    @cached_property
    def end_points(self) -> np.ndarray:
        """(B, 2): the rows of `points` on which each branch starts and stops."""
        return end_rows(self.offsets)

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
        held = (self.degrees[self.ends] > 1).view(np.uint8)
        return KINDS[np.where(self.ends[:, 0] == self.ends[:, 1], 3 + (self.sizes == 1), held[:, 0] + held[:, 1])]

    @cached_property
    def at_junction(self) -> np.ndarray:
        """(B, 2): whether each end lies on a junction."""
        return self.degrees[self.ends] > 2

    @cached_property
    def at_tip(self) -> np.ndarray:
        """(B, 2): whether each end is free."""
        return self.degrees[self.ends] == 1

    @cached_property
    def pieces(self) -> np.ndarray:
        """For each node, the number of its connected part."""
        return renumbered(spanning_forest(self.ends.astype(np.int32), len(self.degrees))[1])

    @cached_property
    def owners(self) -> np.ndarray:
        """For each point, its branch."""
        return np.repeat(np.arange(len(self)), self.sizes)

    @property
    def has_radii(self) -> bool:
        """Whether the widths are known."""
        return not np.isnan(self.radii[:1]).any()


def steps(paths: Paths, basis: np.ndarray) -> np.ndarray:
    """The length of ``move @ basis`` for the move from each point to the next; 0 at the end of a branch."""
    return _steps(paths.points, paths.offsets, basis @ basis.T)


def lengths(paths: Paths, basis: np.ndarray) -> np.ndarray:
    """The sum of each branch's `steps`."""
    return np.add.reduceat(steps(paths, basis), paths.offsets[:-1])


def end_rows(offsets: np.ndarray) -> np.ndarray:
    """(B, 2): the first and last row of each branch."""
    rows = np.empty((len(offsets) - 1, 2), np.int64)
    rows[:, 0], rows[:, 1] = offsets[:-1], offsets[1:] - 1
    return rows


def renumbered(ends: np.ndarray) -> np.ndarray:
    """Node numbers from 0 with no gaps, in the same order."""
    used = np.zeros(ends.max(initial=0) + 1, bool)
    used[ends] = True
    return np.searchsorted(np.flatnonzero(used), ends)


def changes(samples: np.ndarray, offsets: np.ndarray) -> np.ndarray:
    """For each point's row of `samples`, the next one less the one before; at a branch's end, it counts itself."""
    result, (first, last) = np.empty_like(samples), end_rows(offsets).T
    np.subtract(samples[2:], samples[:-2], out=result[1:-1])
    result[first] = samples[np.minimum(first + 1, last)] - samples[first]
    result[last] = samples[last] - samples[np.maximum(last - 1, first)]
    return result


def ranges(starts: np.ndarray, sizes: np.ndarray, ways: np.ndarray | int = 1) -> np.ndarray:
    """Runs of consecutive numbers, one after another. Each counts up from its start, or down if its way is -1."""
    within = np.arange(sizes.sum()) - np.repeat(np.cumsum(sizes) - sizes, sizes)
    return np.repeat(starts, sizes) + within * (ways if isinstance(ways, int) else np.repeat(ways, sizes))


def gather(paths: Paths, rows: np.ndarray, sizes: np.ndarray, labels: np.ndarray, ends: np.ndarray) -> Paths:
    """New branches of these sizes from these rows of `points`. Their nodes may have any numbers."""
    rows, offsets = np.flatnonzero(rows) if rows.dtype == bool else rows, np.zeros(len(sizes) + 1, np.int64)
    np.cumsum(sizes, out=offsets[1:])
    return Paths(paths.points.take(rows, axis=0), paths.radii.take(rows), offsets, labels, renumbered(ends))


def take(paths: Paths, kept: np.ndarray) -> Paths:
    """The branches for which `kept` holds. Those that no longer meet at a junction are not yet joined."""
    return gather(paths, np.repeat(kept, paths.sizes), paths.sizes[kept], paths.labels[kept], paths.ends[kept])


def cut(paths: Paths, rows: np.ndarray) -> tuple[Paths, np.ndarray, np.ndarray]:
    """The paths with a node on each of these rows of `points`; those nodes; and the old branch of each new one."""
    node_at = np.full(len(paths.points), -1)
    node_at[paths.end_points] = paths.ends
    inner = np.unique(rows[node_at[rows] < 0])
    node_at[inner] = len(paths.degrees) + np.arange(len(inner))
    firsts, lasts = (np.sort(np.append(side, inner)) for side in paths.end_points.T)
    sizes, sources = lasts + 1 - firsts, paths.owners[firsts]
    ends = np.column_stack([node_at[firsts], node_at[lasts]])
    return gather(paths, ranges(firsts, sizes), sizes, paths.labels[sources], ends), node_at[rows], sources


def unit(vectors: np.ndarray) -> np.ndarray:
    """Each row with a length of 1, or of 0 if it has none."""
    return vectors / np.maximum(np.sqrt(np.einsum("ij,ij->i", vectors, vectors)), 1e-12)[:, None]


def grain_of(metric: np.ndarray) -> float:
    """A pixel's longest side."""
    return float(np.sqrt((metric**2).sum(axis=1).max()))


def headings_of(points: np.ndarray, offsets: np.ndarray, metric: np.ndarray) -> np.ndarray:
    """The true unit direction of the branches at each point. A dot has one too."""
    # A slight lean also keeps rounding errors from deciding which axis a diagonal lies nearest to.
    lean = 1e-7 * 10.0 ** np.arange(points.shape[1])
    return unit(changes(points, offsets) @ metric + lean)


def travelled(paths: Paths, moves: np.ndarray) -> np.ndarray:
    """How far each point lies along its branch, given the `steps`."""
    total = np.cumsum(moves) - moves
    return total - np.repeat(total[paths.offsets[:-1]], paths.sizes)


def greatest(values: np.ndarray, groups: np.ndarray) -> np.ndarray:
    """For each group in turn, the index of its greatest value; of equal ones, the first."""
    best = np.full(groups.max(initial=-1) + 1, -np.inf)
    np.maximum.at(best, groups, values)
    found = np.flatnonzero(values == best[groups])
    return found[np.unique(groups[found], return_index=True)[1]]


def in_order(paths: Paths) -> Paths:
    """With the nodes numbered in the array's order."""
    rank = np.empty(len(paths.degrees), np.int64)
    rank[np.lexsort(paths.nodes.T[::-1])] = np.arange(len(rank))
    return replace(paths, ends=rank[paths.ends])


def concatenate(parts: Sequence[Paths]) -> Paths:
    """Branches that share no node, as one `Paths`."""
    if len(parts) == 1:
        return parts[0]
    firsts = np.cumsum([0, *(len(part.degrees) for part in parts)])
    ends = np.concatenate([part.ends + first for part, first in zip(parts, firsts, strict=False)])
    points, radii, sizes, labels = (
        np.concatenate([getattr(part, name) for part in parts]) for name in ("points", "radii", "sizes", "labels")
    )
    return in_order(Paths(points, radii, np.append(0, np.cumsum(sizes)), labels, ends))


def graph_rows(paths: Paths) -> np.ndarray:
    """For each point, its place in `to_graph`."""
    inner = np.ones(len(paths.points), bool)
    inner[paths.end_points] = False
    rank = np.cumsum(inner, dtype=np.int32) + np.int32(len(paths.degrees) - 1)
    rank[paths.end_points] = paths.ends
    return rank


def to_graph(paths: Paths) -> Graph:
    """The nodes and then the inner points, joined by single steps."""
    rank = graph_rows(paths)
    rows = np.append(paths.node_points, np.flatnonzero(rank >= len(paths.degrees)))
    edges = np.delete(np.column_stack([rank, np.roll(rank, -1)]), paths.end_points[:, 1], axis=0)
    return Graph(paths.points[rows], paths.radii[rows], paths.labels[paths.owners[rows]], edges)


@inlined
def distance(points: np.ndarray, a: int, b: int, gram: np.ndarray) -> float:
    """Between two rows of `points`. `gram` is a basis times its transpose."""
    squared = 0.0
    for i in range(len(gram)):
        for j in range(len(gram)):
            squared += (points[a, i] - points[b, i]) * gram[i, j] * (points[a, j] - points[b, j])
    return np.sqrt(squared)


@inlined
def separation(points: np.ndarray, a: int, b: int) -> float:
    """Between two rows of `points` that lie at true distances."""
    squared = 0.0
    for axis in range(points.shape[1]):
        squared += (points[a, axis] - points[b, axis]) ** 2
    return np.sqrt(squared)


@inlined
def outwards(offsets: np.ndarray, branch: int, side: int) -> tuple[int, int, int]:
    """A branch's row at one of its ends, the step from there to its next row, and how many it has."""
    size = offsets[branch + 1] - offsets[branch]
    if side == 0:
        return offsets[branch], 1, size
    return offsets[branch + 1] - 1, -1, size


@compiled
def bridged(values: np.ndarray, is_known: np.ndarray, offsets: np.ndarray, otherwise: np.ndarray) -> np.ndarray:
    """The known values, with straight lines between them and level ones out to the ends of each branch.

    A branch that has none takes its values from `otherwise`.
    """
    result = otherwise.copy()
    for branch in range(len(offsets) - 1):
        before = -1
        for row in range(offsets[branch], offsets[branch + 1]):
            if not is_known[row]:
                if before >= 0:
                    result[row] = values[before]
                continue
            result[row] = values[row]
            if before < 0:
                result[offsets[branch] : row] = values[row]
            else:
                for between in range(before + 1, row):
                    result[between] += (values[row] - values[before]) * (between - before) / (row - before)
            before = row
    return result


@compiled
def _steps(points: np.ndarray, offsets: np.ndarray, gram: np.ndarray) -> np.ndarray:
    sizes = np.zeros(len(points))
    for branch in range(len(offsets) - 1):
        for row in range(offsets[branch], offsets[branch + 1] - 1):
            sizes[row] = distance(points, row, row + 1, gram)
    return sizes
