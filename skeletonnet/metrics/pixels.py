"""How well two pixel skeletons agree."""

from __future__ import annotations

import cv2
import numpy as np
from numpy.typing import ArrayLike


def f_score(predicted: ArrayLike, truth: ArrayLike, tolerance: float = 0) -> float:
    """The F-measure of two skeleton images; a pixel is right if the other has one within `tolerance` pixels.

    A tolerance of 0 gives Pixel F1, and 2 gives F@2. Two empty images score 1.

    Parameters
    ----------
    predicted, truth : (H, W) array_like
    tolerance : float

    Returns
    -------
    float

    Examples
    --------
    >>> f_score(np.eye(4), np.eye(4, k=1)), f_score(np.eye(4), np.eye(4, k=1), tolerance=1)
    (0.0, 1.0)
    """
    ours, theirs = np.asarray(predicted) != 0, np.asarray(truth) != 0
    if ours.ndim != 2 or ours.shape != theirs.shape:
        raise ValueError(f"Two 2D images of one shape are needed, not {ours.shape} and {theirs.shape}.")
    if not (ours.any() and theirs.any()):
        return float(ours.any() == theirs.any())
    offsets = np.arange(-int(tolerance), int(tolerance) + 1)
    disc = (np.hypot(offsets, offsets[:, None]) <= tolerance).view(np.uint8)
    precision = cv2.dilate(theirs.view(np.uint8), disc)[ours].mean()
    recall = cv2.dilate(ours.view(np.uint8), disc)[theirs].mean()
    return float(2 * precision * recall / (precision + recall)) if precision + recall else 0.0
