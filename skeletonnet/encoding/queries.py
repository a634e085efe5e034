"""What the slim form is asked about an axis, as its inputs."""

from collections.abc import Iterator
from typing import NamedTuple

import numpy as np

from skeletonnet.axis.forest import Axis
from skeletonnet.axis.selection import candidates, geometric_scores, is_stroke

from . import canvas, features, ties

CELL, TIE_ROW = 0, 1  # the columns of the input "sites": where on the canvas a query lies, and its row of the tie table
MOST_AT_ONCE = 16_384
# Pixel sides of outline. A smaller object gets a blank picture: its own would cost ten times its geometry for no gain.
_LEAST_PICTURED = 320


class Part(NamedTuple):
    """Queries that share a picture."""

    queries: np.ndarray  # their numbers
    canvas: np.ndarray
    sites: np.ndarray


class Queries:
    """The questions about an axis, object by object: whether a node belongs to the skeleton, or how a tie rounds.

    Attributes
    ----------
    nodes, is_tie : (Q,) ndarray
        What each query is about.
    starts : (objects + 1,) ndarray
        Where each object's queries begin.
    pictured : (objects,) bool ndarray
        Which objects are large enough for a picture of their own.
    """

    def __init__(
        self, axis: Axis, pictures: bool = True, *, skip_plain_strokes: bool = False, sure_from: float = np.inf
    ) -> None:
        self.axis, self.geometric = axis, geometric_scores(axis)
        self._features = features.Features(axis)
        open_nodes, is_sure = candidates(axis), axis.reach >= sure_from * axis.unit
        self.geometric[is_sure] = 1
        asked = np.column_stack([open_nodes & ~is_sure, ties.tied(axis) & (self.geometric > 0)[:, None]])
        if (
            skip_plain_strokes and is_stroke(axis).any()
        ):  # one with no side branch is followed to its ends whatever its scores
            branched = axis.per_object(np.logical_or, open_nodes & ~axis.continues)
            asked &= axis.per_node(branched | ~is_stroke(axis))[:, None]
        self.nodes, column = np.nonzero(asked)
        self.is_tie = column > 0
        self.ties = ties.Ties(axis, self.nodes[self.is_tie], column[self.is_tie] - 1)
        self.starts = np.searchsorted(self.nodes, axis.starts)
        self.pictured = pictures & (axis.outline >= _LEAST_PICTURED)
        self._tie_rows = np.zeros(len(self.nodes), np.float32)
        self._tie_rows[self.is_tie] = self.ties.rows()

    def features(self, queries: np.ndarray) -> np.ndarray:
        """The input "prior" for these queries."""
        return self._features(self.nodes[queries])

    def of_object(self, index: int, pose: np.ndarray = canvas.UPRIGHT) -> Iterator[Part]:
        """One object's queries, in parts of bounded size."""
        chosen = np.arange(*self.starts[index : index + 2])
        if not self.pictured[index]:
            return self._parts(chosen, canvas.BLANK, canvas.CENTRE)
        discs, own = self.axis.discs, slice(*self.axis.starts[index : index + 2])
        picture, cells = canvas.paint(discs.points[own], discs.radii[own], discs.areas[own], self.geometric[own], pose)
        return self._parts(chosen, picture, cells[self.nodes[chosen] - own.start])

    def of_small_objects(self) -> Iterator[Part]:
        """The queries of all objects that are not pictured: one blank picture serves them all."""
        chosen = np.flatnonzero(np.repeat(~self.pictured, np.diff(self.starts)))
        return self._parts(chosen, canvas.BLANK, canvas.CENTRE)

    def _parts(self, chosen: np.ndarray, picture: np.ndarray, cells: np.ndarray | int) -> Iterator[Part]:
        sites = np.empty((len(chosen), 2), np.float32)
        sites[:, CELL], sites[:, TIE_ROW] = cells, self._tie_rows[chosen]
        for start in range(0, len(chosen), MOST_AT_ONCE):
            yield Part(chosen[start : start + MOST_AT_ONCE], picture, sites[start : start + MOST_AT_ONCE])
