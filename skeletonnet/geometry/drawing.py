"""Draw a graph one pixel wide, inside a shape and with the shape's topology."""

import numpy as np

from .compiled import compiled, inlined
from .graph import Graph
from .raster import edge_pixels, node_pixels
from .topology import SIMPLE, ring, ring_steps

_OFF, _LINE, _TIP = 0, 1, 2  # how firmly a pixel is held
_QUEUED = 4


def draw(graph: Graph, framed: np.ndarray, *, exact: bool = False) -> np.ndarray:
    """The graph as a framed image, whose pixels keep their labels in `framed`.

    Lines alone can touch, or clip a corner of the shape. So the shape is worn down to them instead, by steps
    that cannot change its topology. If the graph is `exact`, an unsmoothed part of the shape's axis with all its
    loops, that long way round is taken only when its lines do go wrong.
    """
    width = framed.shape[1]
    lines, owners = edge_pixels(graph.points, graph.edges, width)
    nodes = node_pixels(graph.points, width)
    pixels = np.concatenate([lines, nodes])
    labels = np.concatenate([graph.labels[graph.edges[owners, 0]], graph.labels])
    held, drawn = np.zeros(framed.size, np.uint8), np.zeros(framed.size, framed.dtype)
    held[pixels], drawn[pixels] = _LINE, labels
    left = np.flatnonzero(held.view(bool))
    inside = exact and (framed.ravel()[pixels] == labels).all()
    if not (inside and _euler_number(drawn, left, width) == len(nodes) - len(graph.edges)):
        drawn = framed.flatten()
        left = np.flatnonzero(drawn != 0)
    tips = nodes[np.bincount(graph.edges.ravel(), minlength=len(nodes)) <= 1]
    _wear_down(drawn, left, width, held, tips)
    return drawn.reshape(framed.shape)


@compiled
def _euler_number(flat: np.ndarray, pixels: np.ndarray, width: int) -> int:
    """Components minus holes: row by row, each pixel adds one, less the separate pieces that it touches."""
    total = 0
    for pixel in pixels:
        label = flat[pixel]
        if flat[pixel - width] != label:
            on_left = flat[pixel - 1] == label or flat[pixel - width - 1] == label
            total += 1 - on_left - (flat[pixel - width + 1] == label)
    return total


@inlined
def _nearest_inside(flat: np.ndarray, pixel: int, width: int) -> int:
    """A tip may round to a pixel beside the shape; without a pixel to hold, its whole line would wear away."""
    best, nearest = pixel, np.inf
    if flat[pixel] == 0:
        for down in range(-2, 3):
            for across in range(-2, 3):
                other = pixel + down * width + across
                if 0 <= other < flat.size and flat[other] != 0 and down * down + across * across < nearest:
                    best, nearest = other, down * down + across * across
    return best


@compiled
def _wear_down(flat: np.ndarray, left: np.ndarray, width: int, held: np.ndarray, tips: np.ndarray) -> None:
    """Clear each pixel of `left` that topology can spare: first those off the lines, then on them, then tips."""
    for tip in tips:
        held[_nearest_inside(flat, tip, width)] = _TIP
    capacity = len(left) + 1
    queue = np.empty(capacity, np.int32)  # first in, first out, so that what must stay is left in the middle
    for stage in (_OFF, _LINE, _TIP):
        head = tail = 0
        for pixel in left:
            if flat[pixel] != 0 and held[pixel] <= stage and SIMPLE[ring(flat, pixel, width, flat[pixel])]:
                queue[tail] = pixel
                held[pixel] |= _QUEUED
                tail += 1
        while head != tail:
            pixel = queue[head]
            head = head + 1 if head + 1 < capacity else 0
            held[pixel] &= _QUEUED - 1
            around = ring(flat, pixel, width, flat[pixel])
            if not SIMPLE[around] or (stage == _TIP and around & (around - 1) == 0):  # an end has one neighbour
                continue
            label, flat[pixel] = flat[pixel], 0
            for step in ring_steps(width):
                if flat[pixel + step] == label and held[pixel + step] <= stage:
                    queue[tail] = pixel + step
                    held[pixel + step] |= _QUEUED
                    tail = tail + 1 if tail + 1 < capacity else 0
