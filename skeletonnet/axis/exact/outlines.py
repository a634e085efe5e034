"""The medial axis of a polygon: the Voronoi diagram of points on its outline, closer together where it is narrow."""

import numpy as np

from skeletonnet.compiled import compiled, inlined

from .delaunay import MOST_STEPS, following, triangulate, twice_area, z_order

STEP = 0.7  # the longest piece of outline, in radii of the disc that touches it

_FINEST = 1 / 400  # of the polygon's thickness
_ROUNDS = 12
_MOST_PIECES = 8  # that one is cut into in a round


def polygon_axis(points: np.ndarray, rings: np.ndarray, thickness: float) -> tuple[np.ndarray, ...]:
    """The centres and radii of discs, the centroids of their triangles, and the edges that cross no wall.

    Those whose centre or centroid lies outside the polygon are no part of its axis.
    `points` run round each ring, with the inside on their left, and `rings` says where each begins and the last ends.
    """
    low = points.min(axis=0)
    scale = (MOST_STEPS - 8) / (points.max(axis=0) - low).max()
    points, finest = (points - low) * scale, max(_FINEST * thickness * scale, 8.0)
    for done in range(1, _ROUNDS + 1):
        cells = np.rint(points).astype(np.int32)
        _, samples, vertex = np.unique(z_order(cells), return_index=True, return_inverse=True)
        vertices, start, twin = triangulate(cells[samples])
        walls, pieces = _walls(vertices, start, twin, points, rings, vertex, samples, finest)
        if pieces.sum() == len(pieces) or done == _ROUNDS:
            break
        points, rings = _refined(points, rings, pieces)
    centres, radii, centroids, edges = _discs(vertices, start, twin, walls, points, rings, samples)
    return centres / scale + low, radii / scale, centroids / scale + low, edges


@inlined
def _circle(vertices: np.ndarray, a: int, b: int, c: int) -> tuple[float, float, float]:
    """The centre and radius of the circle through three vertices."""
    bx, by = float(vertices[b, 0] - vertices[a, 0]), float(vertices[b, 1] - vertices[a, 1])
    cx, cy = float(vertices[c, 0] - vertices[a, 0]), float(vertices[c, 1] - vertices[a, 1])
    twice = 2 * (bx * cy - by * cx)
    x, y = (cy * (bx**2 + by**2) - by * (cx**2 + cy**2)) / twice, (bx * (cx**2 + cy**2) - cx * (bx**2 + by**2)) / twice
    return vertices[a, 0] + x, vertices[a, 1] + y, np.sqrt(x * x + y * y)


@compiled
def _around(rings: np.ndarray) -> np.ndarray:
    """(N, 2): the point before each in its ring, and the one after."""
    around = np.empty((rings[-1], 2), np.int64)
    for ring in range(len(rings) - 1):
        first, size = rings[ring], rings[ring + 1] - rings[ring]
        for index in range(size):
            around[first + index, 0], around[first + index, 1] = first + (index - 1) % size, first + (index + 1) % size
    return around


@compiled
def _walls(
    vertices: np.ndarray,
    start: np.ndarray,
    twin: np.ndarray,
    points: np.ndarray,
    rings: np.ndarray,
    vertex: np.ndarray,
    samples: np.ndarray,
    finest: float,
) -> tuple[np.ndarray, np.ndarray]:
    """Which half-edges run along the outline, and into how many pieces the outline from each point on is to be cut.

    Point i is ``vertex[i]`` of the triangulation, and vertex v is point ``samples[v]``. A piece is too long if it is
    no edge, or if it is long beside its disc and that touches a far part of the outline, and not just a corner.
    """
    around, walls, pieces = _around(rings), np.zeros(len(start), np.bool_), np.empty(len(points), np.int64)
    leaving, along = np.empty(len(vertices), np.int64), np.zeros(len(points) + 1)
    for edge in range(len(start)):
        leaving[start[edge]] = edge
    for point in range(len(points)):
        onward = around[point, 1]
        along[point + 1] = along[point] + np.hypot(
            points[onward, 0] - points[point, 0], points[onward, 1] - points[point, 1]
        )
    for ring in range(len(rings) - 1):
        for point in range(rings[ring], rings[ring + 1]):
            a, b, size, pieces[point] = vertex[point], vertex[around[point, 1]], along[point + 1] - along[point], 1
            edge, apex = leaving[a], len(samples)
            for _ in range(len(start) * (a != b)):  # round the vertex
                onward = following(edge)
                back = following(onward)
                if start[onward] == b:
                    apex = start[back]
                    break
                edge = twin[back]
                if edge == leaving[a]:
                    break
            if apex >= len(samples):
                pieces[point] += size > finest
                continue
            walls[edge] = walls[twin[edge]] = True
            apart = abs(along[samples[apex]] - along[point] - size / 2)
            if rings[ring] <= samples[apex] < rings[ring + 1]:
                apart = min(apart, along[rings[ring + 1]] - along[rings[ring]] - apart)
            if size > finest and (apart > 4 * size or not rings[ring] <= samples[apex] < rings[ring + 1]):
                pieces[point] = min(np.ceil(size / (STEP * _circle(vertices, a, b, apex)[2]) + 1e-9), _MOST_PIECES)
            ahead = 0.0
            for axis in range(2):
                ahead += float(vertices[apex, axis] - vertices[a, axis]) * (vertices[b, axis] - vertices[a, axis])
            is_close = 0.02 < ahead / size**2 < 0.98 or (apart > 0.9 * size and -0.02 < ahead / size**2 < 1.02)
            if size > finest and is_close and 4 * twice_area(vertices, a, b, apex) < size**2:  # the far side of a slit
                pieces[point] = max(pieces[point], 4)
    return walls, pieces


