"""Which pixels or voxels are simple: they can go without changing a shape's components, holes or tunnels.

A shape hangs together by its pixels' corners, and the background only by their sides.
"""

from typing import Any

import numpy as np

from skeletonnet.compiled import compiled, inlined


def _simple_neighbourhoods() -> np.ndarray:
    """The connectivity number of Yokoi et al. (1975) is 1, for each of the 256 rings of neighbours."""
    empty = (np.arange(256)[:, None] >> np.arange(10) % 8 & 1) == 0
    return (empty[:, 0:8:2] & ~(empty[:, 1:9:2] & empty[:, 2:10:2])).sum(axis=1) == 1


SIMPLE = _simple_neighbourhoods()

# A voxel's neighbours are bits of one number, in the array's order.
_OFFSETS, _BITS = np.indices((3, 3, 3)).reshape(3, -1) - 1, 1 << np.arange(27)
_FACES, _FACES_AND_EDGES, _AROUND = (int(_BITS @ np.isin(abs(_OFFSETS).sum(axis=0), range(1, n))) for n in (2, 3, 4))
_NOT_FIRST_ROW, _NOT_FIRST_COLUMN = (int(_BITS @ (along >= 0)) for along in _OFFSETS[1:])


@inlined
def ring_steps(width: int) -> tuple[int, ...]:
    """From a pixel of a flattened image to its eight neighbours, in order around it."""
    return 1, width + 1, width, width - 1, -1, -width - 1, -width, -width + 1


@inlined
def ring(flat: np.ndarray, pixel: int, width: int, label: int) -> int:
    """One bit for each neighbour that has this label: an index into `SIMPLE`."""
    bits = 0
    for bit, step in enumerate(ring_steps(width)):
        bits |= (flat[np.uint64(pixel + step)] == label) << bit
    return bits


@inlined
def surroundings(flat: np.ndarray, pixel: Any, strides: tuple[int, ...], label: int) -> int:
    """One bit for each neighbour that has this label, in 2D or 3D."""
    if len(strides) == 2:
        return ring(flat, pixel, strides[0], label)
    bits: Any = 0
    for row in range(9):
        first = pixel + (row // 3 - 1) * strides[0] + (row % 3 - 1) * strides[1] - 1
        three = np.int64(flat[np.uint64(first)] == label) | np.int64(flat[np.uint64(first + 1)] == label) << 1
        bits |= (three | np.int64(flat[np.uint64(first + 2)] == label) << 2) << 3 * row
    return bits & _AROUND


@inlined
def is_simple(around: int, ndim: int) -> bool:
    """Whether a pixel with these `surroundings` is simple (Bertrand and Malandain 1994)."""
    return SIMPLE[np.uint8(around)] if ndim == 2 else sides(around) == 1


@compiled
def sides(around: int) -> int:
    """How many parts of the background a voxel's faces touch, up to 2; or 0, unless its neighbours are in one piece."""
    piece, before = around & -around, 0
    while piece != before:
        before = piece
        piece |= _along_rows(piece)
        piece |= _along_columns(piece)
        piece = (piece | piece << 9 | piece >> 9) & around
    faces = ~around & _FACES
    if piece != around or not around or not faces:
        return 0
    piece, before = faces & -faces, 0
    while piece != before:
        before = piece
        piece |= (_along_rows(piece) | _along_columns(piece) | piece << 9 | piece >> 9) & ~around & _FACES_AND_EDGES
    return 2 if faces & ~piece else 1


@inlined
def _along_rows(bits: int) -> int:
    return bits << 1 & _NOT_FIRST_COLUMN | (bits & _NOT_FIRST_COLUMN) >> 1


@inlined
def _along_columns(bits: int) -> int:
    return bits << 3 & _NOT_FIRST_ROW | (bits & _NOT_FIRST_ROW) >> 3
