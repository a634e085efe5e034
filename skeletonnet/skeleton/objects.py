"""What is measured on whole objects, in physical units."""

from math import gamma

import numpy as np

from skeletonnet.raster import runs as raster

from .main_axis import main_axis, middle
from .measures import Table, branch_table, coordinate_columns, true_sizes
from .paths import Paths, greatest, steps
from .polygons import Outline, Polygons
from .tips import extend_tips
from .transform import Transform, stretch_at


def objects_of(paths: Paths, by_label: bool) -> np.ndarray:
    """Each branch's object: its label's rank, or else its connected part."""
    return np.unique(paths.labels, return_inverse=True)[1] if by_label else paths.pieces[paths.ends[:, 0]]


def object_table(
    paths: Paths, shape: tuple[int, ...], transform: Transform, objects: np.ndarray, ids: Outline | None
) -> Table:
    """The columns of `Skeleton.objects`, given each branch's object, and the mask if there is one."""
    count, branches = objects.max(initial=-1) + 1, branch_table(paths, transform, objects)
    of_nodes, labels, widest = np.zeros(len(paths.degrees), int), np.zeros(count, int), np.full(count, np.nan)
    of_nodes[paths.ends], labels[objects] = objects[:, None], paths.labels
    np.fmax.at(widest, objects, branches["max_width"])
    of_pieces = of_nodes[np.unique(paths.pieces, return_index=True)[1]]

    def total(values: np.ndarray | None = None, groups: np.ndarray = objects) -> np.ndarray:
        sums = np.bincount(groups, values, count)
        return sums.astype(int) if values is None or values.dtype == bool else sums.astype(float)

    weights = branches["length"] + 1e-12 * transform.pixel
    main_length, width = _bodies(paths, transform, of_pieces, ids)
    if isinstance(ids, Polygons):
        size, centroids, touches = _from_polygons(ids.shapes[labels - 1], transform)
    elif ids is None:
        size, centroids, touches = _from_tubes(paths, shape, transform, objects)
    else:
        size, centroids, touches = _from_mask(paths, ids, transform, objects)
    return {
        "object": np.arange(count),
        "label": labels,
        "branches": total(),
        "ends": total(paths.degrees == 1, of_nodes),
        "junctions": total(paths.degrees > 2, of_nodes),
        "loops": total(paths.sizes > 1) - total(None, of_nodes) + total(None, of_pieces),
        "length": total(branches["length"]),
        "main_length": main_length,
        "width": width,
        "mean_width": total(weights * branches["mean_width"]) / total(weights),
        "max_width": widest,
        "size": size,
        **coordinate_columns("centroid_", transform.to_world(centroids).T),
        "touches_border": touches & transform.is_array,
        "unit": np.full(count, transform.unit_name),
    }


def _bodies(
    paths: Paths, transform: Transform, of_pieces: np.ndarray, ids: Outline | None
) -> tuple[np.ndarray, np.ndarray]:
    """The length from pole to pole, and the median width along the main axis, of each object's longest piece."""
    axes = main_axis(paths, transform.metric, transform.is_map and paths.has_radii)
    whole = axes if ids is None or not paths.has_radii else extend_tips(axes, transform.metric, ids)
    sizes = np.add.reduceat(true_sizes(whole, transform)[0], whole.offsets[:-1])
    moves, radii = true_sizes(axes, transform)
    longest = greatest(sizes, of_pieces)
    return sizes[longest], 2 * middle(axes, radii, moves)[longest]


def _from_polygons(shapes: np.ndarray, transform: Transform) -> tuple[np.ndarray, ...]:
    import shapely

    centroids = shapely.get_coordinates(shapely.centroid(shapes))
    return shapely.area(shapes) * _cells(transform, centroids), centroids, np.zeros(len(shapes), bool)


def _from_mask(paths: Paths, ids: np.ndarray, transform: Transform, objects: np.ndarray) -> tuple[np.ndarray, ...]:
    """Each object's size, centroid, and whether it touches the border, from its pixels."""
    runs, count = raster.scan(ids), objects.max(initial=-1) + 1
    firsts, sizes = raster.coordinates(runs.starts, runs.shape), runs.stops - runs.starts
    owner = np.full(len(sizes), count)  # a part of the mask that no line runs through is left out
    pixels = (np.floor(paths.points + 0.5).astype(int) + 1) @ raster.strides(runs.shape)
    under = np.searchsorted(runs.starts, pixels, "right") - 1
    inside = (pixels < runs.stops[under]) & (runs.labels[under] == paths.labels[paths.owners])
    leaders = raster.objects(runs)[0]
    owner[leaders[under[inside]]] = objects[paths.owners[inside]]
    owner, lasts = owner[leaders], firsts.copy()
    lasts[:, -1] += sizes - 1
    touching = ((firsts == 0) | (lasts == np.array(ids.shape) - 1)).any(axis=1)
    return _summed(owner, count, sizes * _cells(transform, firsts), (firsts + lasts) / 2, touching)


def _from_tubes(
    paths: Paths, shape: tuple[int, ...], transform: Transform, objects: np.ndarray
) -> tuple[np.ndarray, ...]:
    """The same, from the lines and their radii."""
    moves, across = steps(paths, transform.basis), len(shape) - 1
    spans = (moves + np.roll(moves, 1)) / 2 + 1e-12 * transform.pixel
    radii, count = np.nan_to_num(paths.radii, nan=0.5), objects.max(initial=-1) + 1
    sections = np.pi ** (across / 2) / gamma(across / 2 + 1) * (radii * transform.pixel) ** across
    reach = radii[:, None] * transform.pixel / transform.spacing + 1
    touching = ((paths.points < reach) | (paths.points > np.array(shape) - 1 - reach)).any(axis=1)
    size, *rest = _summed(objects[paths.owners], count, spans * sections, paths.points, touching)
    return size if paths.has_radii else size * np.nan, *rest


def _summed(
    owners: np.ndarray, count: int, sizes: np.ndarray, centres: np.ndarray, touching: np.ndarray
) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
    size, touches, *moments = (
        np.bincount(owners, one, count + 1)[:count] for one in (sizes, touching, *(centres.T * sizes))
    )
    return size.astype(float), (np.array(moments) / np.maximum(size, 1e-300)).T, touches > 0


def _cells(transform: Transform, pixels: np.ndarray) -> np.ndarray | float:
    """The area of a pixel, or the volume of a voxel, at these positions."""
    stretch = stretch_at(transform, pixels)
    return np.prod(np.diag(transform.metric) * transform.pixel) * (1 if stretch is None else stretch.prod(axis=1))
