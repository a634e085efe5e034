"""Small repairs to a mask or label image, made before its axis is taken."""

from typing import Any

import cv2
import numpy as np

from skeletonnet.compiled import compiled, inlined

from .padding import pad, unpad
from .runs import strides
from .topology import SIMPLE, ring, ring_steps

_SQUARE = np.ones((3, 3), np.uint8)
_BODY = 9  # pixels across
_NEAR_BODY = 10  # pixels from the middle of such a square
_LONGEST_NOTCH = 8  # pixels; a longer slit is a gap between two fingers


def close_notches(ids: np.ndarray) -> np.ndarray:
    """The part of a 3×3 closing that is safe: small patches that change no component and no hole.

    A notch of one pixel pushes the axis aside along the whole width of the shape. Between thin strokes, though,
    it is a real turn of the line, and stays.
    """
    padded = pad(ids)
    gaps = np.flatnonzero(_gaps(padded, borderValue=(0,)))  # the same wherever the border lies
    if not len(gaps):
        return ids
    inside = (padded != 0).view(np.uint8)
    bodies = cv2.erode(inside, np.ones((_BODY, _BODY), np.uint8))
    if not bodies.any():
        return ids
    return unpad(_fill_patches(padded, gaps, bodies, cv2.connectedComponents(inside)[1]))


def close_gaps(ids: np.ndarray) -> np.ndarray:
    """A plain closing by 3, as OpenCV's: it fills a gap of one pixel to the border too. One between labels stays."""
    if not ids.size:
        return ids
    padded = pad(ids)
    flat, gaps = padded.ravel(), np.flatnonzero(pad(_gaps(ids)))
    steps = (np.indices((3,) * ids.ndim).reshape(ids.ndim, -1).T - 1) @ strides(ids.shape)
    around = np.stack([flat[gaps + step] for step in steps])
    label = around.max(axis=0)
    flat[gaps] = label * ((around == label) | (around == 0)).all(axis=0)
    return unpad(padded)


def _gaps(image: np.ndarray, **border: Any) -> np.ndarray:
    """The pixels that a closing adds."""
    inside = (image != 0).view(np.uint8)
    if image.ndim == 2:
        return cv2.morphologyEx(inside, cv2.MORPH_CLOSE, _SQUARE, **border) > inside
    from scipy.ndimage import grey_closing

    return grey_closing(inside, 3, mode="nearest") > inside


@inlined
def _is_near_body(bodies: np.ndarray, objects: np.ndarray, row: int, col: int, owner: int) -> bool:
    for y in range(max(row - _NEAR_BODY, 0), min(row + _NEAR_BODY + 1, bodies.shape[0])):
        for x in range(max(col - _NEAR_BODY, 0), min(col + _NEAR_BODY + 1, bodies.shape[1])):
            if bodies[y, x] and objects[y, x] == owner:
                return True
    return False


@compiled
def _fill_patches(padded: np.ndarray, gaps: np.ndarray, bodies: np.ndarray, objects: np.ndarray) -> np.ndarray:
    """A copy with each safe patch of the flat indices `gaps` filled.

    `bodies` is set where a square fits in the shape, and `objects` numbers its components.
    """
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
        label, owner, shared, left, right, bottom = 0, 0, False, width, 0, 0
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
                    label, owner = flat[pixel], max(owner, objects[pixel // width, pixel % width])
            visited += 1
        top = seed // width
        if max(right - left, bottom - top) >= _LONGEST_NOTCH or shared:
            continue
        if not _is_near_body(bodies, objects, (bottom + top) // 2, (left + right) // 2, owner):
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
