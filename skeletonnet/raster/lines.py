"""From points and edges to pixels, in any number of dimensions. Halves round up."""

import numpy as np

from skeletonnet.compiled import compiled


def point_pixels(points: np.ndarray, shape: tuple[int, ...]) -> np.ndarray:
    """The pixel of each point, or the nearest one on the border, as a flat index into an image of this shape."""
    return np.ravel_multi_index(tuple(_rounded(points).T), np.maximum(shape, 1), mode="clip")


def edge_pixels(points: np.ndarray, edges: np.ndarray, shape: tuple[int, ...]) -> tuple[np.ndarray, np.ndarray]:
    """The digital line of each edge (Bresenham 1965) as flat indices, and the edge that owns each pixel.

    A line leaves out the pixel of its second end, unless it joins a point to itself.
    """
    return _lines(_rounded(points), edges, np.array(shape))


def _rounded(points: np.ndarray) -> np.ndarray:
    return (points + 0.5).astype(np.int64, order="C")


@compiled
def _lines(cells: np.ndarray, edges: np.ndarray, shape: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """`cells` holds each point's pixel, (N, D)."""
    sizes, total = np.zeros(len(edges), np.int64), 0
    for edge in range(len(edges)):
        a, b = edges[edge, 0], edges[edge, 1]
        sizes[edge] = a == b
        for axis in range(len(shape)):
            sizes[edge] = max(sizes[edge], abs(cells[b, axis] - cells[a, axis]))
        total += sizes[edge]
    pixels, owners, count = np.empty(total, np.int64), np.empty(total, np.int32), 0
    for edge in range(len(edges)):
        a, b, steps = edges[edge, 0], edges[edge, 1], sizes[edge]
        half = steps - 1 if cells[b, -1] >= cells[a, -1] else steps  # ties go to the left end, whichever is first
        for step in range(steps):
            pixel = 0
            for axis in range(len(shape)):
                span = cells[b, axis] - cells[a, axis]
                moved = np.sign(span) * ((2 * step * abs(span) + half) // (2 * steps)) if step else 0
                pixel = pixel * shape[axis] + min(max(cells[a, axis] + moved, 0), shape[axis] - 1)
            pixels[count], owners[count] = pixel, edge
            count += 1
    return pixels, owners
