"""Between a thin image and a graph, in any number of dimensions."""

import numpy as np

from skeletonnet.graph import Graph
from skeletonnet.raster.corridor import corridor
from skeletonnet.raster.drawing import draw, euler_number
from skeletonnet.raster.lines import edge_pixels, point_pixels
from skeletonnet.raster.links import link
from skeletonnet.raster.padding import pad
from skeletonnet.raster.runs import coordinates

from .paths import Paths, to_graph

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
    flat = pad(ids).ravel()
    pixels = np.flatnonzero(flat != 0).astype(np.uint32)
    points, edges = coordinates(pixels, ids.shape).astype(float), link(flat, pixels, ids.shape)
    return Graph(points, np.full(len(pixels), np.nan), flat[pixels].astype(np.int32), edges)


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