@compiled
def _refined(points: np.ndarray, rings: np.ndarray, pieces: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    around, finer, bounds, count = _around(rings), np.empty((pieces.sum(), 2)), np.zeros(len(rings), np.int64), 0
    for ring in range(len(rings) - 1):
        for point in range(rings[ring], rings[ring + 1]):
            for piece in range(pieces[point]):
                for axis in range(2):
                    step = points[around[point, 1], axis] - points[point, axis]
                    finer[count, axis] = points[point, axis] + step * piece / pieces[point]
                count += 1
        bounds[ring + 1] = count
    return finer, bounds


@compiled
def _discs(
    vertices: np.ndarray,
    start: np.ndarray,
    twin: np.ndarray,
    walls: np.ndarray,
    points: np.ndarray,
    rings: np.ndarray,
    samples: np.ndarray,
) -> tuple[np.ndarray, ...]:
    """A disc for each triangle off the frame, moved midway between the two sides of the outline that it touches."""
    around, count = _around(rings), len(start) // 3
    centres, centroids, radii, nodes = (
        np.empty((count, 2)),
        np.empty((count, 2)),
        np.empty(count),
        np.empty(count, np.int32),
    )
    edges, feet, found, linked = np.empty((2 * count, 2), np.int32), np.empty((3, 3)), 0, 0
    for triangle in range(count):
        a, b, c, nodes[triangle] = start[3 * triangle], start[3 * triangle + 1], start[3 * triangle + 2], -1
        x, y, radius = _circle(vertices, a, b, c)
        if max(a, b, c) >= len(samples) or not radius < MOST_STEPS:
            continue
        nearest = 0
        for corner in range(3):  # the distance to the outline beside each corner, and the direction from there
            point, feet[corner, 0] = samples[start[3 * triangle + corner]], np.inf
            for other in around[point]:
                u, v = points[other, 0] - points[point, 0], points[other, 1] - points[point, 1]
                dx, dy = x - points[point, 0], y - points[point, 1]
                share = min(max((dx * u + dy * v) / (u * u + v * v + 1e-30), 0.0), 1.0)
                away = np.hypot(dx - share * u, dy - share * v) + 1e-30
                if away < feet[corner, 0]:
                    feet[corner, 0], feet[corner, 1], feet[corner, 2] = (
                        away,
                        (dx - share * u) / away,
                        (dy - share * v) / away,
                    )
            nearest = corner if feet[corner, 0] < feet[nearest, 0] else nearest
        facing, spread = nearest, 1.0  # sides that meet at less than 60° do not tell where the middle is
        for corner in range(3):
            apart = (feet[corner, 1] - feet[nearest, 1]) ** 2 + (feet[corner, 2] - feet[nearest, 2]) ** 2
            facing, spread = (corner, apart) if apart > spread else (facing, spread)
        move = min((feet[facing, 0] - feet[nearest, 0]) / spread, 0.1 * feet[nearest, 0])
        centres[found, 0], centres[found, 1] = (
            x + move * (feet[nearest, 1] - feet[facing, 1]),
            y + move * (feet[nearest, 2] - feet[facing, 2]),
        )
        radii[found], nodes[triangle] = feet[nearest, 0] + move * spread / 2, found
        for axis in range(2):
            centroids[found, axis] = (vertices[a, axis] + vertices[b, axis] + vertices[c, axis]) / 3
        for edge in range(3 * triangle, 3 * triangle + 3):
            if not walls[edge] and twin[edge] < 3 * triangle and nodes[twin[edge] // 3] >= 0:
                edges[linked, 0], edges[linked, 1], linked = nodes[twin[edge] // 3], found, linked + 1
        found += 1
    return centres[:found], radii[:found], centroids[:found], edges[:linked]
