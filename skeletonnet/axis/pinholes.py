"""Pinholes just under the outline, as ragged masks have.

The exact axis goes around such a hole by two arms from deep inside the shape. A skeleton must keep the hole,
but it is less disturbed by a *lasso*: a tight ring, on one straight stem from the axis of the filled shape.
"""

import cv2
import numpy as np

from skeletonnet.graph import Graph
from skeletonnet.raster.cleaning import near_body

_LONGEST_RING = 24  # pixels around the hole
_DEEPEST = 7  # pixels under the outline
_CLEARANCE = 2  # how much deeper than the hole the shape must get nearby, so that the axis passes it by


def fill_pinholes(framed: np.ndarray) -> tuple[np.ndarray, list[np.ndarray]]:
    """The framed image with its shallow pinholes filled, and the (K, 2) ring of unframed pixels around each."""
    inside = (framed != 0).view(np.uint8)
    contours, _ = cv2.findContours(inside, cv2.RETR_LIST, cv2.CHAIN_APPROX_NONE)
    small = [contour for contour in contours if len(contour) <= _LONGEST_RING]
    holes = [contour[:, 0] for contour in small if cv2.contourArea(contour, oriented=True) > 0]
    filled = framed
    rings: list[np.ndarray] = []
    if holes:  # strokes have many small holes and no depth
        deep = near_body(framed, 7, 7)
        holes = [ring for ring in holes if deep[ring[0, 1], ring[0, 0]]]
    for ring in holes:
        if (found := _shallow_hole(framed, ring)) is not None:
            filled = filled if rings else framed.copy()
            filled[found] = framed[ring[0, 1], ring[0, 0]]
            rings.append(ring[:, ::-1] - 1.0)
    return filled, rings


def add_lassos(graph: Graph, rings: list[np.ndarray], filled: np.ndarray) -> Graph:
    """Tie each ring to the nearest node of its own object in the framed image `filled`."""
    if not rings:
        return graph
    from scipy.spatial import KDTree

    objects = cv2.connectedComponents((filled != 0).view(np.uint8))[1]

    def apart(points: np.ndarray, labels: np.ndarray) -> np.ndarray:
        return np.column_stack([points, 1e6 * objects[*(points + 1.5).astype(int).T], 1e6 * labels])

    points, sizes = np.concatenate(rings), np.array([len(ring) for ring in rings])
    labels = filled[*(points + 1).astype(int).T]
    tree = KDTree(apart(graph.points, graph.labels), leafsize=256, compact_nodes=False, balanced_tree=False)
    distances, nearest = tree.query(apart(points, labels))
    firsts = np.cumsum(sizes) - sizes
    knots = np.lexsort((distances, np.repeat(firsts, sizes)))[firsts]
    following = np.arange(1, len(points) + 1)
    following[firsts + sizes - 1] = firsts
    around = np.column_stack([np.arange(len(points)), following]) + len(graph.points)
    stems = np.column_stack([knots + len(graph.points), nearest[knots]])
    added = Graph(points, np.full(len(points), 0.5), labels, np.vstack([around, stems]))
    return Graph(*(np.concatenate([old, new], dtype=old.dtype) for old, new in zip(graph, added, strict=True)))


def _shallow_hole(framed: np.ndarray, ring: np.ndarray) -> tuple[np.ndarray, np.ndarray] | None:
    """The rows and columns of the hole inside a ring of (x, y) pixels, if it deserves a lasso."""
    margin = 2 * (_DEEPEST + _CLEARANCE)
    corner, (right, bottom) = np.maximum(ring.min(axis=0) - margin, 0), ring.max(axis=0) + margin + 1
    window, (cols, rows) = framed[corner[1] : bottom, corner[0] : right], (ring - corner).T
    own = window == window[rows[0], cols[0]]
    if not own[rows, cols].all():
        return None
    hole = cv2.fillPoly(np.zeros(window.shape, np.uint8), [ring - corner], (1,)).view(bool)
    hole[rows, cols] = False
    if not hole.any() or window[hole].any():  # an island in the hole must stay apart
        return None
    depth = cv2.distanceTransform((own | hole).view(np.uint8), cv2.DIST_L2, cv2.DIST_MASK_3)
    nearby = cv2.dilate(hole.view(np.uint8), np.ones((11, 11), np.uint8)).view(bool)
    if depth[hole].min() > _DEEPEST or depth[nearby].max() < depth[hole].max() + _CLEARANCE:
        return None
    rows, cols = np.nonzero(hole)
    return rows + corner[1], cols + corner[0]
