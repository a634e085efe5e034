"""From polygons to their skeleton."""

from dataclasses import replace
from itertools import pairwise

import numpy as np
import shapely

from skeletonnet.axis.exact.outlines import STEP, polygon_axis
from skeletonnet.axis.strokes import choose_knots
from skeletonnet.graph import Graph, spanning_forest
from skeletonnet.io.vectors import Features
from skeletonnet.skeleton.crossings import merge_crossings
from skeletonnet.skeleton.ground import placement
from skeletonnet.skeleton.inside import or_else
from skeletonnet.skeleton.junctions import mend_junctions
from skeletonnet.skeleton.paths import Paths, concatenate, gather, greatest, in_order, lengths, steps, take, travelled
from skeletonnet.skeleton.polygons import Polygons
from skeletonnet.skeleton.skeleton import Skeleton
from skeletonnet.skeleton.tracing import trace
from skeletonnet.skeleton.transform import Transform

MOST_OUTLINE = 5_000_000  # times a polygon's thickness

_THICKNESS = 20.0  # each part is judged as a mask in which its area over its outline is this many pixels
_UNIT = 5.0  # a branch must stick out in proportion to that thickness, or to its fork's radius, over this
_STRAIGHT = 0.01  # degrees; an edge that is longer bends on the ground
_SLIVER, _SQUEEZED = (
    50_000,
    4000,
)  # a part with more outline than the first, in thicknesses, may be judged with the second
_CRUMB = 0.25  # of the thickness
_APART = 0.15  # radii between the points that are kept
_NAMED = 5  # features in a note
_PLANE = np.eye(2)
_NORTH_UP = np.array([[0.0, -1], [1, 0]])


def skeleton_of(features: Features, detail: float) -> tuple[Skeleton, list[str]]:
    """The features' skeleton, in which label L is feature L − 1; and notes on those that were mended or left out."""
    shapes, problems = _mended(features.shapes)
    placed = placement(features.crs, shapely.get_coordinates(shapes))
    if ground := placed.get("ground"):
        shapes = shapely.transform(shapely.segmentize(shapes, _STRAIGHT), ground.to_plane)
    parts, owners = shapely.get_parts(shapes, return_index=True)
    local, frames = _normalised(parts)
    fits = shapely.length(local) < MOST_OUTLINE * _THICKNESS
    problems["too long and narrow, so left out"] = owners[~fits]
    local, frames, owners = local[fits], frames[fits], owners[fits]

    plain = trace(_axes(local, detail))
    paths = or_else(merge_crossings(mend_junctions(_sparse(plain), _PLANE), _PLANE), plain, Polygons(local, {}))
    paths = _with_lines_for_dots(paths, local)
    of_points = frames[paths.labels[paths.owners] - 1]
    points = np.einsum("pi,pij->pj", paths.points, of_points[:, :2]) + of_points[:, 2]
    radii = paths.radii * np.linalg.norm(frames[:, :2], axis=2).min(axis=1)[paths.labels[paths.owners] - 1]
    paths = replace(paths, points=points, radii=radii, labels=owners[paths.labels - 1] + 1)

    # The grid only gives the edits their scale: a pixel is the mean step along the lines.
    left, bottom, right, top = np.nan_to_num(shapely.total_bounds(parts)) if len(parts) else np.zeros(4)
    pixel = lengths(paths, _PLANE).sum() / max(len(points) - len(paths), 1) or 1.0
    transform = Transform(np.array([left, top]), pixel * _NORTH_UP, is_array=False, is_map=True, **placed)

    def in_pixels(places: np.ndarray) -> np.ndarray:
        return (places - transform.origin) @ _NORTH_UP.T / pixel

    paths = in_order(replace(paths, points=in_pixels(points), radii=radii / pixel))
    shape = int((top - bottom) / pixel) + 2, int((right - left) / pixel) + 2
    skeleton = Skeleton(
        paths, shape, transform, polygons=Polygons(shapely.transform(shapes, in_pixels), features.attributes)
    )
    return skeleton, [*features.notes, *_notes(problems, features.attributes["feature"])]


def _mended(shapes: np.ndarray) -> tuple[np.ndarray, dict[str, np.ndarray]]:
    """Each feature as valid, flat polygons, or None; and the rows of those that were not, by what became of them."""
    shapes = shapely.force_2d(shapes)
    points, owners = shapely.get_coordinates(shapes, return_index=True)
    shapes[owners[~np.isfinite(points).all(axis=1)]] = None
    is_polygon = np.isin(shapely.get_type_id(shapes), [shapely.GeometryType.POLYGON, shapely.GeometryType.MULTIPOLYGON])
    invalid = is_polygon & ~shapely.is_valid(shapes)
    for row in np.flatnonzero(invalid | ~is_polygon):
        parts = shapely.get_parts(
            shapely.get_parts(shapely.make_valid(shapes[row], method="structure", keep_collapsed=False))
        )
        shapes[row] = shapely.union_all(parts[shapely.get_type_id(parts) == shapely.GeometryType.POLYGON])
    has_area = shapely.area(shapes) > 0
    shapes[~has_area] = None
    return shapes, {
        "not valid, so mended first": np.flatnonzero(invalid & has_area),
        "no polygon with an area, so left out": np.flatnonzero(~has_area),
    }


