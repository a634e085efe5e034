"""Small repairs to a 2D mask or label image, made before its axis is taken."""

from typing import Any

import cv2
import numpy as np

from skeletonnet.compiled import compiled

from .padding import pad, unpad
from .topology import SIMPLE, ring, ring_steps

_SQUARE = np.ones((3, 3), np.uint8)
_BODY = 9  # pixels across
_LONGEST_NOTCH = 8  # pixels; a longer slit is a gap between two fingers


def close_notches(ids: np.ndarray) -> np.ndarray:
    """The part of a 3×3 closing that is safe: small patches that change no component and no hole.

    A notch of one pixel pushes the axis aside along the whole width of the shape. Between thin strokes, though,
    it is a real turn of the line, and stays.
    """
    padded = pad(ids)
    gaps = np.flatnonzero(_gaps(padded, borderValue=(0,)))  # the same wherever the border lies
    return unpad(_fill_patches(padded, gaps, near_body(padded, _BODY, 6), _LONGEST_NOTCH)) if len(gaps) else ids


def near_body(padded: np.ndarray, side: int, distance: int) -> np.ndarray:
    """The pixels within `distance` of where the shape is more than a stroke: where a square of `side` fits."""
    core = cv2.erode((padded != 0).view(np.uint8), np.ones((side, side), np.uint8))
    return cv2.dilate(core, np.ones((2 * distance + side,) * 2, np.uint8))


def close_gaps(ids: np.ndarray) -> np.ndarray:
    """A plain 3×3 closing, as OpenCV's: it also fills a gap of one pixel to the border. One between labels stays."""
    if not ids.size:
        return ids
    padded = pad(ids)
    rows, cols = np.divmod(np.flatnonzero(pad(_gaps(ids))), padded.shape[1])
    around = np.stack([padded[rows + down, cols + across] for down in (-1, 0, 1) for across in (-1, 0, 1)])
    label = around.max(axis=0)
    padded[rows, cols] = label * ((around == label) | (around == 0)).all(axis=0)
    return unpad(padded)


def fill_holes(ids: np.ndarray, largest: float) -> np.ndarray:
    """Fill each hole of up to `largest` pixels that lies within one label."""
    padded = pad(ids)
    _, holes, stats, _ = cv2.connectedComponentsWithStats((padded == 0).view(np.uint8), connectivity=4)
    small = stats[:, cv2.CC_STAT_AREA] <= largest
    small[[0, holes[0, 0]]] = False  # the shape itself, and the outside
    rows, cols = np.nonzero(small[holes])
    hole = holes[rows, cols]
    around = np.stack([padded[rows - 1, cols], padded[rows + 1, cols], padded[rows, cols - 1], padded[rows, cols + 1]])
    label = np.zeros(len(small), padded.dtype)
    np.maximum.at(label, hole, around.max(axis=0))
    label[hole[((around != 0) & (around != label[hole])).any(axis=0)]] = 0
    padded[rows, cols] = label[hole]
    return unpad(padded)


def _gaps(image: np.ndarray, **border: Any) -> np.ndarray:
    """The pixels that a closing adds."""
    inside = (image != 0).view(np.uint8)
    return cv2.morphologyEx(inside, cv2.MORPH_CLOSE, _SQUARE, **border) > inside


@compiled
def _fill_patches(padded: np.ndarray, gaps: np.ndarray, allowed: np.ndarray, longest: int) -> np.ndarray:
    closed = padded.copy()
    flat, width = closed.reshape(-1), closed.shape[1]
    waiting = np.zeros(flat.size, np.bool_)
    for pixel in gaps:
        waiting[pixel] = True
    patch = np.empty(len(gaps), np.int64)
    for seed in gaps:
        if not waiting[seed]:
            continue
        waiting[seed], patch[0], size, visited = False, seed, 1, 0
        label, shared, left, right, bottom = 0, False, width, 0, 0
        while visited < size:
            row, col = divmod(patch[visited], width)
            left, right, bottom = min(left, col), max(right, col), max(bottom, row)
            for step in ring_steps(width):
                pixel = patch[visited] + step
                if waiting[pixel]:
                    waiting[pixel], patch[size] = False, pixel
                    size += 1
                elif flat[pixel] != 0:
                    shared |= label != 0 and flat[pixel] != label
                    label = flat[pixel]
            visited += 1
        top = seed // width
        if (
            max(right - left, bottom - top) >= longest
            or shared
            or not allowed[(bottom + top) // 2, (left + right) // 2]
        ):
            continue
        filled = 0
        for attempt in range(size * size):
            pixel = patch[attempt % size]
            if flat[pixel] == 0 and SIMPLE[ring(flat, pixel, width, label)]:
                flat[pixel] = label
                filled += 1
        if filled < size:
            for member in range(size):
                flat[patch[member]] = 0
    return closed
