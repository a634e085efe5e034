"""A border of background, which lets a kernel read every pixel's neighbours unchecked. No caller of one sees it."""

import numpy as np


def pad(image: np.ndarray) -> np.ndarray:
    """A copy with one pixel of zeros all around. Booleans become bytes, which OpenCV takes."""
    padded = np.zeros([side + 2 for side in image.shape], np.uint8 if image.dtype == bool else image.dtype)
    unpad(padded)[...] = image
    return padded


def unpad(padded: np.ndarray) -> np.ndarray:
    """A view of the image within."""
    return padded[(slice(1, -1),) * padded.ndim]
