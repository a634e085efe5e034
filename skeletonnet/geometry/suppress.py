"""From a map of scores to thin lines: non-maximum suppression, then thinning."""

import cv2
import numpy as np
from scipy import ndimage

from skeletonnet.geometry.compiled import compiled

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


def thin(image: np.ndarray, keep_lone: bool = True) -> np.ndarray:
    """Guo and Hall's thinning, as in `skimage.morphology.thin` and MATLAB, but visiting only set pixels."""
    padded = np.zeros((image.shape[0] + 2, image.shape[1] + 2), bool)
    padded[1:-1, 1:-1] = image
    _peel(padded.ravel(), np.flatnonzero(padded), padded.shape[1], keep_lone)
    return padded[1:-1, 1:-1]


@compiled
def _peel(image: np.ndarray, pixels: np.ndarray, width: int, keep_lone: bool) -> None:
    ring = np.array([1, 1 - width, -width, -1 - width, -1, width - 1, width, width + 1])  # Anticlockwise from east.
    idle = side = 0
    while idle < 2:
        gone = np.zeros(len(pixels), np.bool_)
        for index, pixel in enumerate(pixels):
            crossings = pairs = other_pairs = 0
            for k in range(0, 8, 2):
                first, corner, second = image[pixel + ring[k]], image[pixel + ring[k + 1]], image[pixel + ring[k - 6]]
                crossings += not first and (corner or second)
                pairs += first or corner
                other_pairs += corner or second
            sheltered = image[pixel + ring[side]] and (
                image[pixel + ring[side + 1]] or image[pixel + ring[side + 2]] or not image[pixel + ring[side - 1]]
            )
            removable = crossings == 1 and 2 <= min(pairs, other_pairs) <= 3 and not sheltered
            gone[index] = removable or (pairs == 0 and not keep_lone)
        image[pixels[gone]] = False
        pixels = pixels[~gone]
        idle = 0 if gone.any() else idle + 1
        side = 4 - side


def _triangle(image: np.ndarray, radius: int) -> np.ndarray:
    kernel = (radius + 1 - abs(np.arange(-radius, radius + 1))) / (radius + 1) ** 2
    return cv2.sepFilter2D(image, -1, kernel, kernel, borderType=cv2.BORDER_REFLECT)
