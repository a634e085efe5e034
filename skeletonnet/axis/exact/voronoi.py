"""The Voronoi diagram of a shape's outline, inside the shape: its exact medial axis, as a plain graph.

After Ogniewicz and Kübler, "Hierarchic Voronoi skeletons", 1995. The kernels take the image padded.
"""

from typing import NamedTuple

import numpy as np

from skeletonnet.compiled import compiled, inlined
from skeletonnet.raster.padding import pad

from .delaunay import following, in_circle, triangulate, twice_area

MAX_OUTLINE = 25_000_000


class Discs(NamedTuple):
    """The largest discs that fit in a shape: one for each polygon of its outline's Delaunay subdivision."""

    points: np.ndarray  # (N, 2) centres, as (row, column)
    radii: np.ndarray
    labels: np.ndarray
    areas: np.ndarray  # of the polygons, which tile the shape
    outlines: np.ndarray  # how many of the polygon's sides lie on the outline


def check_outline(ids: np.ndarray) -> None:
    """Refuse a shape whose outline is past the limit, before any work is spent on it."""
    if (len(ids) + 1) * (ids.shape[1] + 1) > MAX_OUTLINE and (count := _count_corners(pad(ids))) > MAX_OUTLINE:
        raise ValueError(
            f"The mask's outline has {count:,} pixel corners; the limit is {MAX_OUTLINE:,}. "
            "If it is noisy, smooth it; otherwise split it."
        )


def inner_voronoi(ids: np.ndarray) -> tuple[Discs, np.ndarray]:
    """The discs, in no set order, and the (E, 2) edges between them; each label keeps its topology."""
    padded = pad(ids)
    vertices, start, twin = triangulate(_corners(padded, _count_corners(padded)))
    labels, nodes, count = _polygons(padded, vertices, start, twin)
    *discs, edges = _dual(padded, vertices, start, twin, labels, nodes, count)
    return Discs(*discs), edges


@inlined
def _on_outline(padded: np.ndarray, row: int, col: int) -> bool:
    """Corner (row, col) is the top left of that pixel before padding."""
    value = padded[row, col]
    return (value != padded[row, col + 1]) | (value != padded[row + 1, col]) | (value != padded[row + 1, col + 1])


@compiled
def _count_corners(padded: np.ndarray) -> int:
    count = 0
    for row in range(padded.shape[0] - 1):
        for col in range(padded.shape[1] - 1):
            count += _on_outline(padded, row, col)
    return count


@compiled
def _corners(padded: np.ndarray, count: int) -> np.ndarray:
    corners = np.empty((count, 2), np.int32)
    found = 0
    for row in range(padded.shape[0] - 1):
        for col in range(padded.shape[1] - 1):
            if _on_outline(padded, row, col):
                corners[found, 0], corners[found, 1] = row, col
                found += 1
    return corners


@compiled
def _polygons(
    padded: np.ndarray, vertices: np.ndarray, start: np.ndarray, twin: np.ndarray
) -> tuple[np.ndarray, np.ndarray, int]:
    """Each triangle's label, and its node: triangles on one circle share theirs. Outside, the node is -1."""
    triangles = len(start) // 3
    labels = np.zeros(triangles, np.int32)
    for triangle in range(triangles):
        a, b, c = start[3 * triangle], start[3 * triangle + 1], start[3 * triangle + 2]
        if max(a, b, c) < len(vertices) - 4:  # no triangle crosses an outline, so its centroid tells
            row = (vertices[a, 0] + vertices[b, 0] + vertices[c, 0]) // 3
            col = (vertices[a, 1] + vertices[b, 1] + vertices[c, 1]) // 3
            labels[triangle] = padded[row + 1, col + 1]

    nodes = np.full(triangles, -1, np.int32)
    stack = np.empty(triangles, np.int32)
    count = 0
    for seed in range(triangles):
        if labels[seed] == 0 or nodes[seed] >= 0:
            continue
        a, b, c = start[3 * seed], start[3 * seed + 1], start[3 * seed + 2]
        nodes[seed], stack[0], pending = count, seed, 1
        while pending:
            pending -= 1
            triangle = stack[pending]
            for edge in range(3 * triangle, 3 * triangle + 3):
                other, apex = twin[edge] // 3, start[following(following(twin[edge]))]
                if labels[other] == labels[seed] and nodes[other] < 0 and in_circle(vertices, a, b, c, apex) == 0:
                    nodes[other], stack[pending] = count, other
                    pending += 1
        count += 1
    return labels, nodes, count


@compiled
def _dual(
    padded: np.ndarray,
    vertices: np.ndarray,
    start: np.ndarray,
    twin: np.ndarray,
    labels: np.ndarray,
    nodes: np.ndarray,
    count: int,
) -> tuple[np.ndarray, ...]:
    """The columns of `Discs` for `count` nodes, then their edges. The rest is from `triangulate` and `_polygons`."""
    points, radii = np.empty((count, 2)), np.empty(count)
    ids, outlines = np.empty(count, np.int32), np.zeros(count, np.int32)
    areas = np.zeros(count, np.float32)
    edges, linked = np.empty((len(start) // 2, 2), np.int32), 0
    for triangle in range(len(nodes)):
        node = nodes[triangle]
        if node < 0:
            continue
        a, b, c = start[3 * triangle], start[3 * triangle + 1], start[3 * triangle + 2]
        area = twice_area(vertices, a, b, c)
        if areas[node] == 0:
            # One division of exact integers each, so that every triangle of a polygon gives the same bits.
            br, bc = vertices[b, 0] - vertices[a, 0], vertices[b, 1] - vertices[a, 1]
            cr, cc = vertices[c, 0] - vertices[a, 0], vertices[c, 1] - vertices[a, 1]
            down = cc * (br * br + bc * bc) - bc * (cr * cr + cc * cc)
            across = br * (cr * cr + cc * cc) - cr * (br * br + bc * bc)
            points[node, 0] = (down + (2 * vertices[a, 0] - 1) * area) / (2 * area)
            points[node, 1] = (across + (2 * vertices[a, 1] - 1) * area) / (2 * area)
            radii[node] = np.sqrt((float(down) ** 2 + float(across) ** 2) / float(2 * area) ** 2)
            ids[node] = labels[triangle]
        areas[node] += area / 2
        for edge in range(3 * triangle, 3 * triangle + 3):
            other = twin[edge] // 3
            if labels[other] != labels[triangle]:
                outlines[node] += 1
            elif nodes[other] > node:
                edges[linked, 0], edges[linked, 1] = node, nodes[other]
                linked += 1

    # Pixels that touch only at a corner share no triangle side. Each holds a node at its centre: link those.
    rising = np.full(len(vertices), -1, np.int32)
    falling = np.full(len(vertices), -1, np.int32)
    for edge in range(len(start)):
        node, vertex = nodes[edge // 3], start[edge]
        if node < 0 or radii[node] > 0.75 or labels[twin[edge] // 3] == ids[node]:
            continue
        row, col = int(points[node, 0]) + 1, int(points[node, 1]) + 1
        far_row, far_col = 2 * vertices[vertex, 0] + 1 - row, 2 * vertices[vertex, 1] + 1 - col
        label = ids[node]
        if padded[far_row, far_col] == label and padded[far_row, col] != label and padded[row, far_col] != label:
            partners = falling if far_row - row == far_col - col else rising
            if partners[vertex] >= 0:
                edges[linked, 0], edges[linked, 1] = partners[vertex], node
                linked += 1
            partners[vertex] = node
    return points, radii, ids, areas, outlines, edges[:linked]
