"""The strip of a shape along chosen lines: what is thinned when the shape's other loops must go."""

from contextlib import suppress

import cv2
import numpy as np

from skeletonnet.graph import Graph

from .lines import edge_pixels, point_pixels

_FURTHEST_DETOUR = {2: 16, 3: 6}  # pixels, by the number of axes; more than any notch needs
_OFF_COURSE = 20  # the cost of a pixel outside the strip


def corridor(graph: Graph, ids: np.ndarray) -> np.ndarray:
    """The pixels of `ids` on and beside the graph's lines. Where one crosses a notch, the strip goes around."""
    lines, owners = edge_pixels(graph.points, graph.edges, ids.shape)
    nodes = point_pixels(graph.points, ids.shape)
    pixels, labels = np.append(lines, nodes), np.append(graph.labels[graph.edges[owners, 0]], graph.labels)
    inside = ids.ravel()[pixels] == labels
    strip = np.zeros(ids.shape, ids.dtype)
    strip.ravel()[pixels[inside]] = labels[inside]
    for edge in np.unique(owners[~inside[: len(lines)]]):
        _bridge(strip, ids, np.column_stack(np.unravel_index(nodes[graph.edges[edge]], ids.shape)))
    return _without_false_holes(strip, ids) if ids.ndim == 2 else strip


def _bridge(strip: np.ndarray, ids: np.ndarray, ends: np.ndarray) -> None:
    """Add to `strip` the least that joins two pixels within their object."""
    from skimage.graph import route_through_array

    detour = _FURTHEST_DETOUR[ids.ndim]
    corner, label = np.maximum(ends.min(axis=0) - detour, 0), ids[*ends[0]]
    window = tuple(map(slice, corner, ends.max(axis=0) + detour))
    costs = np.where(ids[window] == label, np.where(strip[window], 1.0, _OFF_COURSE), np.inf)
    with suppress(ValueError):  # no way round: the line has brushed another object
        strip[window][*np.transpose(route_through_array(costs, *(ends - corner))[0])] = label


def _without_false_holes(strip: np.ndarray, ids: np.ndarray) -> np.ndarray:
    """Fill what lines enclose by touching: the regions between them that lie wholly within one object."""
    count, regions = cv2.connectedComponents((strip == 0).view(np.uint8), connectivity=4)
    real = np.zeros(count, bool)
    real[regions[ids == 0]] = real[regions[[0, -1]]] = real[regions[:, [0, -1]]] = True
    for near, far in (np.s_[:-1, :], np.s_[1:, :]), (np.s_[:, :-1], np.s_[:, 1:]):
        changes = ids[near] != ids[far]
        real[regions[near][changes]] = real[regions[far][changes]] = True
    return strip if real[1:].all() else np.where(real[regions], strip, ids)
