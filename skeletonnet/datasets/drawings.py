"""What a label marks, however it was drawn."""

import cv2
import numpy as np

from skeletonnet.masks import has_two_values, is_flat
from skeletonnet.raster.thinning import is_thin, thin

_FAINT = 0.2  # of the label's highest value
_NEARBY = np.ones((7, 7), np.uint8)


def as_drawing(label: np.ndarray) -> np.ndarray:
    """A label as booleans: its thin lines or its flat regions; or if it is soft, as a blurred line is, its ridge."""
    if label.ndim != 2 or label.dtype == bool or not label.size:
        return label != 0
    if has_two_values(label):
        return label > (label.min() if label.min() < label.max() else 0)
    if label.min() == 0 and (is_thin(label > 0) or is_flat(label)):
        return label > 0
    height = np.maximum(label - np.median(label), 0).astype(np.float32)
    return np.ascontiguousarray(thin((height >= 0.6 * cv2.dilate(height, _NEARBY)) & (height > _FAINT * height.max())))
