"""From a labelled skeleton to the answers that the slim form should give."""

import cv2
import numpy as np

from skeletonnet.axis.forest import Axis
from skeletonnet.axis.selection import best_subtree, candidates
from skeletonnet.raster.lines import edge_pixels

from . import ties
from .queries import Queries

_FITTING = 0.75  # the share of a label's pixels that lie within the tolerance
_FORGIVEN = 3  # pixels, at most


def targets(queries: Queries, label: np.ndarray) -> np.ndarray:
    """An answer and a weight for each query, (Q, 2): the connected part of the axis that best matches `label`.

    The label need not lie on the axis. The further it strays as a whole, the more distance is forgiven.
    """
    axis, truth, is_tie = queries.axis, label != 0, queries.is_tie
    lower, clear = queries.ties.answers(truth)
    edges = axis.edges(candidates(axis))
    pixels, owners = edge_pixels(queries.ties.broken(lower), edges, truth.shape)
    drawn = np.zeros(truth.shape, bool)
    drawn.ravel()[pixels] = True
    tolerance = 0.0
    if np.count_nonzero(truth & ~drawn) > (1 - _FITTING) * np.count_nonzero(truth):
        tolerance = min(float(np.quantile(_distance_to(drawn)[truth], _FITTING)), _FORGIVEN * axis.scale.max())
    distance = _distance_to(truth).ravel()[pixels]
    worth = np.select([distance <= tolerance, distance <= 1.5 * tolerance + 1.5], [0.5, -0.05], -0.5)
    kept = best_subtree(axis, np.bincount(edges[owners, 0], worth, len(axis)), tolerance)[queries.nodes]

    answers = np.column_stack([kept, (axis.steps / axis.unit)[queries.nodes]]).astype(np.float32)
    answers[is_tie] = np.column_stack([lower, ties.WEIGHT * (kept[is_tie] & clear & (tolerance == 0))])
    return answers


def is_near_axis(axis: Axis, label: np.ndarray) -> bool:
    """Whether a good part of a label lies where some choice of the axis's nodes could draw it."""
    drawn, truth = np.zeros(label.shape, bool), label != 0
    drawn.ravel()[edge_pixels(axis.positions, axis.edges(candidates(axis)), label.shape)[0]] = True
    if not (truth.any() and drawn.any()):
        return True
    return bool(np.median(_distance_to(drawn)[truth]) <= 1.5 * _FORGIVEN * axis.scale.max())


def _distance_to(pixels: np.ndarray) -> np.ndarray:
    return cv2.distanceTransform((~pixels).view(np.uint8), cv2.DIST_L2, cv2.DIST_MASK_5)
