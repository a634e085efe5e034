"""What geometry proposes for a shape, and the skeleton that follows from scores for it."""

import numpy as np

from skeletonnet.graph import Graph
from skeletonnet.raster.cleaning import close_notches
from skeletonnet.raster.drawing import draw
from skeletonnet.raster.lines import edge_pixels, point_pixels
from skeletonnet.raster.padding import pad, unpad

from . import border
from .exact.voronoi import inner_voronoi
from .peeling import peel
from .pinholes import add_lassos, fill_pinholes
from .scores import Scores
from .selection import select


class Proposal:
    """The axis of a 2D mask or label image.

    Attributes
    ----------
    ids : ndarray
        The shape: uint8 for a mask, int32 for labels.
    source : ndarray
        What the axis is taken from: the shape without its notches, and continued past an open border.
    axis : Axis
    """

    def __init__(self, ids: np.ndarray, *, open_border: bool = False) -> None:
        self.ids = ids.view(np.uint8) if ids.dtype == bool else ids
        filled, self.rings = fill_pinholes(pad(self.ids))
        self.source = self.tidied = close_notches(unpad(filled))
        self.margins = None
        if open_border:
            self.source, self.margins = border.continue_outwards(self.tidied)
        self.axis = peel(*inner_voronoi(self.source))

    def select(self, scores: Scores, threshold: float, detail: float = 0.5) -> Graph:
        """The best connected part of the axis."""
        axis, points = self.axis, scores.points
        kept = select(axis, scores.values, threshold, detail)
        if self.margins is not None:
            points, kept = border.cut_back(axis, points - self.margins, kept, self.ids.shape)
        rank = np.cumsum(kept, dtype=np.int32) - 1
        graph = Graph(
            points[kept], true_radii(axis, kept, pad(self.source)), axis.discs.labels[kept], rank[axis.edges(kept)]
        )
        return add_lassos(graph, self.rings, pad(self.tidied))

    def draw(self, graph: Graph) -> np.ndarray:
        """The graph as an image of ids, inside the shape and with its topology."""
        return draw(graph, self.ids, exact=self.margins is None)

    def score_map(self, scores: Scores) -> np.ndarray:
        """The scores as a float32 map of the shape's size; zero off the axis."""
        shape, values = self.source.shape, scores.values.astype(np.float32)
        nodes, edges = np.flatnonzero(scores.values > 0), self.axis.edges(scores.values > 0)
        pixels, owners = edge_pixels(scores.points, edges, shape)
        picture = np.zeros(shape, np.float32)
        np.maximum.at(picture.ravel(), pixels, values[edges[owners, 0]])
        np.maximum.at(picture.ravel(), point_pixels(scores.points[nodes], shape), values[nodes])
        top, left = (0, 0) if self.margins is None else self.margins
        return picture[top : top + self.ids.shape[0], left : left + self.ids.shape[1]]


def true_radii(axis, kept: np.ndarray, framed: np.ndarray) -> np.ndarray:
    """The distance to the outline that the pixels stand for.

    A disc stops at the inner corners of a staircase, up to half a pixel short of the slope that it steps along.
    The share of shape in the 4×4 pixels around such a corner tells how far.
    """
    contacts, labels = axis.discs.contacts[kept], axis.discs.labels[kept, None]
    cover = np.zeros(contacts.shape, np.int8)
    for offset in (np.arange(-1, 3)[:, None] * framed.shape[1] + np.arange(-1, 3)).ravel():
        cover += framed.ravel().take(contacts + offset, mode="clip") == labels
    shortfall = np.clip(cover / 16 - 0.5, 0, 0.125) * 3.6
    return np.sqrt(axis.discs.radii[kept] ** 2 - 0.25) + (shortfall[:, 0] + shortfall[:, 1]) / 2
