"""Grey and colour images of any depth, on the scale that the full-size form reads."""

from collections.abc import Iterator

import cv2
import numpy as np

_SAMPLED_SIDE = 256
_OUTLIERS = 0.001  # at each end of the range: a few hot pixels must not flatten the rest


def stretched(image: np.ndarray) -> np.ndarray:
    """As float32, from 0 at its lowest value to 1 at its highest."""
    low, high = float(image.min()), float(image.max())
    return np.subtract(image, low, dtype=np.float32) / np.float32(high - low or 1)


def line_planes(image: np.ndarray) -> Iterator[np.ndarray]:
    """The planes in which to look for lines, as float32 and mostly from 0 to 1.

    Green comes first: a camera records it best, and blood is darkest in it. Then red or blue, whichever varies more.
    """
    if image.ndim == 3:
        yield from line_planes(image[..., 1])
        yield from line_planes(max(image[..., 0], image[..., 2], key=lambda one: (np.diff(_sample(one)) ** 2).sum()))
        return
    low, high = np.quantile(_sample(image), [_OUTLIERS, 1 - _OUTLIERS]).tolist()
    yield stretched(image) if low == high else np.subtract(image, low, dtype=np.float32) / np.float32(high - low)


def with_dark_lines(image: np.ndarray, lines: np.ndarray) -> np.ndarray:
    """The plane, or its negative, in which the labelled `lines` are dark."""
    first, *others = line_planes(image)
    plane, darkness = first, _darkness(first, lines)
    for other in others:
        if abs(rival := _darkness(other, lines)) > 2 * abs(darkness):
            plane, darkness = other, rival
    return plane if darkness >= 0 else 1 - plane


def _darkness(plane: np.ndarray, lines: np.ndarray) -> float:
    """From -1 to 1: how regularly the lines are darker than what is beside them, at the clearest scale."""
    if not lines.any():
        return 0.0
    blurs = [cv2.blur(plane, (side, side))[lines] for side in (1, 5, 13, 41)]
    agreement = np.sign(np.diff(blurs, axis=0).round(5)).mean(axis=1)
    return float(agreement[np.abs(agreement).argmax()])


def _sample(plane: np.ndarray) -> np.ndarray:
    down, across = (max(1, side // _SAMPLED_SIDE) for side in plane.shape)
    return plane[::down, ::across].astype(float)
