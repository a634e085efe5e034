"""Training targets for photos: a thin skeleton spread over the pixels around it."""

from __future__ import annotations

import cv2
import numpy as np

from skeletonnet.raster.balls import fill_balls


def probability_mask(scales: np.ndarray, size: int = 5) -> np.ndarray:
    """ProMask's target: a blurred band, with the skeleton raised by its scale and raised again at its joints.

    Parameters
    ----------
    scales : (H, W) array
        0 on the background and the local scale on a thin skeleton. A bool skeleton has one scale throughout.
    size : int
        The paper's r: the odd side of the square that dilates and of the Gaussian that blurs.

    Returns
    -------
    (H, W) float32 array
        From 0 to 1.

    Examples
    --------
    >>> print(probability_mask(np.eye(9)).max())
    1.0
    """
    skeleton = scales > 0
    band = cv2.GaussianBlur(flat_mask(skeleton, size), (size, size), 0)
    joints = flat_mask(branch_points(skeleton), size) * skeleton
    return _normalize(_normalize(band) + _normalize(scales.astype("float32")) + joints)


def flat_mask(skeleton: np.ndarray, size: int = 5) -> np.ndarray:
    """The skeleton dilated by a square of side `size`, as float32."""
    return cv2.dilate((skeleton > 0).astype("float32"), np.ones((size, size), "uint8"))


def gaussian_mask(skeleton: np.ndarray, size: int = 5) -> np.ndarray:
    """A ridge of height 1 on the skeleton that falls as a Gaussian of deviation `size` / 3, to 0 beyond `size`."""
    distance = cv2.distanceTransform((skeleton == 0).astype("uint8"), cv2.DIST_L2, cv2.DIST_MASK_5)
    return np.exp(-4.5 * (np.minimum(distance, size) / size) ** 2) * (distance <= size)


def has_diameters(label: np.ndarray) -> bool:
    """Whether a label's values vary along its lines, and so are the object's widths."""
    return len(np.unique(label[label > 0])) > 2


def disc_mask(diameters: np.ndarray) -> np.ndarray:
    """The object that a skeleton with diameters stands for, as float32."""
    centres, blank = np.argwhere(diameters > 0), np.zeros(diameters.shape, np.uint8)
    radii = diameters[*centres.T].astype(float) / 2
    return fill_balls(blank, centres.astype(float), radii, np.ones(len(radii), np.int32)).astype("float32")


def branch_points(skeleton: np.ndarray) -> np.ndarray:
    """The pixels of a bool skeleton that three or more separate arms leave."""
    rows, cols = np.nonzero(skeleton)
    padded = np.pad(skeleton, 1)
    clockwise = [(0, 0), (0, 1), (0, 2), (1, 2), (2, 2), (2, 1), (2, 0), (1, 0)]
    ring = np.array([padded[rows + row, cols + col] for row, col in clockwise])
    joints = np.zeros_like(skeleton)
    joints[rows, cols] = (ring & ~np.roll(ring, 1, axis=0)).sum(axis=0) >= 3
    return joints


def _normalize(values: np.ndarray) -> np.ndarray:
    return values / (values.max() or 1)
