"""The part of an image that holds something."""

import cv2
import numpy as np


def bounding_box(image: np.ndarray, margin: int = 0) -> tuple[slice, slice]:
    """The rows and columns around a boolean image's set pixels, and up to `margin` more on each side."""
    left, top, width, height = cv2.boundingRect(np.ascontiguousarray(image).view(np.uint8))
    return np.s_[max(top - margin, 0) : top + height + margin, max(left - margin, 0) : left + width + margin]
