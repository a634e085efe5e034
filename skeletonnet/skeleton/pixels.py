"""Between a thin image and a graph, in any number of dimensions."""

from functools import cache
from itertools import combinations, product

import numpy as np

from skeletonnet.graph import Graph, spanning_forest
from skeletonnet.raster.corridor import corridor
from skeletonnet.raster.drawing import draw, euler_number
from skeletonnet.raster.lines import edge_pixels, point_pixels
from skeletonnet.raster.padding import pad

from .paths import Paths, to_graph

Corner = tuple[int, ...]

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
    """The pixels of a thin image, joined to their neighbours of the same id.

    A step is left out if, within some 2×2 (×2...) block, shorter steps already join its ends. That makes no false
    loop where a line turns a corner.
    """
    padded = pad(ids)
    flat, strides = padded.ravel(), np.array(padded.strides) // padded.itemsize
    pixels = np.flatnonzero(flat != 0)
    labels, corners = flat[pixels], list(product((0, 1), repeat=ids.ndim))
    edges = [np.empty((0, 2), np.int64)]
    for step in (step for step in product((-1, 0, 1), repeat=ids.ndim) if step > corners[0]):
        sources = np.flatnonzero(flat[pixels + strides @ step] == labels)
        for corner in (corner for corner in corners if tuple(np.add(corner, step)) in corners):
            block = flat[pixels[sources, None] + np.subtract(corners, corner) @ strides] == labels[sources, None]
            codes, which = np.unique(block @ (1 << np.arange(len(corners))), return_inverse=True)
            link = (corner, tuple(np.add(corner, step)))
            sources = sources[np.array([link in _links(code, ids.ndim) for code in codes.tolist()], bool)[which]]
        edges.append(np.column_stack([sources, np.searchsorted(pixels, pixels[sources] + strides @ step)]))
    points = np.column_stack(np.unravel_index(pixels, padded.shape)) - 1.0
    return Graph(points, np.full(len(pixels), np.nan), labels.astype(np.int32), np.concatenate(edges, dtype=np.int32))


def draw_paths(paths: Paths, shape: tuple[int, ...], within: np.ndarray | None, dtype: type) -> np.ndarray:
    """The paths as an image of ids. In 2D, they stay `within` a shape, and have no loop of it that they lack."""
    graph = to_graph(paths)
    if within is not None and within.ndim == 2:
        has_every_loop = len(graph.points) - len(graph.edges) == euler_number(within)
        return draw(graph, within if has_every_loop else corridor(graph, within))
    image: np.ndarray = np.zeros(shape, dtype)
    lines, owners = edge_pixels(graph.points, graph.edges, shape)
    image.ravel()[lines] = graph.labels[graph.edges[owners, 0]]
    image.ravel()[point_pixels(graph.points, shape)] = graph.labels
    return image


@cache
def _links(code: int, ndim: int) -> set[tuple[Corner, Corner]]:
    """The shortest spanning tree of a block, whose set corners are the bits of `code`."""
    corners = list(product((0, 1), repeat=ndim))

    def cost(pair: tuple[int, int]) -> tuple:  # ties fall the same way in every block
        step = np.subtract(corners[pair[1]], corners[pair[0]])
        return np.abs(step).sum(), tuple(-step), pair

    pairs = sorted(combinations([bit for bit in range(len(corners)) if code >> bit & 1], 2), key=cost)
    taken, _ = spanning_forest(np.array(pairs, np.int32), len(corners))
    return {(corners[a], corners[b]) for (a, b), kept in zip(pairs, taken, strict=True) if kept}
