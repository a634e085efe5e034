"""What geometry proposes for a shape, and the skeleton that follows from scores for it."""

from collections.abc import Sequence

import numpy as np

from skeletonnet.graph import Graph
from skeletonnet.masks import check_size
from skeletonnet.raster import holes
from skeletonnet.raster.cleaning import close_notches
from skeletonnet.raster.drawing import draw
from skeletonnet.raster.lines import edge_pixels, point_pixels

from . import border
from .exact.voronoi import check_outline, inner_voronoi
from .forest import Axis
from .scores import Scores
from .selection import select

_SQUARE_ENOUGH = 1.02  # a pixel's longer side over its shorter


class Proposal:
    """The axis of a 2D mask or label image, whose pixels have the sides `spacing`.

    Attributes
    ----------
    ids : ndarray
        The shape with its holes filled, as `fill_holes` says: uint8 for a mask, int32 for labels.
    source : ndarray
        What the axis is taken from: that shape without its notches, on square pixels, and continued past an open
        border. Its coordinates are those of `axis` and of scores.
    axis : Axis
    """

    def __init__(
        self,
        ids: np.ndarray,
        *,
        fill_holes: float | None = None,
        open_border: bool = False,
        spacing: Sequence[float] = (1, 1),
    ) -> None:
        ids = ids.view(np.uint8) if ids.dtype == bool else ids
        check_outline(ids)
        self.ids = ids if fill_holes == 0 else holes.fill_holes(ids, fill_holes)[0]
        self.source, self.open_border = square_pixels(close_notches(self.ids), spacing), open_border
        self.stretch, self.margins = np.maximum(self.source.shape, 1) / np.maximum(ids.shape, 1), np.zeros(2, int)
        if open_border:
            self.source, self.margins = border.continue_outwards(self.source)
        if self.source.size > ids.size:
            check_outline(self.source)
        self.axis = Axis.of(*inner_voronoi(self.source), grain=self.stretch.max())

    def select(self, scores: Scores, threshold: float, detail: float = 0.5) -> Graph:
        """The best connected part of the axis, on the shape's own pixels. Its radii are those of its discs."""
        axis, kept = self.axis, select(self.axis, scores.values, threshold, detail)
        rank = np.cumsum(kept, dtype=np.int32) - 1
        radii = np.sqrt(axis.discs.radii[kept] ** 2 - 0.25)  # a disc reaches to the corners of the pixels' sides
        graph = Graph(self._on_pixels(scores.points[kept]), radii, axis.discs.labels[kept], rank[axis.edges(kept)])
        return border.cut_back(graph, self.ids.shape) if self.open_border else graph

    def draw(self, graph: Graph) -> np.ndarray:
        """The graph as an image of ids, inside the shape and with its topology."""
        return draw(graph, self.ids, exact=not self.open_border)

    def score_map(self, scores: Scores) -> np.ndarray:
        """The scores as a float32 map of the shape's size; zero off the axis."""
        shape, values, points = self.ids.shape, scores.values.astype(np.float32), self._on_pixels(scores.points)
        inside = (np.abs(2 * points + 1 - shape) <= shape).all(axis=1)
        nodes, edges = np.flatnonzero((values > 0) & inside), self.axis.edges(values > 0)
        edges = edges[inside[edges].any(axis=1)]
        pixels, owners = edge_pixels(points, edges, shape)
        picture = np.zeros(shape, np.float32)
        np.maximum.at(picture.ravel(), pixels, values[edges[owners, 0]])
        np.maximum.at(picture.ravel(), point_pixels(points[nodes], shape), values[nodes])
        return picture

    def _on_pixels(self, points: np.ndarray) -> np.ndarray:
        if self.source.shape == self.ids.shape:
            return points
        return (points - self.margins + 0.5) / self.stretch - 0.5


def square_pixels(ids: np.ndarray, spacing: Sequence[float]) -> np.ndarray:
    """The image with each pixel repeated along its longer side, so that it has its true proportions."""
    if not ids.size or max(spacing) < _SQUARE_ENOUGH * min(spacing):
        return ids
    shape = tuple(round(side * size / min(spacing)) for side, size in zip(ids.shape, spacing, strict=True))
    try:
        check_size(shape)
    except ValueError as error:
        raise ValueError(f"With this spacing the pixels are far from square. On square ones: {error}") from None
    rows, cols = (((np.arange(new) + 0.5) * old / new).astype(int) for old, new in zip(ids.shape, shape, strict=True))
    return ids[rows[:, None], cols]