def _normalised(parts: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """Each polygon at a set thickness about the origin; and (P, 3, 2) the two axes and the origin that take it back.

    A straight sliver is squeezed along its length, which keeps its axis.
    """
    points, owners = shapely.get_coordinates(parts, return_index=True)
    frames = np.zeros((len(parts), 3, 2))
    frames[:, :2], frames[owners, 2] = _PLANE, points
    moved = shapely.set_coordinates(parts.copy(), points - frames[owners, 2])
    thickness = shapely.area(moved) / shapely.length(moved)
    for part in np.flatnonzero(shapely.length(moved) > _SLIVER * thickness):
        own = shapely.get_coordinates(moved[part])
        along = (
            own[np.linalg.norm(own, axis=1).argmax()]
            - own[np.linalg.norm(own - own[np.linalg.norm(own, axis=1).argmax()], axis=1).argmax()]
        )
        axes = np.array([along, along @ _NORTH_UP.T]) / np.linalg.norm(along)
        length, width = np.ptp(own @ axes.T, axis=0)
        if width < 50 * thickness[part]:
            frames[part, :2] = axes * [[max(length / (_SQUEEZED * thickness[part]), 1)], [1]]
    frames[:, :2] *= (thickness / _THICKNESS)[:, None, None]
    local = np.einsum("pi,pij->pj", points - frames[owners, 2], np.linalg.inv(frames[:, :2])[owners])
    return shapely.orient_polygons(shapely.set_coordinates(moved, local)), frames


def _axes(parts: np.ndarray, detail: float) -> Graph:
    """The best part of each polygon's axis. Label L is polygon L − 1."""
    rings, owners = shapely.get_rings(shapely.segmentize(parts, 0.85 * STEP * _THICKNESS), return_index=True)
    points, ring = shapely.get_coordinates(rings, return_index=True)
    is_last = np.append(ring[1:] != ring[:-1], True)[: len(ring)]  # it is the first again
    points, bounds = points[~is_last], np.searchsorted(ring[~is_last], np.arange(len(rings) + 1))
    firsts, count = np.searchsorted(owners, np.arange(len(parts) + 1)), 0
    found = [(np.zeros((0, 2)), np.zeros(0), np.zeros((0, 2)), np.zeros((0, 2), np.int32))]
    for first, stop in pairwise(firsts):
        own = bounds[first : stop + 1]
        centres, radii, centroids, edges = polygon_axis(points[own[0] : own[-1]], own - own[0], _THICKNESS)
        found.append((centres, radii, centroids, edges + np.int32(count)))
        count += len(radii)
    centres, radii, centroids, edges = (np.concatenate(column) for column in zip(*found, strict=True))
    labels = np.repeat(np.arange(len(found), dtype=np.int32), [len(one[1]) for one in found])
    shapely.prepare(parts)
    inside = shapely.contains_xy(parts[labels - 1], *centroids.T)
    inside[inside] = shapely.contains_xy(parts[labels[inside] - 1], *centres[inside].T)
    graph = Graph(centres, radii, labels, edges).take(inside)
    pieces = np.unique(spanning_forest(graph.edges, len(graph.radii))[1], return_inverse=True)[1]
    graph = graph.take((graph.radii[greatest(graph.radii, pieces)] > _CRUMB * _THICKNESS)[pieces])  # at a sharp corner
    units = np.maximum(graph.radii, _THICKNESS) / _UNIT
    return graph.take(choose_knots(graph.points, graph.radii, graph.edges, units, detail)[0])


def _sparse(paths: Paths) -> Paths:
    """Without the points that crowd together where the outline has many vertices."""
    marks = np.floor(travelled(paths, steps(paths, _PLANE) / (_APART * np.maximum(paths.radii, 1e-9))))
    kept = (marks != np.roll(marks, 1)) & (marks < marks[paths.end_points[paths.owners, 1]])
    kept[paths.end_points] = True
    return gather(paths, kept, np.add.reduceat(kept, paths.offsets[:-1], dtype=int), paths.labels, paths.ends)


def _with_lines_for_dots(paths: Paths, parts: np.ndarray) -> Paths:
    """A round polygon gets a line as long as its radius, in its longest direction."""
    is_dot = np.isin(paths.kinds, ["dot", "line"]) & (lengths(paths, _PLANE) < 0.1 * paths.radii[paths.offsets[:-1]])
    if not is_dot.any():
        return paths
    rows, labels, count = paths.offsets[:-1][is_dot], paths.labels[is_dot], int(is_dot.sum())
    outline, owners = shapely.get_coordinates(parts[labels - 1], return_index=True)
    offsets = outline - paths.points[rows[owners]]
    furthest = offsets[greatest(sizes := np.linalg.norm(offsets, axis=1), owners)]
    halves = furthest * (paths.radii[rows] / 2 / sizes[greatest(sizes, owners)])[:, None]
    points = paths.points[rows, None] + [[-1], [0], [1]] * halves[:, None]
    lines = Paths(
        points.reshape(-1, 2),
        np.repeat(paths.radii[rows], 3),
        3 * np.arange(count + 1),
        labels,
        np.arange(2 * count).reshape(-1, 2),
    )
    return concatenate([take(paths, ~is_dot), lines])


def _notes(problems: dict[str, np.ndarray], names: np.ndarray) -> list[str]:
    listed = {cause: names[np.unique(rows)].tolist() for cause, rows in problems.items() if len(rows)}
    return [
        f"{'features' if found[1:] else 'feature'} {', '.join(map(repr, found[:_NAMED]))}"
        f"{f' and {len(found) - _NAMED:,} more' if found[_NAMED:] else ''}: {cause}"
        for cause, found in listed.items()
    ]
