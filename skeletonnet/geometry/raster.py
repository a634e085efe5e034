"""From edges of the axis to pixels."""

import cv2
import numpy as np

from .compiled import compiled, inlined
from .topology import SIMPLE, ring, ring_steps

_OFF, _LINE, _TIP = 0, 1, 2  # how firmly a pixel is held
_QUEUED = 4


@compiled
def edge_pixels(points: np.ndarray, edges: np.ndarray, width: int) -> tuple[np.ndarray, np.ndarray]:
    """The 8-connected line of each edge, as flat indices into a framed image, and the edge that owns each.

    Ends round to pixels with halves up. A line leaves out the pixel of its second end, unless that is its first.
    """
    total = 0
    for edge in range(len(edges)):
        a, b = edges[edge, 0], edges[edge, 1]
        total += int(max(abs(points[a, 0] - points[b, 0]), abs(points[a, 1] - points[b, 1]))) + 2
    pixels, owners, count = np.empty(total, np.int64), np.empty(total, np.int32), 0
    for edge in range(len(edges)):
        a, b = edges[edge, 0], edges[edge, 1]
        row, col = int(points[a, 0] + 1.5), int(points[a, 1] + 1.5)
        down, across = int(points[b, 0] + 1.5) - row, int(points[b, 1] + 1.5) - col
        steps = max(abs(down), abs(across), 1)
        half = steps - 1 if across >= 0 else steps  # ties go to the left end, whichever way the edge runs
        for step in range(steps if a == b or down or across else 0):
            rows = np.sign(down) * ((2 * step * abs(down) + half) // (2 * steps))
            cols = np.sign(across) * ((2 * step * abs(across) + half) // (2 * steps))
            pixels[count], owners[count] = (row + rows) * width + col + cols, edge
            count += 1
    return pixels[:count], owners[:count]


def draw(points: np.ndarray, edges: np.ndarray, framed: np.ndarray) -> np.ndarray:
    """Draw a graph one pixel wide, inside `framed` and with its topology; the pixels keep their labels.

    Lines alone can touch, or clip a corner of the shape. So the shape is worn down to them instead, by steps
    that cannot change its topology.
    """
    degree = np.bincount(edges.ravel(), minlength=len(points))
    held = np.zeros(framed.size, np.uint8)
    held[edge_pixels(points, edges, framed.shape[1])[0]] = _LINE
    at = node_pixels(points, framed.shape[1])
    held[at] = _LINE
    return _wear_down(framed, held, at[degree <= 1])


def corridor(points: np.ndarray, edges: np.ndarray, shape: tuple[int, ...]) -> np.ndarray:
    """The pixels of a framed image that lie on or beside a graph."""
    near = np.zeros(shape, np.uint8)
    near.ravel()[edge_pixels(points, edges, shape[1])[0]] = near.ravel()[node_pixels(points, shape[1])] = 1
    return cv2.dilate(near, np.ones((3, 3), np.uint8)).view(bool)


@compiled
def fill_discs(image: np.ndarray, points: np.ndarray, radii: np.ndarray, labels: np.ndarray) -> np.ndarray:
    """Give each pixel of an unframed image whose centre lies in a disc that disc's label."""
    for disc in range(len(points)):
        row, col, radius = points[disc, 0], points[disc, 1], max(radii[disc], 0.71)
        for y in range(max(0, int(np.ceil(row - radius))), min(len(image), int(row + radius) + 1)):
            half = np.sqrt(max(radius**2 - (y - row) ** 2, 0))
            image[y, max(0, int(np.ceil(col - half))) : int(np.floor(col + half)) + 1] = labels[disc]
    return image


def node_pixels(points: np.ndarray, width: int) -> np.ndarray:
    """The pixel of each point, as a flat index into a framed image."""
    rounded = (points + 1.5).astype(np.int64)
    return rounded[:, 0] * width + rounded[:, 1]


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
def _wear_down(framed: np.ndarray, held: np.ndarray, tips: np.ndarray) -> np.ndarray:
    worn = framed.copy()
    flat, width = worn.reshape(-1), worn.shape[1]
    for tip in tips:
        held[_nearest_inside(flat, tip, width)] = _TIP
    capacity = 1
    for pixel in range(flat.size):
        capacity += flat[pixel] != 0
    queue = np.empty(capacity, np.int32)  # first in, first out, so that what must stay is left in the middle
    for stage in (_OFF, _LINE, _TIP):
        head = tail = 0
        for pixel in range(width, flat.size - width):
            label = flat[pixel]
            if label == 0 or held[pixel] > stage:
                continue
            if (flat[pixel - 1] != label) | (flat[pixel + 1] != label) | (flat[pixel - width] != label) | (
                flat[pixel + width] != label
            ):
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
    return worn
