"""From a map of scores to thin lines: non-maximum suppression, then thinning."""

from __future__ import annotations

import cv2
import numpy as np
from scipy import ndimage

from skeletonnet.raster.thinning import thin

MARGIN = 1.01  # A pixel gives way only to a neighbour that is this many times as high.
BORDER = 5  # Scores fade to 0 over this many pixels at the frame.


def suppress(score: np.ndarray) -> np.ndarray:
    """Zero every pixel that is not on the crest of a ridge, as Dollár's edge toolbox does with r = 1, s = 5, m = 1.01.

    Parameters
    ----------
    score : (H, W) float array

    Returns
    -------
    (H, W) float array
        The lightly smoothed score on crests, and 0 elsewhere.

    Examples
    --------
    >>> ridge = np.exp(-((np.arange(21) - 10) ** 2) / 8) * np.ones((21, 1))
    >>> np.flatnonzero(suppress(ridge)[10] > 0.1).tolist()
    [10]
    """
    if min(score.shape) < 3:
        return np.zeros(score.shape)
    score = _triangle(score.astype("float64"), 1)
    dy, dx = np.gradient(_triangle(score, 4))
    dyy, dxy = np.gradient(dy)
    dxx = np.gradient(dx, axis=1)
    angle = np.arctan(dyy * np.where(dxy > 0, -1, 1) / np.where(dxx == 0, 1e-12, dxx))
    here, across = np.indices(score.shape), np.array([np.sin(angle), np.cos(angle)])
    sides = [ndimage.map_coordinates(score, here + way * across, order=1, mode="nearest") for way in (-1, 1)]
    border = min(BORDER, min(score.shape) // 2)
    fades = [np.minimum(np.minimum(steps, steps[::-1]) / border, 1) for steps in map(np.arange, score.shape)]
    return score * (score * MARGIN >= np.maximum(*sides)) * np.outer(*fades)


def crest_lines(crests: np.ndarray, threshold: float) -> np.ndarray:
    """The thin bool lines, without lone pixels, where a suppressed map reaches `threshold`."""
    return thin(crests >= threshold, keep_lone=False)


def _triangle(image: np.ndarray, radius: int) -> np.ndarray:
    kernel = (radius + 1 - abs(np.arange(-radius, radius + 1))) / (radius + 1) ** 2
    return cv2.sepFilter2D(image, -1, kernel, kernel, borderType=cv2.BORDER_REFLECT)
