"""The medial axis as a forest: each node knows its parent, and how much of the shape depends on it."""

from dataclasses import dataclass
from functools import cached_property
from heapq import heappop, heappush

import numpy as np

from .compiled import compiled, inlined
from .voronoi import Discs, inner_voronoi

NUDGE = 1e-6  # enough to decide how a half rounds
_KNOWN_EXTENT, _KNOWN_THICKNESS = 258, 5  # the largest and about the thinnest of the training shapes


@dataclass(frozen=True)
class Axis:
    """The exact medial axis of each object, peeled from its leaves, least significant first.

    An object's nodes are consecutive, and children come before their parents. What cannot be peeled (the
    loops, or else one last node) is the *core*: it has no parent and an infinite `reach`.
    """

    discs: Discs
    parent: np.ndarray
    continues: np.ndarray  # whether a node carries its parent's line on; if not, it starts a side branch
    significance: np.ndarray  # how far the outline beyond a node sticks out of its disc, in pixels
    reach: np.ndarray  # the same outline, from the parent's disc: what is lost if the node is cut off
    loops: np.ndarray  # (L, 2) edges between core nodes
    starts: np.ndarray  # object i has the nodes from starts[i] up to starts[i + 1]

    def __len__(self) -> int:
        return len(self.parent)

    def per_node(self, values: np.ndarray) -> np.ndarray:
        """Spread one value for each object over its nodes."""
        return np.repeat(values, np.diff(self.starts), axis=0)

    def per_object(self, reduce: np.ufunc, values: np.ndarray) -> np.ndarray:
        """Reduce one value for each node to one for each object."""
        return reduce.reduceat(values, self.starts[:-1], axis=0)

    @cached_property
    def steps(self) -> np.ndarray:
        """How many pixels it takes to draw each node's edge to its parent."""
        offset = np.abs(self.discs.points - self.discs.points.take(self.parent, axis=0))
        return np.maximum(offset[:, 0], offset[:, 1]) * (self.parent >= 0)

    @cached_property
    def positions(self) -> np.ndarray:
        """Where to draw each node. One on a pixel's corner is nudged into the pixel that its line goes on through."""
        points = self.discs.points.copy()
        halves = points - np.floor(points) == 0.5
        corners = np.flatnonzero(halves[:, 0] & halves[:, 1] & (self.parent >= 0))
        points[corners] += NUDGE * np.sign(points[self.parent[corners]] - points[corners])
        return points

    @cached_property
    def extent(self) -> np.ndarray:
        """The longer side of each object's bounding box."""
        points, radii = self.discs.points, self.discs.radii[:, None]
        return (self.per_object(np.maximum, points + radii) - self.per_object(np.minimum, points - radii)).max(axis=1)

    @cached_property
    def thickness(self) -> np.ndarray:
        """Each object's area over its outline: half the width of a stroke."""
        return self.per_object(np.add, self.discs.areas.astype(float)) / self.per_object(np.add, self.discs.outlines)

    @cached_property
    def scale(self) -> np.ndarray:
        """For each object, how many of its pixels count as one: a large one is judged as if it were shrunk.

        Shrinking stops before it would wipe out the object's strokes, so a network of vessels keeps its size.
        """
        return np.maximum(1.0, np.minimum(self.extent / _KNOWN_EXTENT, self.thickness / _KNOWN_THICKNESS))

    @cached_property
    def unit(self) -> np.ndarray:
        """`scale`, for each node."""
        return self.per_node(self.scale)

    def edges(self, kept: np.ndarray) -> np.ndarray:
        """The (E, 2) edges among the `kept` nodes, which hold the core and each of their own parents."""
        children = np.flatnonzero(kept & (self.parent >= 0))
        return np.concatenate([np.stack([children, self.parent[children]], axis=1), self.loops])


def medial_axis(framed: np.ndarray) -> Axis:
    """The axis of a framed mask or label image. Each object's part depends on that object alone."""
    discs, edges = inner_voronoi(framed)
    offsets, neighbours = adjacency(edges, len(discs.radii))
    order, starts, parent, continues, significance, reach = _peel(discs.points, discs.radii, offsets, neighbours)
    rank = np.full(len(order) + 1, -1, np.int32)  # the last entry maps "none" to itself
    rank[order] = np.arange(len(order))
    loops = rank[edges[(parent[edges[:, 0]] < 0) & (parent[edges[:, 1]] < 0)]]
    discs = Discs(*(column.take(order, axis=0) for column in discs))
    return Axis(discs, rank[parent[order]], continues[order], significance[order], reach[order], loops, starts)


