"""Draw a graph one pixel wide, inside a shape and with the shape's topology."""

import cv2
import numpy as np

from skeletonnet.compiled import compiled, inlined
from skeletonnet.graph import Graph, spanning_forest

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
    held, shape, left = np.zeros(padded.size, np.uint8), padded.ravel(), None
    held[pixels] = _LINE
    if exact:
        drawn, left = np.zeros_like(shape), np.flatnonzero(held.view(bool))
        drawn[pixels] = labels
        outside, euler = shape[pixels] != labels, _euler_shares(drawn, left, width)
        if outside.any() or euler.sum() != len(nodes) - len(graph.edges):
            # Only the objects whose lines went wrong are thinned, so that none depends on another.
            objects = spanning_forest(graph.edges, len(nodes))[1]
            of_pixels, owner = np.append(objects[graph.edges[owners, 0]], objects), np.zeros(shape.size, np.int32)
            owner[pixels] = of_pixels
            expected = np.bincount(objects, 1 - graph.degrees() / 2, len(nodes))
            wrong = np.bincount(owner[left], euler, len(nodes)) != expected
            wrong[of_pixels[outside]] = True
            drawn[pixels[wrong[of_pixels]]] = 0
            drawn[pixels[~wrong[of_pixels]]] = labels[~wrong[of_pixels]]
            _copy_objects(shape, drawn, width, nodes[wrong[objects]], graph.labels[wrong[objects]])
            left = None
        shape = drawn
    left = np.flatnonzero(shape != 0) if left is None else left
    _thin_to_lines(shape, left, width, held, nodes[graph.degrees() <= 1])
    return unpad(shape.reshape(padded.shape))


def thin_onto(mask: np.ndarray, lines: np.ndarray) -> np.ndarray:
    """A boolean mask thinned down to the thin `lines` within it, and to what links them as the mask does."""
    padded, held = pad(mask), pad(lines) * np.uint8(_LINE)
    neighbours = cv2.boxFilter(pad(lines), -1, (3, 3), normalize=False)
    tips = np.flatnonzero((held > 0) & (neighbours <= 2))
    _thin_to_lines(padded.ravel(), np.flatnonzero(padded), padded.shape[1], held.ravel(), tips)
    return unpad(padded) != 0


def euler_number(ids: np.ndarray) -> int:
    """The components (8-connected) of each label in a 2D image, less their holes."""
    padded = pad(ids)
    return int(_euler_shares(padded.ravel(), np.flatnonzero(padded != 0), padded.shape[1]).sum())


@compiled
def _euler_shares(flat: np.ndarray, pixels: np.ndarray, width: int) -> np.ndarray:
    """These sum to components minus holes: row by row, each pixel adds one, less the pieces that it touches."""
    shares = np.zeros(len(pixels), np.int8)
    for index, pixel in enumerate(pixels):
        label = flat[pixel]
        if flat[pixel - width] != label:
            on_left = flat[pixel - 1] == label or flat[pixel - width - 1] == label
            shares[index] = 1 - on_left - (flat[pixel - width + 1] == label)
    return shares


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
def _copy_objects(source: np.ndarray, target: np.ndarray, width: int, seeds: np.ndarray, labels: np.ndarray) -> None:
    """Copy from one padded, flattened image to another each object on, or beside, one of the pixels `seeds`."""
    seen, stack = np.zeros(source.size, np.bool_), np.empty(2 * source.size, np.int32)
    for index in range(len(seeds)):
        stack[0], label = _nearest_inside(source, seeds[index], width), labels[index]
        size = int(source[stack[0]] == label and not seen[stack[0]])
        while size:  # a run at a time
            size -= 1
            left = right = stack[size]
            if seen[left]:
                continue
            while source[left - 1] == label:
                left -= 1
            while source[right] == label:
                right += 1
            for pixel in range(left, right):
                seen[pixel], target[pixel] = True, label
            for step in (-width, width):
                for pixel in range(left - 1 + step, right + 1 + step):
                    if (
                        source[pixel] == label
                        and not seen[pixel]
                        and (pixel < left + step or source[pixel - 1] != label)
                    ):
                        stack[size], size = pixel, size + 1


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
