"""The result of every extraction."""

from __future__ import annotations

import warnings
from collections.abc import Callable
from functools import cached_property, partial
from os import PathLike
from typing import Any, Literal, Self

import numpy as np
from numpy.typing import ArrayLike

from skeletonnet.compiled import read_only
from skeletonnet.raster.balls import fill_balls

from . import across, export, gaps, junctions, loops, main_axis, measures, objects, plot, pruning, rooting, tips
from .branch import Branch
from .inside import keep_inside, or_else
from .parts import split
from .paths import Paths
from .pixels import check_room, draw_paths, graph_of_pixels, ids_of_lines, without_limbs, without_loops
from .polygons import Outline, Polygons
from .smoothing import smooth
from .tracing import trace
from .transform import Transform

Lazy = np.ndarray | Callable[[], np.ndarray]

_RESERVED = ("input", "branch", "radii", "geometry", "geom", "fid")  # by the files that tables go into


class Skeleton:
    """A centre line: an immutable graph with radii, in any number of dimensions. An edit returns a new one.

    `extract`, `detect` and `Skeleton.from_image` make one.

    Parameters
    ----------
    paths : Paths or callable
        The branches, in columns; or a function that gives them when they are first needed.
    shape : tuple of int
        Of the array that they lie in.
    transform : Transform, optional
        From that array to the user's coordinates. By default, lengths are in pixels.
    mask : ndarray, optional
        The objects that were skeletonized: booleans, or ids as int32.
    image, score : ndarray or callable, optional
        The lines' pixels and the scores of pixels, or functions that give them when they are first needed.
        By default the paths are drawn.
    polygons : Polygons, optional
        In place of a mask.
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

    shape: tuple[int, ...]
    transform: Transform
    polygons: Polygons | None
    filled_holes: int
    _ids: np.ndarray | None
    _image: Lazy | None
    _score: Lazy | None
    _paths: Paths | Callable[[], Paths]
    _tree: rooting.Tree | None
    _rooted_at: np.ndarray | None

    def __init__(
        self,
        paths: Paths | Callable[[], Paths],
        shape: tuple[int, ...],
        transform: Transform | None = None,
        *,
        mask: np.ndarray | None = None,
        image: Lazy | None = None,
        score: Lazy | None = None,
        polygons: Polygons | None = None,
        filled_holes: int = 0,
    ) -> None:
        transform = transform or Transform.from_spacing(1, len(shape))
        if len(transform.basis) != len(shape) or (not callable(paths) and paths.points.shape[1] != len(shape)):
            raise ValueError(f"The points, the transform and the shape {shape} must have one number of dimensions.")
        if mask is not None and mask.shape != tuple(shape):
            raise ValueError(f"The mask has shape {mask.shape}, not {shape}.")
        ids = None if mask is None else read_only(np.ascontiguousarray(_as_ids(mask)))
        vars(self).update(_paths=paths, shape=tuple(shape), transform=transform, filled_holes=filled_holes)
        vars(self).update(_ids=ids, _image=image, _score=score, _tree=None, _rooted_at=None, polygons=polygons)

    def __setattr__(self, name: str, value: Any) -> None:
        raise AttributeError(f"A Skeleton cannot be changed, so {name} cannot be set. Make a new one.")

    @classmethod
    def from_image(
        cls,
        image: ArrayLike,
        score: np.ndarray | None = None,
        *,
        spacing: ArrayLike | Transform = 1.0,
        unit: str | None = None,
    ) -> Self:
        """Trace a skeleton that is already one pixel wide.

        Parameters
        ----------
        image : array_like
            Of two or more dimensions; 0 off the lines. Whole numbers that stay the same along each line are ids, and
            are kept; but a lone 255 is just white.
        score : ndarray, optional
            Kept as `score`.
        spacing : float, sequence of float or Transform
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
        transform = spacing if isinstance(spacing, Transform) else Transform.from_spacing(spacing, ids.ndim, unit)
        ids = ids_of_lines(ids)
        paths = trace(graph_of_pixels(ids), is_sorted=True)
        paths = smooth(junctions.mend_junctions(paths, transform.metric), transform.metric)
        return cls(paths, ids.shape, transform, image=ids, score=score)

    @cached_property
    def paths(self) -> Paths:
        """The branches, in columns."""
        return self._paths() if callable(self._paths) else self._paths

    @cached_property
    def image(self) -> np.ndarray:
        """The lines' pixels, as booleans."""
        return read_only(self.label_image.view(bool) if self._id_type == np.uint8 else self.label_image != 0)

    @cached_property
    def label_image(self) -> np.ndarray:
        """The same pixels with their objects' ids: uint8 for a plain mask, int32 for a label image."""
        if self._image is None:
            return read_only(draw_paths(self.paths, self.shape, self._ids, self._id_type))
        return read_only(np.ascontiguousarray(_as_ids(self._image() if callable(self._image) else self._image)))

    @cached_property
    def score(self) -> np.ndarray | None:
        """How sure the network, or geometry alone, is of each pixel; None for a traced image."""
        return self._score() if callable(self._score) else self._score

    @cached_property
    def mask(self) -> np.ndarray | None:
        """The shape that was skeletonized, after any repairs; None for a photo or a traced image."""
        return (
            None
            if self._ids is None
            else read_only(self._ids.view(bool) if self._ids.itemsize == 1 else self._ids != 0)
        )

    @cached_property
    def branches(self) -> list[Branch]:
        """Each piece between two nodes."""
        paths, known = self.paths, self.paths.has_radii
        columns = (paths.offsets[:-1], paths.offsets[1:], *paths.ends.T, paths.labels)
        columns += (self._lengths, paths.kinds)
        return [
            Branch(paths.points[start:stop], paths.radii[start:stop] if known else None, *rest)
            for start, stop, *rest in zip(*(column.tolist() for column in columns), strict=True)
        ]

    @cached_property
    def nodes(self) -> np.ndarray:
        """(N, D): ends and junctions in the array's index order, and one point on each plain ring."""
        return read_only(self.paths.nodes)

    @property
    def tree(self) -> rooting.Tree:
        """The branches as `rooted` orders them, in columns."""
        return self._tree or rooting.grow(self.paths, self.transform.metric)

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
        if branch.radii is None:
            return None
        alone = Paths(branch.points, branch.radii, np.array([0, len(branch.points)]), np.ones(1), np.zeros((1, 2)))
        return measures.true_sizes(alone, self.transform)[1]

    def table(self) -> dict[str, np.ndarray]:
        """Measure each branch, in physical units.

        Returns
        -------
        dict of ndarray
            Columns, as `pandas.DataFrame` takes them: ``label``, ``kind``, ``start``, ``end``, ``length``,
            ``mean_width``, ``max_width``, ``tortuosity``, which is the length over the distance between the
            ends, ``unit``, ``object``, which is a row of `objects`, and the ends' coordinates, from ``start_x`` on.
            Widths leave out the swelling at junctions. What cannot be measured is NaN. `rooted` adds columns,
            and so do the attributes of polygons.

        Examples
        --------
        >>> Skeleton.from_image(np.ones((1, 9)), spacing=0.5).table()["length"]
        array([4.])
        """
        table = measures.branch_table(self.paths, self.transform, self._objects)
        return self._attributed(table if self._tree is None else table | rooting.tree_table(self._tree, self.transform))

    def objects(self) -> dict[str, np.ndarray]:
        """Measure each object, in physical units. An object is a label, or in a plain mask, a connected part.

        Returns
        -------
        dict of ndarray
            Columns, as for `table`: ``object``, ``label``; the numbers of ``branches``, ``ends``, ``junctions`` and
            ``loops``; ``length``, of all branches; ``main_length``, from pole to pole; ``width``, the median along
            the main axis; ``mean_width`` and ``max_width``, of all branches; ``size``, an area or a volume; the
            centroid, from ``centroid_x`` on; ``touches_border`` and ``unit``.

        Examples
        --------
        >>> block = skeletonnet.extract(np.pad(np.ones((10, 30), bool), 2)).objects()
        >>> [block[name].round().tolist() for name in ("main_length", "width", "size")]
        [[30.0], [10.0], [300.0]]
        """
        owners = objects.objects_of(self._plain, self._has_labels)
        return self._attributed(objects.object_table(self._plain, self.shape, self.transform, owners, self._outline))

    def rooted(self, at: ArrayLike | None = None) -> Self:
        """Make each object a tree, whose branches run away from its root. It stays rooted through edits.

        Its `table` gains ``parent``, a row or -1; ``order``, from 1 at the root; ``strahler``; ``distance``, along
        the branches from the root to this one's far end; and ``angle``, the degrees by which it turns from its parent.

        Parameters
        ----------
        at : (D,) or (K, D) array_like, optional
            Each connected part is rooted where it comes nearest to one of these points: indices of the array, as in
            `nodes`, or for a cloud or a polygon, its own coordinates. By default, at its soma or bulb, and if it has
            none, at the free end of its trunk.

        Returns
        -------
        Skeleton
            A root within a branch cuts that in two. A root in a soma is its centre, from which each limb runs straight.

        Examples
        --------
        >>> image = np.zeros((21, 30), bool)
        >>> image[10] = image[:10, 20] = True
        >>> table = Skeleton.from_image(image).rooted(at=(10, 0)).table()
        >>> table["parent"].tolist(), table["strahler"].tolist(), table["angle"].round().tolist()
        ([-1, 0, 0], [2, 1, 1], [nan, 90.0, 0.0])
        """
        return self._rooted(None if at is None else self._places(at, "at"))

    def sholl(self, radii: ArrayLike, object: int | None = None) -> np.ndarray:
        """Count how often the branches cross circles, or spheres, around their roots. See `rooted` for those.

        Parameters
        ----------
        radii : array_like
            In physical units.
        object : int, optional
            A row of `objects`, to count alone. By default, the counts of all are added.

        Returns
        -------
        int ndarray
            One count for each radius.

        Examples
        --------
        >>> Skeleton.from_image(np.ones((1, 30))).rooted(at=(0, 10)).sholl([5, 15, 25]).tolist()
        [2, 1, 0]
        """
        sizes, tree = np.asarray(radii, float), self.tree
        if not (sizes >= 0).all():
            raise ValueError(f"radii must be zero or more, not {radii!r}.")
        owners = objects.objects_of(self._plain, self._has_labels)[tree.sources]
        counts = rooting.sholl(tree, self.transform, sizes.ravel(), 0 * owners if object is None else owners)
        return (counts.sum(axis=0) if object is None else counts[object]).reshape(sizes.shape)

    def profile(self, image: ArrayLike) -> list[np.ndarray]:
        """Read an image along the branches, interpolating linearly.

        Parameters
        ----------
        image : array_like
            Of the skeleton's `shape`, and perhaps with channels last.

        Returns
        -------
        list of ndarray
            For each branch, the value at each of its `points`.

        Examples
        --------
        >>> Skeleton.from_image(np.ones((1, 3))).profile([[10, 20, 40]])
        [array([10., 20., 40.])]
        """
        return split(self.paths, measures.intensities(self.paths.points, self._aligned(image)))

    def sections(self) -> dict[str, np.ndarray]:
        """Measure the section across each point of each branch, in physical units.

        Returns
        -------
        dict of ndarray
            Columns, as for `table`: ``branch``, a row of that; ``distance``, along it; ``x``, ``y`` and ``z``;
            ``area``; ``width``, of the circle with that area; ``min_width`` and ``max_width``, the least and greatest
            diameter; and ``unit``. In a plane a section is a chord, and all four sizes are its length.

        Examples
        --------
        >>> beam = skeletonnet.extract(np.pad(np.ones((40, 6, 8), bool), 2)).sections()
        >>> [round(np.median(beam[name])) for name in ("area", "min_width", "width", "max_width")]
        [48, 6, 8, 9]
        """
        return across.section_table(self.paths, self.transform, self._ids)

    def straighten(self, image: ArrayLike, branch: int | Branch, width: float) -> np.ndarray:
        """Resample an image across a branch, interpolating linearly. Past the frame, its edge goes on.

        Parameters
        ----------
        image : array_like
            Of the skeleton's `shape`, and perhaps with channels last.
        branch : int or Branch
            A row of `table`, or one of `branches`.
        width : float
            Of the strip, in physical units. It has a sample for each shortest side of a pixel.

        Returns
        -------
        (K, W) or (K, W, W) ndarray
            A row, or in a volume a square, for each of the branch's points, which lies in its middle. The squares do
            not twist about the line. Channels come last.

        Examples
        --------
        >>> ramp = np.arange(15).reshape(5, 3)
        >>> Skeleton.from_image(ramp // 3 == 2).straighten(ramp, 0, 3).round().tolist()
        [[3.0, 6.0, 9.0], [4.0, 7.0, 10.0], [5.0, 8.0, 11.0]]
        """
        if len(self.shape) > 3:
            raise ValueError(f"Only a plane or a volume can be straightened, but this has shape {self.shape}.")
        if not 0 < width < np.inf:
            raise ValueError(f"width must be above zero, not {width!r}.")
        if not isinstance(branch, Branch):
            if not -len(self.paths) <= branch < len(self.paths):
                raise ValueError(f"There is no branch {branch}: the skeleton has {len(self.paths)}.")
            branch = self.branches[branch]
        count = max(round(width / self.transform.pixel), 1)
        return across.straighten(branch.points, self.transform.metric, self._aligned(image), count)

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

    def to_geodataframe(self) -> Any:
        """The branch table, with each branch as a line in the skeleton's `crs`.

        Returns
        -------
        geopandas.GeoDataFrame
            A dot is a Point.

        Examples
        --------
        >>> Skeleton.from_image(np.ones((1, 3))).to_geodataframe().geometry[0].wkt
        'LINESTRING (0 0, 1 0, 2 0)'
        """
        return export.as_geodataframe(self)

    def as_tree(self) -> Self:
        """Cut each loop at its weakest place, where it is narrowest. Nothing comes apart.

        A cut end that hardly leaves its fork goes too, so a false contact leaves no fork behind.

        Returns
        -------
        Skeleton

        Examples
        --------
        >>> rows, cols = np.mgrid[:64, :64] - 32
        >>> ring = skeletonnet.extract(abs(np.hypot(rows, cols) - 20) <= 3)
        >>> ring.as_tree().table()["kind"].tolist()
        ['line']
        """
        paths = loops.as_tree(self._plain, self.transform.metric)
        if paths is self._plain:
            return self
        return self._with(paths, partial(self._draw_tree, paths))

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
        paths = pruning.prune(self._plain, self.transform.metric, self._in_pixels(length, "length"))
        return self._with(paths, partial(self._draw, paths, on_own_pixels=True))

    def join_gaps(self, distance: float) -> Self:
        """Join free ends that point at each other, and then those that point at a line. Parallel lines stay apart.

        Only lines of one label are joined, and never across another. The `mask` is mended along with them.

        Parameters
        ----------
        distance : float
            The widest gap, from outline to outline, in physical units.

        Returns
        -------
        Skeleton

        Examples
        --------
        >>> Skeleton.from_image([[1] * 20 + [0] * 5 + [1] * 20]).join_gaps(6)
        Skeleton(1 branches, length 44, image (1, 45))
        """
        paths, ids = gaps.join_gaps(
            self._plain, self.transform.metric, self._in_pixels(distance, "distance"), self._ids
        )
        if paths is self._plain:
            return self
        return self._with(paths, partial(draw_paths, paths, self.shape, ids, self._id_type), ids)

    def main_axis(self, by: Literal["length", "width"] | None = None, between: ArrayLike | None = None) -> Self:
        """Keep one line for each object. It does not turn into the corners of a blunt end.

        Parameters
        ----------
        by : {"length", "width"}, optional
            The longest route that takes no branch twice, which goes round a ring or a coil but passes a mere hole on
            one side; or the main channel, which passes each island on its wider side and runs up no creek. By default,
            the second for polygons and georeferenced rasters, and otherwise the first.
        between : (2, D) array_like, optional
            Two points, given as for `rooted`. Only the shortest route between them is kept, or the widest.

        Returns
        -------
        Skeleton
            With one branch for each object.

        Examples
        --------
        >>> len(skeletonnet.extract(skeletonnet.datasets.samples.horse()).main_axis().branches)
        1
        """
        if by not in (None, "length", "width") or (by == "width" and not self.paths.has_radii):
            raise ValueError(f"by is 'length' or, if the skeleton has widths, 'width'; not {by!r}.")
        by_width = by == "width" if by else self.transform.is_map and self.paths.has_radii
        if between is None:
            paths = main_axis.main_axis(self._plain, self.transform.metric, by_width)
        elif len(places := self._places(between, "between")) == 2:
            paths = main_axis.route_between(self._plain, self.transform.metric, places, by_width)
        else:
            raise ValueError(f"between is two points, not {between!r}.")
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
        if self._outline is None or not self.paths.has_radii:
            raise ValueError("This skeleton has no mask and widths, so there is no outline to extend its tips to.")
        paths = tips.extend_tips(self._plain, self.transform.metric, self._outline)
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
        paths = junctions.merge_junctions(self._plain, self.transform.metric, limit)
        paths = paths if self._ids is None else keep_inside(paths, self._ids)
        paths = paths if self.polygons is None else or_else(paths, self._plain, self.polygons)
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
        radii = paths.radii if self._outline is None else tips.inscribed_radii(paths, metric, self._outline)
        check_room(self.shape)
        blank: np.ndarray = np.zeros(self.shape, self._id_type)
        return fill_balls(blank, paths.points, radii, np.repeat(paths.labels, paths.sizes), metric)

    def save(self, path: str | PathLike[str]) -> None:
        """Write a file, and warn of what its format cannot hold.

        Parameters
        ----------
        path : str or path
            Its extension picks the format: PNG, TIFF, .npy, NIfTI, NRRD, SVG, GeoJSON, GeoPackage, SWC, VTK, PLY
            or CSV.

        Examples
        --------
        >>> Skeleton.from_image(np.eye(4)).save("diagonal.svg")
        """
        for loss in export.write(self, path):
            warnings.warn(loss, stacklevel=2)

    def plot(
        self,
        ax: Any = None,
        background: np.ndarray | None = None,
        *,
        color: Any = None,
        cmap: Any = None,
        axis: int = 0,
    ) -> Any:
        """Draw the branches and nodes in pixel coordinates, as `imshow` has them. A volume is projected.

        Parameters
        ----------
        ax : matplotlib.axes.Axes, optional
            By default, those of a new figure.
        background : (H, W) or (H, W, 3) ndarray, optional
            What to draw over; by default the mask, if there is one. A volume shows its greatest values.
        color : str or array_like, optional
            A column of `table` or of `objects`, or a value for each branch. By default, each label has a colour.
        cmap : str or Colormap, optional
            For numbers.
        axis : int
            That of a volume to look along.

        Returns
        -------
        matplotlib.axes.Axes

        Examples
        --------
        >>> ax = Skeleton.from_image(np.eye(4)).plot()
        """
        return plot.plot(self, ax, background, color, cmap, axis)

    def _repr_png_(self) -> bytes:
        return plot.png(self)

    def __repr__(self) -> str:
        total = self._lengths.sum()
        unit, filled = (
            f" {self.unit}" * bool(self.unit),
            f", holes filled: {self.filled_holes}" * bool(self.filled_holes),
        )
        return f"Skeleton({len(self.paths)} branches, length {total:.5g}{unit}, image {self.shape}{filled})"

    def _in_pixels(self, distance: float, name: str) -> float:
        if not distance >= 0:
            raise ValueError(f"{name} must be zero or more, not {distance!r}.")
        return distance / self.transform.pixel

    def _aligned(self, image: ArrayLike) -> np.ndarray:
        values = np.asarray(image)
        if values.shape[: len(self.shape)] != self.shape or values.ndim > len(self.shape) + 1:
            raise ValueError(f"The image has shape {values.shape}, but the skeleton's has {self.shape}.")
        return values

    def _places(self, points: ArrayLike, name: str) -> np.ndarray:
        """Points as the user gives them, as (K, D) positions in the array."""
        places, width = (
            np.atleast_2d(np.asarray(points, float)),
            self.transform.basis.shape[not self.transform.is_array],
        )
        if places.ndim != 2 or places.shape[1] != width or not places.size or not np.isfinite(places).all():
            raise ValueError(f"{name} is a point of {width} numbers, or several, not {points!r}.")
        return places if self.transform.is_array else self.transform.to_pixels(places)

    def _attributed(self, table: dict[str, np.ndarray]) -> dict[str, np.ndarray]:
        """With the attributes of each row's polygon. A name that is taken, in any case, gains an underscore."""
        for name, column in self.polygons.attributes.items() if self.polygons else ():
            while name.lower() in {*map(str.lower, table), *_RESERVED}:
                name += "_"
            table[name] = column[table["label"] - 1]
        return table

    @cached_property
    def _plain(self) -> Paths:
        """The paths before any rooting."""
        return self.paths

    @property
    def _outline(self) -> Outline | None:
        return self.polygons or self._ids

    @property
    def _lengths(self) -> np.ndarray:
        return np.add.reduceat(measures.true_sizes(self.paths, self.transform)[0], self.paths.offsets[:-1])

    @property
    def _has_labels(self) -> bool:
        return self._id_type == np.int32

    @cached_property
    def _id_type(self) -> type:
        known = self._ids if self._ids is not None else self._image if isinstance(self._image, np.ndarray) else None
        is_mask = (self.paths.labels == 1).all() if known is None else known.itemsize == 1
        return np.uint8 if is_mask and self.polygons is None else np.int32

    @cached_property
    def _objects(self) -> np.ndarray:
        """Each branch's row of `objects`."""
        owners = objects.objects_of(self._plain, self._has_labels)
        return owners if self._tree is None else owners[self._tree.sources]

    def _draw(self, paths: Paths, on_own_pixels: bool = False) -> np.ndarray:
        if len(self.shape) == 3 and on_own_pixels:
            return without_limbs(self.label_image, paths)
        if self._outline is None and len(self.shape) == 2:
            # Smoothing takes a traced line a little off its pixels.
            return draw_paths(keep_inside(paths, self.label_image), self.shape, self.label_image, self._id_type)
        return draw_paths(paths, self.shape, self.label_image if on_own_pixels else self._ids, self._id_type)

    def _draw_tree(self, paths: Paths) -> np.ndarray:
        lines = self._draw(paths)
        return without_loops(np.ascontiguousarray(lines)) if lines.ndim <= 3 else lines

    def _rooted(self, at: np.ndarray | None) -> Self:
        tree = rooting.grow(self._plain, self.transform.metric, at)
        rooted = self._copy(tree.paths, partial(getattr, self, "label_image"), self._ids)
        vars(rooted).update(_plain=self._plain, _tree=tree, _rooted_at=at)
        return rooted

    def _with(self, paths: Paths, image: Lazy, ids: np.ndarray | None = None) -> Self:
        edited = self._copy(paths, image, self._ids if ids is None else ids)
        return edited if self._tree is None else edited._rooted(self._rooted_at)

    def _copy(self, paths: Paths, image: Lazy, ids: np.ndarray | None) -> Self:
        kept: dict[str, Any] = {"mask": ids, "score": self._score, "filled_holes": self.filled_holes}
        kept["polygons"] = self.polygons
        copy = type(self)(paths, self.shape, self.transform, image=image, **kept)
        vars(copy).update(_id_type=self._id_type)
        return copy


def _as_ids(image: np.ndarray) -> np.ndarray:
    return image.view(np.uint8) if image.dtype == bool else image
