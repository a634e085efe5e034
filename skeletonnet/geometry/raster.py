"""From edges and discs to pixels."""

import cv2
import numpy as np

from .compiled import compiled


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


@compiled
def fill_discs(image: np.ndarray, points: np.ndarray, radii: np.ndarray, labels: np.ndarray) -> np.ndarray:
    """Give each pixel of an unframed image whose centre lies in a disc that disc's label."""
    for disc in range(len(points)):
        row, col, radius = points[disc, 0], points[disc, 1], max(radii[disc], 0.71)
        for y in range(max(0, int(np.ceil(row - radius))), min(len(image), int(row + radius) + 1)):
            half = np.sqrt(max(radius**2 - (y - row) ** 2, 0))
            image[y, max(0, int(np.ceil(col - half))) : int(np.floor(col + half)) + 1] = labels[disc]
    return image


def bounding_box(image: np.ndarray, margin: int = 0) -> tuple[slice, slice]:
    """The rows and columns around a boolean image's set pixels, and up to `margin` more on each side."""
    left, top, width, height = cv2.boundingRect(np.ascontiguousarray(image).view(np.uint8))
    return np.s_[max(top - margin, 0) : top + height + margin, max(left - margin, 0) : left + width + margin]


def node_pixels(points: np.ndarray, width: int) -> np.ndarray:
    """The pixel of each point, as a flat index into a framed image."""
    rounded = (points + 1.5).astype(np.int64)
    return rounded[:, 0] * width + rounded[:, 1]
