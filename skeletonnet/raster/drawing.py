"""Draw a graph one pixel wide, inside a shape and with the shape's topology."""

import numpy as np

from skeletonnet.compiled import compiled, inlined
from skeletonnet.graph import Graph

from .lines import edge_pixels, point_pixels
from .padding import pad, unpad
from .topology import SIMPLE, ring, ring_steps

_OFF, _LINE, _TIP = 0, 1, 2  # how firmly a pixel is held
_QUEUED = 4


def draw(graph: Graph, ids: np.ndarray, *, exact: bool = False) -> np.ndarray:
    """The graph as an image, whose pixels keep their labels in the 2D image `ids`.

    Lines alone can touch, or clip a corner of the shape. So the shape is thinned down to them instead, by steps
    that cannot change its topology (anchored thinning). If the graph is `exact`, an unsmoothed part of the shape's
    axis with all its loops, that long way round is taken only when its lines do go wrong.
    """
    padded, points = pad(ids), graph.points + 1
    width = padded.shape[1]
    lines, owners = edge_pixels(points, graph.edges, padded.shape)
    nodes = point_pixels(points, padded.shape)
    pixels = np.concatenate([lines, nodes])
    labels = np.concatenate([graph.labels[graph.edges[owners, 0]], graph.labels])
    held, drawn = np.zeros(padded.size, np.uint8), np.zeros(padded.size, padded.dtype)
    held[pixels], drawn[pixels] = _LINE, labels
    left = np.flatnonzero(held.view(bool))
    inside = exact and (padded.ravel()[pixels] == labels).all()
    if not (inside and _euler_number(drawn, left, width) == len(nodes) - len(graph.edges)):
        drawn = padded.ravel()
        left = np.flatnonzero(drawn != 0)
    _thin_to_lines(drawn, left, width, held, nodes[graph.degrees() <= 1])
    return unpad(drawn.reshape(padded.shape))


def euler_number(ids: np.ndarray) -> int:
    """The components (8-connected) of each label in a 2D image, less their holes."""
    padded = pad(ids)
    return _euler_number(padded.ravel(), np.flatnonzero(padded != 0), padded.shape[1])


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
    """A tip may round to a pixel beside the shape; without a pixel to hold, its whole line would be thinned away."""
    best, nearest = pixel, np.inf
    if flat[pixel] == 0:
        for down in range(-2, 3):
            for across in range(-2, 3):
                other = pixel + down * width + across
                if 0 <= other < flat.size and flat[other] != 0 and down * down + across * across < nearest:
                    best, nearest = other, down * down + across * across
    return best


@compiled
def _thin_to_lines(flat: np.ndarray, left: np.ndarray, width: int, held: np.ndarray, tips: np.ndarray) -> None:
    """Clear each pixel that topology can spare: first those off the lines, then those on them, then tips.

    `flat` is the padded image, flattened, and is changed in place. `left` lists its set pixels, `held` says how
    firmly each pixel is held, and `tips` lists the pixels of the lines' ends.
    """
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
