"""From a labelled skeleton to the answers that the slim form should give."""

import cv2
import numpy as np

from .prior import Sites
from .raster import edge_pixels, node_pixels
from .selection import best_subtree, candidates

_FITTING = 0.75  # the share of a label's pixels that lie within the tolerance


def site_targets(sites: Sites, label: np.ndarray) -> np.ndarray:
    """An answer and a weight for each site, (N, 2): the connected part of the axis that best matches `label`.

    The label need not lie on the axis. The further it strays as a whole, the more distance is forgiven.
    """
    axis, truth = sites.axis, np.pad(label != 0, 1)
    width, tied = truth.shape[1], sites.coordinate >= 0
    upper = node_pixels(axis.discs.points[sites.nodes], width)
    on_upper, on_lower = truth.ravel()[upper], truth.ravel()[upper - np.where(sites.coordinate == 0, width, 1)]
    lower = on_lower & ~on_upper

    edges = axis.edges(candidates(axis))
    pixels, owners = edge_pixels(sites.break_ties(lower), edges, width)
    drawn = np.zeros(truth.shape, bool)
    drawn.ravel()[pixels] = True
    tolerance = 0.0
    if np.count_nonzero(truth & ~drawn) > (1 - _FITTING) * np.count_nonzero(truth):
        tolerance = min(float(np.quantile(_distance_to(drawn)[truth], _FITTING)), 3 * axis.scale.max())
    distance = _distance_to(truth).ravel()[pixels]
    worth = np.select([distance <= tolerance, distance <= 1.5 * tolerance + 1.5], [0.5, -0.05], -0.5)
    kept = best_subtree(axis, np.bincount(edges[owners, 0], worth, len(axis)), tolerance)[sites.nodes]

    clear_tie = kept & (on_upper != on_lower) & (tolerance == 0)
    weight = np.where(tied, 0.5 * clear_tie, (axis.steps / axis.unit)[sites.nodes])
    return np.column_stack([np.where(tied, lower, kept), weight]).astype(np.float32)


def _distance_to(pixels: np.ndarray) -> np.ndarray:
    return cv2.distanceTransform((~pixels).view(np.uint8), cv2.DIST_L2, cv2.DIST_MASK_5)
