"""Join free ends across the gaps that a segmentation left."""

import numpy as np

from skeletonnet.graph import Graph
from skeletonnet.raster.balls import fill_balls
from skeletonnet.raster.lines import edge_pixels

from .inside import keep_inside
from .junctions import mend_junctions
from .paths import Paths, ranges, to_graph, unit
from .smoothing import smooth
from .tracing import trace

_AIM = 7  # points, and a radius more, along which a tip's heading is taken
_FACING = np.cos(np.radians(45))  # each of two ends sees the other within this angle
_DRIFT = 0.15  # how far to the side a line may get for each pixel of its gap
_GLANCING = np.cos(np.radians(25))  # an end that meets a line at less is that line's neighbour


def join_gaps(
    paths: Paths, metric: np.ndarray, distance: float, ids: np.ndarray | None
) -> tuple[Paths, np.ndarray | None]:
    """Bridge gaps of up to `distance` pixels: between ends, then from an end to a line. The mask is mended too."""
    graph, (tips, headings), joined, bridges = to_graph(paths), tips_of(paths, metric), set[int](), []
    true = graph._replace(points=graph.points @ metric, radii=np.nan_to_num(graph.radii, nan=0.5))
    for a, b in facing_ends(true, tips, headings, distance).tolist():
        if joined.isdisjoint((a, b)) and _is_clear(graph, a, b, ids):
            joined |= {a, b}
            bridges.append((a, b))
    lone = ~np.isin(tips, list(joined))
    for a, b in lines_ahead(true, tips[lone], headings[lone], distance):
        if joined.isdisjoint([a]) and _is_clear(graph, a, b, ids):
            joined |= {a, b}
            bridges.append((a, b))
    if not bridges:
        return paths, ids
    edges = np.array(bridges, np.int32)
    paths = trace(graph._replace(edges=np.concatenate([graph.edges, edges])))
    paths = smooth(mend_junctions(paths, metric), metric, 0)
    if ids is None:
        return paths, None
    ids = np.where(ids, ids, _painted(graph._replace(radii=true.radii), edges, ids, metric))
    return keep_inside(paths, ids), ids


def tips_of(paths: Paths, metric: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """The nodes that are free ends, and the true directions in which they point."""
    free = paths.at_tip
    rows, ways = paths.end_points[free], np.broadcast_to([1, -1], free.shape)[free]
    back = np.minimum(_AIM + np.nan_to_num(paths.radii[rows]).astype(int), np.repeat(paths.sizes, 2)[free.ravel()] - 1)
    return paths.ends[free], unit((paths.points[rows] - paths.points[rows + ways * back]) @ metric)


def facing_ends(graph: Graph, tips: np.ndarray, headings: np.ndarray, distance: float) -> np.ndarray:
    """The pairs of tips that could be one line, best first."""
    from scipy.spatial import KDTree

    points, radii = graph.points[tips], graph.radii[tips]
    a, b = KDTree(points).query_pairs(distance + 2 * radii.max(initial=0), output_type="ndarray").T
    across, course = points[b] - points[a], unit(headings[a] - headings[b])
    size = np.linalg.norm(across, axis=1)
    gaps, sidesteps = size - radii[a] - radii[b], np.sqrt(np.maximum(size**2 - _dot(across, course) ** 2, 0))
    facing = np.minimum(_dot(across, headings[a]), -_dot(across, headings[b])) / np.maximum(size, 1e-9)
    fits = (gaps <= distance) & (facing > _FACING) & (graph.labels[tips[a]] == graph.labels[tips[b]])
    fits &= sidesteps < 1 + np.maximum(radii[a], radii[b]) + _DRIFT * gaps
    costs = size * (3 - 2 * facing) + 2 * sidesteps
    return tips[np.column_stack([a, b])[fits][np.argsort(costs[fits], kind="stable")]]


def lines_ahead(graph: Graph, tips: np.ndarray, headings: np.ndarray, distance: float) -> list[tuple[int, int]]:
    """Each tip that points at a line, with the point that it would meet."""
    from scipy.spatial import KDTree

    tangents, tree, found = np.zeros_like(graph.points), KDTree(graph.points), []
    tangents[graph.edges] = unit(np.diff(graph.points[graph.edges], axis=1)[:, 0])[:, None]
    widest = graph.radii.max(initial=0)
    for tip, heading in zip(tips.tolist(), headings, strict=True):
        near = np.array(
            tree.query_ball_point(graph.points[tip], distance + graph.radii[tip] + widest, return_sorted=True)
        )
        offsets = graph.points[near] - graph.points[tip]
        ahead = offsets @ heading
        aside = np.linalg.norm(offsets - ahead[:, None] * heading, axis=1)
        fits = (ahead > graph.radii[tip]) & (ahead - graph.radii[tip] - graph.radii[near] <= distance)
        fits &= (aside < 1 + _DRIFT * ahead) & (abs(tangents[near] @ heading) < _GLANCING)
        fits &= graph.labels[near] == graph.labels[tip]
        if fits.any():
            found.append((tip, int(near[fits][(ahead + 4 * aside)[fits].argmin()])))
    return found


def _is_clear(graph: Graph, a: int, b: int, ids: np.ndarray | None) -> bool:
    """Whether no other label lies between two points."""
    if ids is None or ids.dtype == np.uint8:
        return True
    crossed = ids.ravel()[edge_pixels(graph.points[[a, b]], np.array([[0, 1]], np.int32), ids.shape)[0]]
    return bool(((crossed == 0) | (crossed == graph.labels[a])).all())


def _painted(graph: Graph, bridges: np.ndarray, ids: np.ndarray, metric: np.ndarray) -> np.ndarray:
    """The bridges alone, each as wide as its narrower end."""
    starts, spans = graph.points[bridges[:, 0]], np.diff(graph.points[bridges], axis=1)[:, 0]
    counts = np.ceil(2 * abs(spans).max(axis=1)).astype(int) + 2
    own = np.repeat(np.arange(len(bridges)), counts)
    centres = starts[own] + spans[own] * (ranges(0 * counts, counts) / (counts[own] - 1))[:, None]
    radii, labels = graph.radii[bridges].min(axis=1)[own], graph.labels[bridges[own, 0]]
    return fill_balls(np.zeros(ids.shape, ids.dtype), centres, radii, labels, metric)


def _dot(a: np.ndarray, b: np.ndarray) -> np.ndarray:
    return np.einsum("ij,ij->i", a, b)
