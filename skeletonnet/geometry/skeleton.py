"""The result of every extraction."""

from functools import cached_property
from os import PathLike
from typing import Any, Self

import numpy as np
from numpy.typing import ArrayLike

from . import editing, raster
from .branch import Branch
from .corridor import corridor
from .drawing import draw
from .graph import Graph, graph_of_branches, graph_of_pixels
from .placement import Placement
from .tracing import trace
from .voronoi import frame

_SAME_JUNCTION = 1.5  # pixels; junctions nearer than this are one crossing, split by the grid
COLUMNS = ("label", "kind", "start", "end", "length", "mean_width", "max_width", "tortuosity")


class Skeleton:
    """A centre line as an image and as a graph. `extract` and `detect` make one; an edit returns a new one.

    Attributes
    ----------
    image : (H, W) bool ndarray
    label_image : (H, W) int ndarray
        The same pixels, with their objects' ids.
    score : (H, W) float32 ndarray or None
        How sure the network, or geometry alone, is of each pixel.
    mask : (H, W) bool ndarray or None
        The shape that was skeletonized. A photo's skeleton has none.
    branches : list of Branch
    nodes : (N, 2) ndarray
        Ends and junctions as (row, column), and one point on each plain ring.
    """

    def __init__(
        self,
        drawn: np.ndarray,
        graph: Graph,
        *,
        score: np.ndarray | None = None,
        shape: np.ndarray | None = None,
        placement: Placement | None = None,
    ) -> None:
        self._drawn, self._graph, self._shape = drawn, graph, shape  # `drawn` and `shape` are framed
        self.score, self.placement = score, placement or Placement.from_spacing(1)

    @classmethod
    def from_image(cls, image: ArrayLike, score: np.ndarray | None = None, *, spacing: ArrayLike = 1.0) -> Self:
        """Trace a skeleton that is already one pixel wide. It has no widths."""
        pixels = np.asarray(image) != 0
        if pixels.ndim != 2:
            raise ValueError(f"A skeleton image is 2D, but this one has shape {pixels.shape}.")
        return cls(frame(pixels), graph_of_pixels(pixels), score=score, placement=Placement.from_spacing(spacing))

    @cached_property
    def image(self) -> np.ndarray:
        return self._drawn[1:-1, 1:-1] != 0

    @cached_property
    def label_image(self) -> np.ndarray:
        return self._drawn[1:-1, 1:-1].copy()

    @cached_property
    def mask(self) -> np.ndarray | None:
        return None if self._shape is None else self._shape[1:-1, 1:-1] != 0

    @cached_property
    def branches(self) -> list[Branch]:
        traced = trace(self._graph, self.spacing, smooth=True)
        merged = editing.merge_junctions(traced, _SAME_JUNCTION * min(self.spacing))
        return traced if len(merged) == len(traced) else trace(graph_of_branches(merged), self.spacing, smooth=False)

    @cached_property
    def nodes(self) -> np.ndarray:
        places = {one.start: one.points[0] for one in self.branches} | {
            one.end: one.points[-1] for one in self.branches
        }
        return np.reshape([places[node] for node in range(len(places))], (-1, 2))

    @property
    def spacing(self) -> tuple[float, float]:
        """The size of a pixel as (row, column), in the units of lengths and widths."""
        return self.placement.spacing

    def to_world(self, points: ArrayLike) -> np.ndarray:
        """From (row, column) to (x, y) in physical units, or to a point cloud's own coordinates."""
        return self.placement.to_world(points)

    def world_radii(self, branch: Branch) -> np.ndarray | None:
        """A branch's radii in physical units, measured across it."""
        down, across = self.spacing
        if branch.radii is None:
            return None
        if down == across or len(branch.points) < 2:
            return branch.radii * (down * across) ** 0.5
        heading = np.arctan2(*np.gradient(branch.points, axis=0).T)
        return branch.radii * down * across / np.hypot(down * np.sin(heading), across * np.cos(heading))

    def table(self) -> dict[str, np.ndarray]:
        """One row for each branch, as columns: ``pandas.DataFrame(skeleton.table())``.

        Tortuosity is the length over the distance between the ends. What cannot be measured is NaN.
        """
        columns = {name: np.array([getattr(one, name) for one in self.branches]) for name in COLUMNS[:5]}
        widths = np.full((2, len(self.branches)), np.nan)
        if self.branches and self.branches[0].radii is not None:
            radii = np.concatenate([self.world_radii(branch) for branch in self.branches])  # type: ignore[arg-type]
            sizes = np.array([len(branch.points) for branch in self.branches])
            starts = np.cumsum(sizes) - sizes
            widths = 2 * np.array([np.add.reduceat(radii, starts) / sizes, np.maximum.reduceat(radii, starts)])
        ends = self.nodes[np.array([columns["start"], columns["end"]], int)] * self.spacing
        chords = np.hypot(*(ends[1] - ends[0]).T)
        tortuosity = columns["length"] / np.where(chords > 0, chords, np.nan)
        return columns | {"mean_width": widths[0], "max_width": widths[1], "tortuosity": tortuosity}

    def to_networkx(self) -> Any:
        """A `networkx.MultiGraph`. Nodes have a `position`; edges have `points`, `radii` and the table's columns."""
        import networkx as nx

        graph = nx.MultiGraph()
        graph.add_nodes_from((node, {"position": position}) for node, position in enumerate(self.nodes))
        table = {name: column.tolist() for name, column in self.table().items()}
        for index, branch in enumerate(self.branches):
            if branch.kind != "dot":
                measures = {name: column[index] for name, column in table.items()}
                graph.add_edge(branch.start, branch.end, points=branch.points, radii=branch.radii, **measures)
        return graph

    def prune(self, length: float) -> Self:
        """Without the side branches shorter than `length`. No end of the longest path is lost."""
        return self._edited(graph_of_branches(editing.prune(self.branches, _distance(length, "length"))), self._drawn)

    def main_axis(self) -> Self:
        """Each object's longest path, as one branch. It does not turn into the corners of a blunt end."""
        lines = trace(graph_of_branches(editing.main_axis(self.branches)), self.spacing, smooth=False)
        lines = editing.without_hooks(lines)
        within = self._drawn if self._shape is None else self._shape
        return self._edited(graph_of_branches(lines), corridor(lines, within))

    def extend_tips(self) -> Self:
        """With each free end carried straight on to the outline."""
        if self._shape is None:
            raise ValueError("This skeleton has no mask, so there is no outline to extend its tips to.")
        return self._edited(graph_of_branches(editing.extend_tips(self.branches, self._shape)), self._shape)

    def merge_junctions(self, distance: float | None = None) -> Self:
        """With junctions less than `distance` apart made one; by default, those whose discs nearly touch.

        Loops survive. The image stays as it is.
        """
        branches = editing.merge_junctions(self.branches, None if distance is None else _distance(distance, "distance"))
        return self._with(self._drawn, graph_of_branches(branches))

    def reconstruct(self) -> np.ndarray:
        """The shape rebuilt from the skeleton's discs, as an image of ids like `label_image`."""
        graph = graph_of_branches(self.branches)
        if np.isnan(graph.radii).any():
            raise ValueError("This skeleton has no widths to rebuild a shape from.")
        return raster.fill_discs(np.zeros_like(self.label_image), graph.points, graph.radii, graph.labels)

    def save(self, path: str | PathLike[str]) -> None:
        """Write a PNG, TIFF, SVG, GeoJSON, SWC or CSV file, as the extension says."""
        from skeletonnet.io import export

        export.save(self, path)

    def plot(self, ax: Any = None, background: np.ndarray | None = None) -> Any:
        """Draw the skeleton over its mask, or over `background`, and return the Matplotlib axes."""
        from skeletonnet.io import plot

        return plot.plot(self, ax, background)

    def _repr_png_(self) -> bytes:
        from skeletonnet.io import plot

        return plot.png(self)

    def __repr__(self) -> str:
        total = sum(branch.length for branch in self.branches)
        return f"Skeleton({len(self.branches)} branches, length {total:.5g}, image {self.image.shape})"

    def _edited(self, graph: Graph, within: np.ndarray) -> Self:
        return self._with(draw(graph, within), graph)

    def _with(self, drawn: np.ndarray, graph: Graph) -> Self:
        edited = type(self)(drawn, graph, score=self.score, shape=self._shape, placement=self.placement)
        edited.branches = trace(graph, self.spacing, smooth=False)  # smoothing again would shorten them
        return edited


def _distance(value: float, name: str) -> float:
    if not value >= 0:
        raise ValueError(f"{name} must be zero or more, not {value!r}.")
    return value
