"""The result of every extraction."""

from __future__ import annotations

import warnings
from collections.abc import Callable
from functools import cached_property, partial
from os import PathLike
from typing import Any, Self

import numpy as np
from numpy.typing import ArrayLike

from skeletonnet.compiled import read_only
from skeletonnet.raster.balls import fill_balls

from . import export, junctions, main_axis, measures, plot, pruning, tips
from .branch import Branch
from .inside import keep_inside
from .paths import Paths, lengths
from .pixels import draw_paths, graph_of_pixels, ids_of_lines
from .smoothing import smooth
from .tracing import trace
from .transform import Transform

Lazy = np.ndarray | Callable[[], np.ndarray]


class Skeleton:
    """A centre line: an immutable graph with radii, in any number of dimensions. An edit returns a new one.

    `extract`, `detect` and `Skeleton.from_image` make one.

    Parameters
    ----------
    paths : Paths
        The branches, in columns.
    shape : tuple of int
        Of the array that they lie in.
    transform : Transform, optional
        From that array to the user's coordinates. By default, lengths are in pixels.
    mask : ndarray, optional
        The objects that were skeletonized: booleans, or ids as int32.
    image, score : ndarray or callable, optional
        The lines' pixels and the scores of pixels, or functions that give them when they are first needed.
        By default the paths are drawn.
    filled_holes : int
        How many holes were filled in the mask.

    Examples
    --------
    >>> paths = skeletonnet.Paths(
    ...     points=np.array([[0.0, 0, 0], [2, 4, 4]]),
    ...     radii=np.ones(2),
    ...     offsets=np.array([0, 2]),
    ...     labels=np.int32([1]),
    ...     ends=np.array([[0, 1]]),
    ... )
    >>> Skeleton(paths, (3, 5, 5), Transform.from_spacing(0.5, ndim=3))
    Skeleton(1 branches, length 3, image (3, 5, 5))
    """

    paths: Paths
    shape: tuple[int, ...]
    transform: Transform
    filled_holes: int
    _ids: np.ndarray | None
    _image: Lazy | None
    _score: Lazy | None

    def __init__(
        self,
        paths: Paths,
        shape: tuple[int, ...],
        transform: Transform | None = None,
        *,
        mask: np.ndarray | None = None,
        image: Lazy | None = None,
        score: Lazy | None = None,
        filled_holes: int = 0,
    ) -> None:
        transform = transform or Transform.from_spacing(1, len(shape))
        if not paths.points.shape[1] == len(transform.basis) == len(shape):
            raise ValueError(f"The points, the transform and the shape {shape} must have one number of dimensions.")
        if mask is not None and mask.shape != tuple(shape):
            raise ValueError(f"The mask has shape {mask.shape}, not {shape}.")
        ids = None if mask is None else read_only(np.ascontiguousarray(_as_ids(mask)))
        vars(self).update(paths=paths, shape=tuple(shape), transform=transform, filled_holes=filled_holes)
        vars(self).update(_ids=ids, _image=image, _score=score)

    def __setattr__(self, name: str, value: Any) -> None:
        raise AttributeError(f"A Skeleton cannot be changed, so {name} cannot be set. Make a new one.")

    @classmethod
    def from_image(
        cls, image: ArrayLike, score: np.ndarray | None = None, *, spacing: ArrayLike = 1.0, unit: str | None = None
    ) -> Self:
        """Trace a skeleton that is already one pixel wide.

        Parameters
        ----------
        image : array_like
            Of two or more dimensions; 0 off the lines. Whole numbers that stay the same along each line are ids, and
            are kept; but a lone 255 is just white.
        score : ndarray, optional
            Kept as `score`.
        spacing : float or sequence of float
            The size of a pixel: one number, or one for each axis.
        unit : str, optional
            That of `spacing`.

        Returns
        -------
        Skeleton
            It has no widths.

        Examples
        --------
        >>> Skeleton.from_image(np.eye(4), spacing=(3, 4))
        Skeleton(1 branches, length 15, image (4, 4))
        """
        ids = np.asarray(image)
        if ids.ndim < 2:
            raise ValueError(f"A skeleton image has two or more dimensions, but this one has shape {ids.shape}.")
        transform = Transform.from_spacing(spacing, ids.ndim, unit)
        ids = ids_of_lines(ids)
        paths = trace(graph_of_pixels(ids), is_sorted=True)
        paths = smooth(junctions.merge_junctions(paths, transform.metric), transform.metric)
        return cls(paths, ids.shape, transform, image=ids, score=score)

    @cached_property
    def image(self) -> np.ndarray:
        """The lines' pixels, as booleans."""
        return read_only(self.label_image != 0)

    @cached_property
    def label_image(self) -> np.ndarray:
        """The same pixels with their objects' ids: uint8 for a plain mask, int32 for a label image."""
        if self._image is None:
            dtype = np.uint8 if (self.paths.labels == 1).all() else np.int32
            return read_only(draw_paths(self.paths, self.shape, self._ids, dtype))
        return read_only(np.ascontiguousarray(_as_ids(self._image() if callable(self._image) else self._image)))

    @cached_property
    def score(self) -> np.ndarray | None:
        """How sure the network, or geometry alone, is of each pixel; None for a traced image."""
        return self._score() if callable(self._score) else self._score

    @cached_property
    def mask(self) -> np.ndarray | None:
        """The shape that was skeletonized, after any repairs; None for a photo or a traced image."""
        return None if self._ids is None else read_only(self._ids != 0)

    @cached_property
    def branches(self) -> list[Branch]:
        """Each piece between two nodes."""
        paths, known = self.paths, self.paths.has_radii
        columns = (paths.offsets[:-1], paths.offsets[1:], *paths.ends.T, paths.labels)
        columns += (lengths(paths, self.transform.basis), paths.kinds)
        return [
            Branch(paths.points[start:stop], paths.radii[start:stop] if known else None, *rest)
            for start, stop, *rest in zip(*(column.tolist() for column in columns), strict=True)
        ]

    @cached_property
    def nodes(self) -> np.ndarray:
        """(N, D): ends and junctions in the array's index order, and one point on each plain ring."""
        return read_only(self.paths.nodes)

    @property
    def spacing(self) -> tuple[float, ...]:
        """The size of a pixel along each axis of the array, in the unit of lengths and widths."""
        return self.transform.spacing

    @property
    def unit(self) -> str | None:
        """The unit of lengths, widths and exported coordinates; None where unknown."""
        return self.transform.unit

    @property
    def crs(self) -> Any:
        """The coordinate reference system of exported coordinates; None where unknown."""
        return self.transform.crs

    def to_world(self, points: ArrayLike) -> np.ndarray:
        """From positions in the array to the user's coordinates.

        Parameters
        ----------
        points : (K, D) array_like
            In the array's index order, as `nodes` and `Branch.points` are.

        Returns
        -------
        ndarray
            (x, y) or (x, y, z) in physical units, or in a point cloud's own coordinates.

        Examples
        --------
        >>> line = Skeleton.from_image(np.ones((1, 9)), spacing=0.5)
        >>> line.to_world(line.nodes).tolist()
        [[0.0, 0.0], [4.0, 0.0]]
        """
        return self.transform.to_world(points)

    def world_radii(self, branch: Branch) -> np.ndarray | None:
        """A branch's radii in physical units.

        Parameters
        ----------
        branch : Branch
            One of `branches`.

        Returns
        -------
        (K,) ndarray or None
            None if the skeleton has no widths.

        Examples
        --------
        >>> bar = skeletonnet.extract(np.pad(np.ones((9, 60), bool), 2), spacing=2).main_axis()
        >>> print(round(np.median(bar.world_radii(bar.branches[0]))))
        9
        """
        return None if branch.radii is None else branch.radii * self.transform.pixel

    def table(self) -> dict[str, np.ndarray]:
        """Measure each branch, in physical units.

        Returns
        -------
        dict of ndarray
            Columns, as `pandas.DataFrame` takes them: ``label``, ``kind``, ``start``, ``end``, ``length``,
            ``mean_width``, ``max_width``, ``tortuosity``, which is the length over the distance between the
            ends, and ``unit``. Widths leave out the swelling at junctions. What cannot be measured is NaN.

        Examples
        --------
        >>> Skeleton.from_image(np.ones((1, 9)), spacing=0.5).table()["length"]
        array([4.])
        """
        return measures.branch_table(self.paths, self.transform)

    def to_networkx(self) -> Any:
        """The skeleton as a graph, in which rings and parallel branches survive.

        Returns
        -------
        networkx.MultiGraph
            Nodes have a ``position``. Edges have ``points``, ``radii`` and the table's columns.

        Examples
        --------
        >>> dict(Skeleton.from_image(np.eye(4)).to_networkx().degree)
        {0: 1, 1: 1}
        """
        import networkx as nx

        graph = nx.MultiGraph()
        graph.add_nodes_from((node, {"position": position}) for node, position in enumerate(self.nodes))
        table = {name: column.tolist() for name, column in self.table().items()}
        for index, branch in enumerate(self.branches):
            if branch.kind != "dot":
                row = {name: column[index] for name, column in table.items()}
                graph.add_edge(branch.start, branch.end, points=branch.points, radii=branch.radii, **row)
        return graph

    def prune(self, length: float) -> Self:
        """Remove short side branches. Each object's longest route stays whole, and pruning again changes nothing.

        Parameters
        ----------
        length : float
            Limbs shorter than this go, shortest first. In physical units.

        Returns
        -------
        Skeleton

        Examples
        --------
        >>> image = np.zeros((5, 30), bool)
        >>> image[0] = image[:, 12] = True
        >>> Skeleton.from_image(image).prune(5)
        Skeleton(1 branches, length 29, image (5, 30))
        """
        paths = pruning.prune(self.paths, self.transform.metric, self._in_pixels(length, "length"))
        return self._with(paths, partial(self._draw, paths, on_own_pixels=True))

    def main_axis(self) -> Self:
        """Keep one line for each object: its longest route that takes no branch twice.

        The route goes round a ring or a coil, but passes a mere hole in the body on one side. It does not turn into
        the corners of a blunt end.

        Returns
        -------
        Skeleton
            With one branch for each object.

        Examples
        --------
        >>> len(skeletonnet.extract(skeletonnet.datasets.samples.horse()).main_axis().branches)
        1
        """
        paths = main_axis.main_axis(self.paths, self.transform.metric)
        return self._with(paths, partial(self._draw, paths))

    def extend_tips(self) -> Self:
        """Carry each free end straight on to the outline. A round object gets a line across its longest direction.

        Returns
        -------
        Skeleton

        Raises
        ------
        ValueError
            If the skeleton has no mask.

        Examples
        --------
        >>> block = np.pad(np.ones((10, 30), bool), 2)
        >>> skeletonnet.extract(block).main_axis().extend_tips().table()["length"].round()
        array([30.])
        """
        if self._ids is None or not self.paths.has_radii:
            raise ValueError("This skeleton has no mask and widths, so there is no outline to extend its tips to.")
        paths = tips.extend_tips(self.paths, self.transform.metric, self._ids)
        return self._with(paths, partial(self._draw, paths))

    def merge_junctions(self, distance: float | None = None) -> Self:
        """Make one junction of those that lie close together. Loops survive, and the image stays as it is.

        Parameters
        ----------
        distance : float, optional
            Links shorter than this shrink to a point. By default, those whose junctions' discs nearly touch.

        Returns
        -------
        Skeleton

        Examples
        --------
        >>> image = np.zeros((21, 30), bool)
        >>> image[10] = image[:10, 13] = image[10:, 16] = True
        >>> Skeleton.from_image(image).merge_junctions(5).table()["kind"].tolist()
        ['limb', 'limb', 'limb', 'limb']
        """
        limit = None if distance is None else self._in_pixels(distance, "distance")
        paths = junctions.merge_junctions(self.paths, self.transform.metric, limit)
        paths = paths if self._ids is None else keep_inside(paths, self._ids)
        return self._with(paths, partial(getattr, self, "label_image"))

    def reconstruct(self) -> np.ndarray:
        """Rebuild the shape from the skeleton's discs.

        Returns
        -------
        ndarray
            An image of ids, like `label_image`.

        Raises
        ------
        ValueError
            If the skeleton has no widths.

        Examples
        --------
        >>> horse = skeletonnet.datasets.samples.horse()
        >>> print(np.mean(skeletonnet.extract(horse).reconstruct() == horse) > 0.98)
        True
        """
        paths, metric = self.paths, self.transform.metric
        if not paths.has_radii:
            raise ValueError("This skeleton has no widths to rebuild a shape from.")
        radii = paths.radii if self._ids is None else tips.inscribed_radii(paths, metric, self._ids)
        blank = np.zeros(self.shape, (self.label_image if self._ids is None else self._ids).dtype)
        return fill_balls(blank, paths.points, radii, np.repeat(paths.labels, paths.sizes), metric)

    def save(self, path: str | PathLike[str]) -> None:
        """Write a file, and warn of what its format cannot hold.

        Parameters
        ----------
        path : str or path
            Its extension picks the format: PNG, TIFF, .npy, SVG, GeoJSON, SWC or CSV.

        Examples
        --------
        >>> Skeleton.from_image(np.eye(4)).save("diagonal.svg")
        """
        for loss in export.write(self, path):
            warnings.warn(loss, stacklevel=2)

    def plot(self, ax: Any = None, background: np.ndarray | None = None) -> Any:
        """Draw the branches and nodes in pixel coordinates, as `imshow` has them. A volume is seen from its front.

        Parameters
        ----------
        ax : matplotlib.axes.Axes, optional
            By default, those of a new figure.
        background : (H, W) or (H, W, 3) ndarray, optional
            What to draw over; by default the mask, if there is one.

        Returns
        -------
        matplotlib.axes.Axes

        Examples
        --------
        >>> ax = Skeleton.from_image(np.eye(4)).plot()
        """
        return plot.plot(self, ax, background)

    def _repr_png_(self) -> bytes:
        return plot.png(self)

    def __repr__(self) -> str:
        total = lengths(self.paths, self.transform.basis).sum()
        unit, filled = (
            f" {self.unit}" * bool(self.unit),
            f", holes filled: {self.filled_holes}" * bool(self.filled_holes),
        )
        return f"Skeleton({len(self.paths)} branches, length {total:.5g}{unit}, image {self.shape}{filled})"

    def _in_pixels(self, distance: float, name: str) -> float:
        if not distance >= 0:
            raise ValueError(f"{name} must be zero or more, not {distance!r}.")
        return distance / self.transform.pixel

    def _draw(self, paths: Paths, on_own_pixels: bool = False) -> np.ndarray:
        within = self.label_image if on_own_pixels or self._ids is None else self._ids
        return draw_paths(paths, self.shape, within, within.dtype.type)

    def _with(self, paths: Paths, image: Lazy) -> Self:
        kept: dict[str, Any] = {"mask": self._ids, "score": self._score, "filled_holes": self.filled_holes}
        return type(self)(paths, self.shape, self.transform, image=image, **kept)


def _as_ids(image: np.ndarray) -> np.ndarray:
    return image.view(np.uint8) if image.dtype == bool else image