@compiled
def adjacency(edges: np.ndarray, count: int) -> tuple[np.ndarray, np.ndarray]:
    """Node i's neighbours are `neighbours[offsets[i]:offsets[i + 1]]`."""
    offsets = np.zeros(count + 1, np.int32)
    for edge in range(len(edges)):
        offsets[edges[edge, 0]] += 1
        offsets[edges[edge, 1]] += 1
    for node in range(count):
        offsets[node + 1] += offsets[node]
    neighbours = np.empty(2 * len(edges), np.int32)
    for edge in range(len(edges)):
        for side in range(2):
            offsets[edges[edge, side]] -= 1
            neighbours[offsets[edges[edge, side]]] = edges[edge, 1 - side]
    return offsets, neighbours


@inlined
def _overhang(points: np.ndarray, radii: np.ndarray, node: int, tip: int) -> float:
    """How far the pixel at a tip sticks out of a node's disc."""
    down, across = abs(points[tip, 0] - points[node, 0]) + 0.5, abs(points[tip, 1] - points[node, 1]) + 0.5
    return np.sqrt(down * down + across * across) - radii[node]


@inlined
def _outranks(points: np.ndarray, reach: np.ndarray, a: int, b: int) -> bool:
    return (reach[a], points[a, 0], points[a, 1]) > (reach[b], points[b, 0], points[b, 1])


@compiled
def _peel(points: np.ndarray, radii: np.ndarray, offsets: np.ndarray, neighbours: np.ndarray) -> tuple[np.ndarray, ...]:
    count = len(radii)
    parent, heir = np.full(count, -1, np.int32), np.full(count, -1, np.int32)
    significance, reach = np.zeros(count), np.full(count, np.inf)
    tip, degree = np.empty(count, np.int32), np.zeros(count, np.int32)
    order, members, starts = np.empty(count, np.int32), np.empty(count, np.int32), np.zeros(count + 1, np.int32)
    seen, continues = np.zeros(count, np.bool_), np.zeros(count, np.bool_)
    placed = objects = 0
    # Position breaks ties, because the numbering depends on other objects. The first entry tells Numba the type.
    leaves = [(0.0, 0.0, 0.0, neighbours.dtype.type(0))]
    leaves.pop()
    for seed in range(count):
        if seen[seed]:
            continue
        seen[seed], members[0], size, visited = True, seed, 1, 0
        while visited < size:
            node = members[visited]
            visited += 1
            tip[node], degree[node] = node, offsets[node + 1] - offsets[node]
            if degree[node] == 1:
                heappush(leaves, (0.0, points[node, 0], points[node, 1], node))
            for slot in range(offsets[node], offsets[node + 1]):
                if not seen[neighbours[slot]]:
                    seen[neighbours[slot]], members[size] = True, neighbours[slot]
                    size += 1

        while leaves:
            node = heappop(leaves)[3]
            for slot in range(offsets[node], offsets[node + 1]):
                above = neighbours[slot]
                if parent[above] >= 0:
                    continue
                parent[node], order[placed] = above, node
                placed += 1
                reach[node] = max(significance[node], _overhang(points, radii, above, tip[node]))
                if heir[above] < 0 or reach[node] > significance[above]:
                    heir[above], tip[above], significance[above] = node, tip[node], reach[node]
                degree[above] -= 1
                if degree[above] == 1:
                    heappush(leaves, (significance[above], points[above, 0], points[above, 1], above))

        for member in range(size):
            node = members[member]
            if parent[node] < 0:
                order[placed] = node
                placed += 1
            if heir[node] >= 0 and degree[node] < 2:  # on a loop, every child starts a side branch
                continues[heir[node]] = True
            if degree[node] == 0:  # a line passes through the root, so it goes on in two of its children
                other = -1
                for child in neighbours[offsets[node] : offsets[node + 1]]:
                    if child != heir[node] and (other < 0 or _outranks(points, reach, child, other)):
                        other = child
                if other >= 0:
                    continues[other] = True
        objects += 1
        starts[objects] = placed
    return order, starts[: objects + 1], parent, continues, significance, reach
