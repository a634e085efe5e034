"""Thinning by pixels alone, for lines that are nearly thin already."""

import numpy as np

from skeletonnet.compiled import compiled

from .padding import pad, unpad


def thin(image: np.ndarray, keep_lone: bool = True) -> np.ndarray:
    """Guo and Hall's (1989) thinning, as in `skimage.morphology.thin`, but visiting only set pixels."""
    padded = pad(image != 0).view(bool)
    _thin(padded.ravel(), np.flatnonzero(padded), padded.shape[1], keep_lone)
    return unpad(padded)


def as_lines(label: np.ndarray) -> np.ndarray:
    """A label's lines, as booleans: the label itself if it is thin, or else, as it is a mask, its thinning."""
    lines = label != 0
    return np.ascontiguousarray(lines if is_thin(lines) else thin(lines))


def is_thin(lines: np.ndarray) -> bool:
    """Whether a boolean image is lines of single pixels, but for a few knots."""
    solid = lines[1:, 1:] & lines[1:, :-1] & lines[:-1, 1:] & lines[:-1, :-1]
    return bool(np.count_nonzero(solid) <= 0.1 * np.count_nonzero(lines))


@compiled
def _thin(image: np.ndarray, pixels: np.ndarray, width: int, keep_lone: bool) -> None:
    """`image` is padded and flattened, and is thinned in place. `pixels` lists its set pixels."""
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
