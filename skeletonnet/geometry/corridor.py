"""The strip of a shape along chosen lines: what `draw` wears down when the shape's other loops must go."""

from collections.abc import Sequence
from contextlib import suppress

import cv2
import numpy as np

from .branch import Branch
from .raster import edge_pixels, node_pixels

_FURTHEST_DETOUR = 16  # pixels; more than any pinhole or notch needs
_OFF_COURSE = 20  # the cost of a pixel outside the strip


def corridor(lines: Sequence[Branch], framed: np.ndarray) -> np.ndarray:
    """The part of a framed image along the lines. Where one crosses a pinhole or a notch, the strip goes around."""
    chains = [_chain(line.points, framed.shape[1]) for line in lines]
    pixels = np.concatenate([np.empty(0, np.int64), *chains])
    strip = np.zeros(framed.shape, np.uint8)
    strip.ravel()[pixels] = 1
    strip = cv2.dilate(strip, np.ones((3, 3), np.uint8)) & (framed != 0)
    for line, chain in zip(lines, chains, strict=True):
        inside = np.flatnonzero(framed.ravel()[chain] == line.label)
        for gap in np.flatnonzero(np.diff(inside) > 1):
            _bridge(strip, framed, np.column_stack(np.divmod(chain[inside[gap : gap + 2]], framed.shape[1])))
    count, parts = cv2.connectedComponents(strip)
    return framed * (np.bincount(parts.ravel()[pixels], minlength=count) > 0)[parts] * (parts > 0)


def _chain(points: np.ndarray, width: int) -> np.ndarray:
    """A line's pixels, in order."""
    steps = np.arange(len(points) - 1, dtype=np.int32)[:, None] + np.array([0, 1], np.int32)
    return np.append(edge_pixels(np.ascontiguousarray(points), steps, width)[0], node_pixels(points[-1:], width))


def _bridge(strip: np.ndarray, framed: np.ndarray, ends: np.ndarray) -> None:
    """Add to `strip` the least that joins two pixels within their object."""
    from skimage.graph import route_through_array

    corner, (bottom, right) = np.maximum(ends.min(axis=0) - _FURTHEST_DETOUR, 0), ends.max(axis=0) + _FURTHEST_DETOUR
    window = np.s_[corner[0] : bottom, corner[1] : right]
    costs = np.where(framed[window] == framed[*ends[0]], np.where(strip[window], 1.0, _OFF_COURSE), np.inf)
    with suppress(ValueError):  # no way round: the line has brushed another object
        strip[window][*np.transpose(route_through_array(costs, *(ends - corner))[0])] = 1
