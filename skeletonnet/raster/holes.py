"""Fill the holes of a 2D mask or label image that are noise."""

import cv2
import numpy as np

from skeletonnet.compiled import compiled

from .padding import pad, unpad

PINHOLE = 8  # pixels
_WALL = 5.0  # times a pinhole's area


def fill(ids: np.ndarray, largest: float | None) -> tuple[np.ndarray, int]:
    """What the option ``fill_holes`` asks for: with None, the pinholes; else all holes of up to so many pixels."""
    if largest is True or (largest is not None and not largest >= 0):
        raise ValueError(f"fill_holes is the area of the largest hole to fill, in pixels, not {largest!r}.")
    return fill_pinholes(ids) if largest is None else fill_holes(ids, largest) if largest else (ids, 0)


def fill_pinholes(ids: np.ndarray) -> tuple[np.ndarray, int]:
    """The image without its pinholes, and how many there were.

    A pinhole has at most `PINHOLE` pixels, and borders on a solid square of its object with five times its area.
    """
    padded = pad(ids)
    pixels, labels, count = _pinholes(padded)
    padded.ravel()[pixels] = labels
    return (unpad(padded) if count else ids), count


def fill_holes(ids: np.ndarray, largest: float) -> tuple[np.ndarray, int]:
    """Fill each hole of up to `largest` pixels that lies within one label. Also gives how many there were."""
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
    return unpad(padded), int(np.count_nonzero(label))


@compiled
def _pinholes(padded: np.ndarray) -> tuple[np.ndarray, np.ndarray, int]:
    """The flat indices of all pinholes' pixels, the label to give each, and the number of pinholes."""
    flat, width, hole = padded.reshape(-1), padded.shape[1], np.empty(PINHOLE + 4, np.int64)
    pixels, labels, count = [0][:0], [flat[0]][:0], 0
    for seed in range(width + 1, flat.size - width - 1):
        if (flat[seed] != 0) | (flat[seed - 1] == 0) | (flat[seed - width] == 0):  # not a hole's first pixel
            continue
        size = _small_hole(flat, width, seed, hole)
        if size and _borders_on_square(padded, hole[:size], int(np.ceil(np.sqrt(_WALL * size))), flat[seed - 1]):
            count += 1
            for pixel in hole[:size]:
                pixels.append(pixel)
                labels.append(flat[seed - 1])
    return np.array(pixels), np.array(labels), count


@compiled
def _small_hole(flat: np.ndarray, width: int, seed: int, hole: np.ndarray) -> int:
    """Gather in `hole` the background around `seed`. Gives its size if that is a small hole's first pixel, else 0."""
    hole[0], size, visited = seed, 1, 0
    while visited < size:
        for step in (1, width, -1, -width):
            pixel = hole[visited] + step
            if flat[pixel] == 0:
                if pixel < seed or pixel >= flat.size - width or pixel % width in (0, width - 1):
                    return 0
                if pixel not in hole[:size]:
                    hole[size], size = pixel, size + 1
            elif flat[pixel] != flat[seed - 1]:
                return 0
        visited += 1
        if size > PINHOLE:
            return 0
    return size


@compiled
def _borders_on_square(padded: np.ndarray, hole: np.ndarray, side: int, label: int) -> bool:
    """Whether a square of `label` touches one of the flat indices `hole`."""
    for pixel in hole:
        row, col = divmod(pixel, padded.shape[1])
        for top in range(max(row - side, 0), min(row + 1, padded.shape[0] - side) + 1):
            for left in range(max(col - side, 0), min(col + 1, padded.shape[1] - side) + 1):
                if top < row - side + 1 or top > row or left < col - side + 1 or left > col:
                    solid = 0
                    while solid < side * side and padded[top + solid // side, left + solid % side] == label:
                        solid += 1
                    if solid == side * side:
                        return True
    return False
