"""Between a thin image and a graph, in any number of dimensions."""

import math

import numpy as np

from skeletonnet.compiled import compiled
from skeletonnet.graph import Graph, adjacency, spanning_forest
from skeletonnet.masks import MAX_PIXELS, MAX_VOXELS
from skeletonnet.raster.corridor import corridor
from skeletonnet.raster.curves import settle
from skeletonnet.raster.drawing import draw, euler_number
from skeletonnet.raster.lines import edge_pixels, point_pixels
from skeletonnet.raster.links import link
from skeletonnet.raster.runs import coordinates, listed, scan, strides, unpadded

from .paths import Paths, to_graph
from .tracing import trace

_CHANGING = 0.1  # the share of steps along the lines at which ids may change, where objects touch


def ids_of_lines(image: np.ndarray) -> np.ndarray:
    """A thin image's ids as int32, or if its values are no ids, a mask of bytes.

    Values that change along the lines are widths or scores.
    """
    mask = (image != 0).view(np.uint8)
    values = image[mask.view(bool)]
    if image.dtype == bool or not len(values) or values.min() < 1 or values.max() >= 2**31 or (values % 1).any():
        return mask
    if values.min() == values.max():
        return mask if values[0] in (1, 255, 65535) else image.astype(np.int32)
    steps = values[graph_of_pixels(mask).edges]
    return mask if np.count_nonzero(steps[:, 0] != steps[:, 1]) > _CHANGING * len(steps) else image.astype(np.int32)


def graph_of_pixels(ids: np.ndarray) -> Graph:
    """The pixels of a thin image of bytes or int32, in order, each linked to its neighbours of the same id."""
    runs = scan(ids)
    flat, pixels = runs.padded(), listed(runs.starts, runs.stops)
    points, edges = coordinates(pixels, ids.shape).astype(float), link(flat, pixels, ids.shape)
    return Graph(points, np.full(len(pixels), np.nan), flat[pixels].astype(np.int32), edges)


def check_room(shape: tuple[int, ...]) -> None:
    """Refuse to make the image of a cloud or of polygons, if its grid is past the limits."""
    if math.prod(shape) > (MAX_PIXELS if len(shape) == 2 else MAX_VOXELS):
        raise ValueError(f"An image of this skeleton would have the shape {shape}, which is too large. Use its lines.")


def draw_paths(paths: Paths, shape: tuple[int, ...], within: np.ndarray | None, dtype: type) -> np.ndarray:
    """The paths as an image of ids. They stay `within` a shape, and in 2D have no loop of it that they lack."""
    check_room(shape)
    graph = to_graph(paths)
    if within is not None and within.ndim == 2:
        has_every_loop = len(graph.points) - len(graph.edges) == euler_number(within)
        return draw(graph, within if has_every_loop else corridor(graph, within))
    if within is not None and within.ndim == 3:
        return _settled(corridor(graph, within))
    image: np.ndarray = np.zeros(shape, dtype)
    lines, owners = edge_pixels(graph.points, graph.edges, shape)
    pixels = np.append(lines, point_pixels(graph.points, shape))
    labels = np.append(graph.labels[graph.edges[owners, 0]], graph.labels)
    image.ravel()[pixels] = labels
    return _settled(image) if len(shape) <= 3 else image


def without_limbs(lines: np.ndarray, paths: Paths) -> np.ndarray:
    """A thin volume of ids with only those of its limbs that the paths still have. Its loops and parts all stay."""
    from scipy.spatial import KDTree

    graph, tips = graph_of_pixels(lines), paths.at_tip | (paths.sizes == 1)[:, None]
    held = np.zeros(len(graph.points), bool)
    labels = np.broadcast_to(paths.labels[:, None], tips.shape)[tips]
    apart = 2.0 * max(lines.shape)  # so that a tip finds a line of its own label
    places = np.column_stack([graph.points, apart * graph.labels])
    if len(places):
        held[KDTree(places).query(np.column_stack([paths.points[paths.end_points[tips]], apart * labels]))[1]] = True
    kept, image = _stripped(*adjacency(graph.edges, len(held))[:2], held), np.zeros(lines.shape, lines.dtype)
    image[*graph.points[kept].astype(int).T] = graph.labels[kept]
    return _settled(image)


def without_loops(lines: np.ndarray) -> np.ndarray:
    """A thin image of ids less a pixel of each loop, in place. Lines that pass close by one another may close one."""
    paths = trace(graph_of_pixels(lines), is_sorted=True)
    # A branch with no pixel of its own cannot be cut. Of the others, the shortest are.
    order = np.lexsort((-paths.sizes, paths.sizes > 2))
    closing = order[~spanning_forest(paths.ends[order].astype(np.int32), len(paths.degrees))[0]]
    closing = closing[paths.sizes[closing] > 2]
    if not len(closing):
        return lines
    lines[*paths.points[paths.offsets[closing] + paths.sizes[closing] // 2].astype(int).T] = 0
    return without_loops(_settled(lines))


def _settled(lines: np.ndarray) -> np.ndarray:
    """Drawn lines without the pixels that they can spare at corners."""
    runs = scan(lines)
    flat, pixels = runs.padded(), listed(runs.starts, runs.stops)
    settle(flat, pixels, strides(runs.shape))
    lines.ravel()[unpadded(pixels, runs.shape)] = flat[pixels]
    return lines


@compiled
def _stripped(offsets: np.ndarray, neighbours: np.ndarray, held: np.ndarray) -> np.ndarray:
    """Which nodes stay if each leaf goes in turn, unless it is `held`."""
    degrees, kept = np.diff(offsets), np.ones(len(held), np.bool_)
    for seed in range(len(held)):
        node = seed
        while kept[node] and degrees[node] == 1 and not held[node]:
            kept[node] = False
            for other in neighbours[offsets[node] : offsets[node + 1]]:
                node = other if kept[other] else node
            degrees[node] -= 1
    return kept
