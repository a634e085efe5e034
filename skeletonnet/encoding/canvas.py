"""A small picture of one object, turned to a standard pose: what the slim network's convolutions see."""

import numpy as np

from skeletonnet.compiled import compiled

SIDE = 32
CHANNELS = 3
UPRIGHT = np.eye(2)
BLANK, CENTRE = np.zeros((SIDE, SIDE, CHANNELS), np.float32), SIDE * SIDE // 2 + SIDE // 2


def jitter(rng: np.random.Generator) -> np.ndarray:
    """A random turn, stretch and flip of the standard pose, so that training cannot learn pictures by heart."""
    angle = rng.normal(0, 0.3)
    turn = np.array([[np.cos(angle), -np.sin(angle)], [np.sin(angle), np.cos(angle)]])
    return turn * rng.uniform(0.85, 1.15, 2) * rng.choice([1, -1], 2, p=[0.7, 0.3])


@compiled
def paint(
    points: np.ndarray, radii: np.ndarray, areas: np.ndarray, strength: np.ndarray, pose: np.ndarray
) -> tuple[np.ndarray, np.ndarray]:
    """The (SIDE, SIDE, CHANNELS) picture of an object's discs, and the cell that each node falls in.

    The channels are cover, depth, and the axis's `strength`; discs of no strength are left out. The object lies
    along its principal axis, heavy side first, so turning or mirroring a mask leaves its picture as it was.
    `points`, `radii` and `areas` are the discs' columns, and the 2×2 `pose` is applied to the standard one.
    """
    count = len(points)
    total = row = col = 0.0
    for i in range(count):
        total, row, col = total + areas[i], row + areas[i] * points[i, 0], col + areas[i] * points[i, 1]
    row, col = row / total, col / total
    spread = shear = 0.0
    for i in range(count):
        down, across = points[i, 0] - row, points[i, 1] - col
        spread, shear = spread + areas[i] * (down * down - across * across), shear + 2 * areas[i] * down * across
    cos, sin = np.cos(np.arctan2(shear, spread) / 2), np.sin(np.arctan2(shear, spread) / 2)
    placed = np.empty((count, 2))
    skew_u = skew_v = 0.0
    for i in range(count):
        down, across = points[i, 0] - row, points[i, 1] - col
        u, v = cos * down + sin * across, cos * across - sin * down
        placed[i, 0], placed[i, 1] = u, v
        skew_u, skew_v = skew_u + areas[i] * u * u * u, skew_v + areas[i] * v * v * v
    top = left = np.inf
    bottom = right = -np.inf
    for i in range(count):
        u, v = placed[i, 0] * (1 if skew_u >= 0 else -1), placed[i, 1] * (1 if skew_v >= 0 else -1)
        u, v = pose[0, 0] * u + pose[0, 1] * v, pose[1, 0] * u + pose[1, 1] * v
        placed[i, 0], placed[i, 1] = u, v
        top, bottom = min(top, u - radii[i]), max(bottom, u + radii[i])
        left, right = min(left, v - radii[i]), max(right, v + radii[i])

    zoom = (SIDE - 2) / max(bottom - top, right - left)
    picture, cells = np.zeros((SIDE, SIDE, CHANNELS), np.float32), np.empty(count, np.int32)
    for i in range(count):
        u = (placed[i, 0] - (top + bottom) / 2) * zoom + SIDE / 2
        v = (placed[i, 1] - (left + right) / 2) * zoom + SIDE / 2
        cells[i], radius = int(u) * SIDE + int(v), radii[i] * zoom
        if strength[i] <= 0:
            continue
        picture[int(u), int(v), 2] = max(picture[int(u), int(v), 2], strength[i])
        for y in range(int(u - radius), int(u + radius) + 1):
            for x in range(int(v - radius), int(v + radius) + 1):
                depth = radius - np.sqrt((y + 0.5 - u) ** 2 + (x + 0.5 - v) ** 2)
                picture[y, x, 0] = max(picture[y, x, 0], min(depth + 0.5, 1.0))
                picture[y, x, 1] = max(picture[y, x, 1], depth / 4)
    return picture, cells
