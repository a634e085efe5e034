"""Which pixels or voxels are simple: they can go without changing a shape's components, holes or tunnels.

A shape hangs together by its pixels' corners, and the background only by their sides.
"""

from typing import Any

import numpy as np

from skeletonnet.compiled import compiled, inlined, triples_equal


def _simple_neighbourhoods() -> np.ndarray:
    """The connectivity number of Yokoi et al. (1975) is 1, for each of the 256 rings of neighbours."""
    empty = (np.arange(256)[:, None] >> np.arange(10) % 8 & 1) == 0
    return (empty[:, 0:8:2] & ~(empty[:, 1:9:2] & empty[:, 2:10:2])).sum(axis=1) == 1


SIMPLE = _simple_neighbourhoods()

# The roles of a voxel. An isthmus alone joins its neighbours, a sheet parts the background, and a spare one is simple.
ALONE, ISTHMUS, INTERIOR, SHEET, SPARE = range(5)

# A voxel's neighbours are bits of one number, in the array's order.
_OFFSETS, _BITS = np.indices((3, 3, 3)).reshape(3, -1) - 1, 1 << np.arange(27)
FACES, _FACES_AND_EDGES, _AROUND = (int(_BITS @ np.isin(abs(_OFFSETS).sum(axis=0), range(1, n))) for n in (2, 3, 4))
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
    return cube(flat, pixel, strides, -1, label)


@inlined
def cube(flat: np.ndarray, voxel: Any, strides: tuple[int, ...], mask: int, value: int) -> int:
    """One bit for each of a voxel's 26 neighbours, set if its bits under `mask` have this value."""
    row = strides[1]
    level = voxel - 1
    below = level - strides[0]
    above = level + strides[0]
    starts = below - row, below, below + row, level - row, level, level + row, above - row, above, above + row
    return triples_equal(flat, starts, mask, value) & _AROUND


@inlined
def cube_step(bit: int, strides: tuple[int, ...]) -> int:
    """From a voxel to the neighbour that has this bit of `cube`."""
    return (bit // 9 - 1) * strides[0] + (bit // 3 % 3 - 1) * strides[1] + bit % 3 - 1


@inlined
def is_simple(around: int, ndim: int) -> bool:
    """Whether a pixel with these `surroundings` is simple (Bertrand and Malandain 1994)."""
    return SIMPLE[np.uint8(around)] if ndim == 2 else role(around) == SPARE


@compiled
def role(around: int) -> int:
    """What a voxel with these `surroundings` does for its shape's topology."""
    if not around:
        return ALONE
    if _first_piece(around) != around:
        return ISTHMUS
    faces = ~around & FACES
    if not faces:
        return INTERIOR
    if faces & ~_first_side(around):
        return SHEET
    return SPARE


@compiled
def sides(around: int) -> int:
    """How many parts of the background the faces of a voxel with these `surroundings` touch."""
    count = 0
    while ~around & FACES:
        around |= _first_side(around)
        count += 1
    return count


@inlined
def _first_piece(around: int) -> int:
    """The neighbours that hang together with the first of them."""
    piece = around & -around
    before = 0
    while piece != before:
        before = piece
        piece |= _along_rows(piece)
        piece |= _along_columns(piece)
        piece = (piece | piece << 9 | piece >> 9) & around
    return piece


@inlined
def _first_side(around: int) -> int:
    """The background that hangs together with the first open face."""
    faces = ~around & FACES
    side = faces & -faces
    before = 0
    while side != before:
        before = side
        side |= (_along_rows(side) | _along_columns(side) | side << 9 | side >> 9) & ~around & _FACES_AND_EDGES
    return side


@inlined
def _along_rows(bits: int) -> int:
    return bits << 1 & _NOT_FIRST_COLUMN | (bits & _NOT_FIRST_COLUMN) >> 1


@inlined
def _along_columns(bits: int) -> int:
    return bits << 3 & _NOT_FIRST_ROW | (bits & _NOT_FIRST_ROW) >> 3
