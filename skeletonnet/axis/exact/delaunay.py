"""Delaunay triangulation of points on a grid, in exact integer arithmetic.

Pixel corners are full of collinear and cocircular points, on which floating-point triangulators guess.
Triangle `t` owns the half-edges `3t`, `3t + 1` and `3t + 2`. Points are inserted one at a time, with edge flips
(Lawson 1977; Guibas and Stolfi 1985), in a biased order (Amenta, Choi and Rote 2003).
"""

import numpy as np

from skeletonnet.compiled import compiled, inlined

MOST_STEPS = 2**26  # across a grid on which the arithmetic is exact


def triangulate(corners: np.ndarray) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
    """Triangulate distinct, non-negative (N, 2) int32 points, inside a frame of four more.

    Returns the vertices, the vertex at which each half-edge starts, and each half-edge's twin (-1 on the frame).
    """
    return _insert_all(corners, np.argsort(z_order(corners)))


@inlined
def following(edge: int) -> int:
    """The next half-edge of the same triangle."""
    return edge - 2 if edge % 3 == 2 else edge + 1


@inlined
def twice_area(vertices: np.ndarray, a: int, b: int, c: int) -> int:
    """Positive for a triangle that turns the way all of ours do."""
    row, col = vertices[a, 0], vertices[a, 1]
    return (vertices[b, 0] - row) * (vertices[c, 1] - col) - (vertices[b, 1] - col) * (vertices[c, 0] - row)


@inlined
def in_circle(vertices: np.ndarray, a: int, b: int, c: int, point: int) -> int:
    """Positive inside the circle through a, b and c, and zero on it."""
    row, col = vertices[point, 0], vertices[point, 1]
    ar, ac = vertices[a, 0] - row, vertices[a, 1] - col
    br, bc = vertices[b, 0] - row, vertices[b, 1] - col
    cr, cc = vertices[c, 0] - row, vertices[c, 1] - col
    squares = ar * ar + ac * ac, br * br + bc * bc, cr * cr + cc * cc
    areas = br * cc - bc * cr, cr * ac - cc * ar, ar * bc - ac * br
    if squares[0] | squares[1] | squares[2] < 2**30:
        return squares[0] * areas[0] + squares[1] * areas[1] + squares[2] * areas[2]
    return _large_sum(squares, areas)


@compiled
def _large_sum(squares: tuple[int, int, int], areas: tuple[int, int, int]) -> int:
    """A number with the sign of a sum of products that overflow. Where floats cannot tell, the low 64 bits do."""
    rough, low = 0.0, np.uint64(0)
    for term in range(3):
        rough, low = (
            rough + float(squares[term]) * float(areas[term]),
            low + np.uint64(squares[term]) * np.uint64(areas[term]),
        )
    return int(np.int64(low)) if abs(rough) < 2.0**62 else 1 if rough > 0 else -1


@compiled
def z_order(points: np.ndarray) -> np.ndarray:
    """Each non-negative int32 point's place along the Z curve: its coordinates' bits, interleaved."""
    keys = np.empty(len(points), np.int64)
    for i in range(len(points)):
        keys[i] = _spread(points[i, 0]) << 1 | _spread(points[i, 1])
    return keys


@inlined
def _spread(bits: int) -> int:
    bits = (bits | bits << 16) & 0x0000FFFF0000FFFF
    bits = (bits | bits << 8) & 0x00FF00FF00FF00FF
    bits = (bits | bits << 4) & 0x0F0F0F0F0F0F0F0F
    bits = (bits | bits << 2) & 0x3333333333333333
    return (bits | bits << 1) & 0x5555555555555555


@inlined
def _join(twin: np.ndarray, edge: int, other: int) -> None:
    twin[edge] = other
    if other >= 0:
        twin[other] = edge


@compiled
def _insert_all(corners: np.ndarray, order: np.ndarray) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
    """Gives what `triangulate` does. `order` sorts the corners along the Z curve, and the vertices come in that order.

    `suspects` is a stack of the half-edges that face the newest point and may need a flip.
    """
    count = len(corners)
    vertices = np.empty((count + 4, 2), np.int32)
    bottom = right = 0
    for i in range(count):
        vertices[i, 0], vertices[i, 1] = corners[order[i], 0], corners[order[i], 1]
        bottom, right = max(bottom, corners[i, 0]), max(right, corners[i, 1])
    start = np.empty(6 * count + 6, np.int32)
    twin = np.empty(6 * count + 6, np.int32)
    for i, (row, col) in enumerate(((-2, -2), (bottom + 2, -2), (bottom + 2, right + 2), (-2, right + 2))):
        vertices[count + i, 0], vertices[count + i, 1] = row, col
    for edge, vertex in enumerate((0, 1, 2, 2, 3, 0)):
        start[edge], twin[edge] = count + vertex, -1
    _join(twin, 2, 5)

    suspects = np.empty(count + 4, np.int32)
    used, edge = 6, 0
    # Coarse to fine along the Z curve: each point lands near the last, and none causes a long run of flips.
    stride = coarsest = 1 << 26
    while stride:
        for point in range(0, count, stride):
            if stride < coarsest and point % (4 * stride) == 0:
                continue
            sides_passed = 0
            while sides_passed < 3:
                if twice_area(vertices, start[edge], start[following(edge)], point) < 0:
                    edge, sides_passed = twin[edge], 0
                edge, sides_passed = following(edge), sides_passed + 1

            # Split the triangle in three; each part's first half-edge faces the new point.
            first, second, third = edge - edge % 3, used, used + 3
            a, b, c = start[first], start[first + 1], start[first + 2]
            start[first + 2] = point
            start[second], start[second + 1], start[second + 2] = b, c, point
            start[third], start[third + 1], start[third + 2] = c, a, point
            _join(twin, second, twin[first + 1])
            _join(twin, third, twin[first + 2])
            _join(twin, first + 1, second + 2)
            _join(twin, second + 1, third + 2)
            _join(twin, third + 1, first + 2)
            used += 6

            suspects[0], suspects[1], suspects[2], pending = first, second, third, 3
            while pending:
                pending -= 1
                edge = suspects[pending]
                across = twin[edge]
                if across < 0:
                    continue
                left = following(across)
                far = following(left)
                a, b, c = start[edge], start[edge + 1], start[far]
                if in_circle(vertices, b, a, c, point) <= 0:
                    continue
                other = across - across % 3
                outer_left, outer_far, inner = twin[left], twin[far], twin[edge + 1]
                start[edge + 1] = c
                start[other], start[other + 1], start[other + 2] = c, b, point
                _join(twin, edge, outer_left)
                _join(twin, other, outer_far)
                _join(twin, other + 1, inner)
                _join(twin, edge + 1, other + 2)
                suspects[pending], suspects[pending + 1] = edge, other
                pending += 2
        stride //= 4
    return vertices, start, twin
