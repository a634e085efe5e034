"""What geometry proposes for a shape, and the skeleton that follows from a verdict on it."""

import numpy as np

from . import border
from .axis import medial_axis
from .cleaning import close_notches
from .drawing import draw
from .graph import Graph, true_radii
from .pinholes import add_lassos, fill_pinholes
from .prior import Verdict
from .selection import select


class Proposal:
    """The axis of a framed `shape`, taken from `source`: the same shape without its notches and pinholes."""

    def __init__(self, shape: np.ndarray, *, open_border: bool = False) -> None:
        self.shape = shape
        filled, self.rings = fill_pinholes(shape)
        self.source = self.tidied = close_notches(filled)
        self.margins = None
        if open_border:
            self.source, self.margins = border.continue_outwards(self.tidied)
        self.axis = medial_axis(self.source)

    def choose(self, verdict: Verdict, threshold: float, detail: float = 0.5, *, measure: bool = False) -> Graph:
        """The best connected part of the axis. Its radii are rough unless `measure` is set."""
        axis, points = self.axis, verdict.points
        kept = select(axis, verdict.scores, threshold, detail)
        if self.margins is not None:
            points, kept = border.cut_back(axis, points - self.margins, kept, self.shape.shape)
        radii = true_radii(axis, kept, self.source) if measure else axis.discs.radii[kept]
        rank = np.cumsum(kept, dtype=np.int32) - 1
        graph = Graph(points[kept], radii, axis.discs.labels[kept], rank[axis.edges(kept)])
        return add_lassos(graph, self.rings, self.tidied)

    def draw(self, graph: Graph) -> np.ndarray:
        """The graph as a framed image, inside the shape and with its topology."""
        return draw(graph, self.shape, exact=self.margins is None)

    def picture(self, verdict: Verdict) -> np.ndarray:
        """The verdict's scores as a float32 map of the unframed shape; zero off the axis."""
        top, left = 1 + (np.zeros(2, int) if self.margins is None else self.margins)
        height, width = self.shape.shape
        return verdict.picture(self.axis, self.source.shape)[top : top + height - 2, left : left + width - 2]
