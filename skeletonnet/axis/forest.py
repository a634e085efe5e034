"""The medial axis as a forest: each node knows its parent, and how much of the shape depends on it."""

from dataclasses import dataclass
from functools import cached_property
from typing import Self

import numpy as np

from .exact.voronoi import Discs
from .peeling import peel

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
    grain: float = 1.0  # the longest step of the outline's staircase, in pixels

    @classmethod
    def of(cls, discs: Discs, edges: np.ndarray, grain: float = 1.0) -> Self:
        """Peel a graph of discs."""
        order, starts, parent, continues, significance, reach = peel(
            discs.points, discs.radii, np.zeros(len(discs.radii)), edges
        )
        rank = np.empty_like(order)
        rank[order] = np.arange(len(order))
        in_core = parent[rank] < 0
        loops = rank[edges[in_core[edges[:, 0]] & in_core[edges[:, 1]]]]
        return cls(
            Discs(*(column.take(order, axis=0) for column in discs)),
            parent,
            continues,
            significance,
            reach,
            loops,
            starts,
            grain,
        )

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
    def halves(self) -> np.ndarray:
        """(N, 2): whether each coordinate lies exactly between two pixels."""
        return self.discs.points - np.floor(self.discs.points) == 0.5

    @cached_property
    def positions(self) -> np.ndarray:
        """Where to draw each node. One on a pixel's corner is nudged into the pixel that its line goes on through."""
        points, halves = self.discs.points.copy(), self.halves
        corners = np.flatnonzero(halves[:, 0] & halves[:, 1] & (self.parent >= 0))
        points[corners] += NUDGE * np.sign(points[self.parent[corners]] - points[corners])
        return points

    @cached_property
    def extent(self) -> np.ndarray:
        """The longer side of each object's bounding box."""
        radii = self.discs.radii
        sides = (
            self.per_object(np.maximum, one + radii) - self.per_object(np.minimum, one - radii)
            for one in self.discs.points.T
        )
        return np.maximum(*sides)

    @cached_property
    def thickness(self) -> np.ndarray:
        """Each object's area over its outline: half the width of a stroke."""
        return self.per_object(np.add, self.discs.areas.astype(float)) / self.outline

    @cached_property
    def outline(self) -> np.ndarray:
        """How many pixel sides each object's outline has."""
        return self.per_object(np.add, self.discs.outlines)

    @cached_property
    def scale(self) -> np.ndarray:
        """For each object, how many of its pixels count as one: a large one is judged as if it were shrunk.

        Shrinking stops before it would wipe out the object's strokes, so a network of vessels keeps its size.
        """
        shrunk = np.minimum(self.extent / _KNOWN_EXTENT, self.thickness / _KNOWN_THICKNESS)
        return np.maximum((1 + self.grain) / 2, shrunk)

    @cached_property
    def unit(self) -> np.ndarray:
        """`scale`, for each node."""
        return self.per_node(self.scale)

    def edges(self, kept: np.ndarray) -> np.ndarray:
        """The (E, 2) edges among the `kept` nodes, which hold the core and each of their own parents."""
        children = np.flatnonzero(kept & (self.parent >= 0))
        return np.concatenate([np.stack([children, self.parent[children]], axis=1), self.loops])
