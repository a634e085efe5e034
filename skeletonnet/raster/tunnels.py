"""Plug the tunnels of a volume that are noise.

A tiny tunnel is at most three voxels across along two axes, beside a wall more than twice as thick as that.
"""

from typing import Any

import numpy as np

from skeletonnet.compiled import compiled

from .runs import Runs, coordinates
from .topology import INTERIOR, SHEET, SPARE, role, sides

_WIDEST = 3  # voxels, as the side of the largest pinhole of a plane
_WALL = 2  # times the tunnel's width; the loop of a thin vessel, or a mesh, has less


def plug(runs: Runs, ids: np.ndarray, spacing: tuple[float, ...], largest: float) -> tuple[Runs, int]:
    """Fill, in place, each tiny tunnel of up to `largest` voxels. `runs` are those of `ids`.

    Gives the new runs, and how many openings were closed. Nothing is joined that was apart.
    """
    widest = tuple(max(1, round(_WIDEST * min(spacing) / side)) for side in spacing)
    found = _narrow_voxels(ids, coordinates(runs.starts, runs.shape), runs.stops - runs.starts, widest)
    if not len(found):
        return runs, 0
    voxels, firsts = np.unique(np.ravel_multi_index(tuple(found[:, :3].T), ids.shape), return_index=True)
    cells = found[firsts, :3]
    count = _plug_all(ids, voxels, cells, found[firsts, 3], float(largest))
    if not count:
        return runs, 0
    labels = ids[*cells.T]
    return runs.with_pixels(cells[labels != 0], labels[labels != 0]), count


@compiled
def _narrow_voxels(ids: np.ndarray, firsts: np.ndarray, lengths: np.ndarray, widest: tuple[int, ...]) -> np.ndarray:
    """Rows of z, y, x and a label: the background voxels that could lie in a tiny tunnel of it. Some come twice.

    The runs start at `firsts`. Of two axes one is y or x, so only the gaps that open forwards along those are tried.
    """
    found = []
    for run in range(len(lengths)):
        z, y, first = firsts[run, 0], firsts[run, 1], firsts[run, 2]
        label = ids[z, y, first]
        stop = first + lengths[run]
        if run + 1 < len(lengths) and 0 < firsts[run + 1, 2] - stop <= widest[2] and firsts[run + 1, 1] == y:
            for ahead in range(_gap(ids, label, (z, y, stop), 2, 1, widest[2])):
                if _is_narrow(ids, label, (z, y, stop + ahead), widest):
                    found.append((z, y, stop + ahead, np.int64(label)))
        if not _may_face_gap(ids, label, z, y, first, stop):
            continue
        for x in range(first, stop):
            for ahead in range(_gap(ids, label, (z, y + 1, x), 1, 1, widest[1])):
                if _is_narrow(ids, label, (z, y + 1 + ahead, x), widest):
                    found.append((z, y + 1 + ahead, x, np.int64(label)))
    rows = np.empty((len(found), 4), np.int64)
    for row in range(len(found)):
        for column in range(4):
            rows[row, column] = found[row][column]
    return rows


@compiled
def _may_face_gap(ids: np.ndarray, label: int, z: int, y: int, first: int, stop: int) -> bool:
    """A quick test that most runs fail: whether the next row opens anywhere, and the label comes back soon after."""
    last = ids.shape[1] - 1
    faces_gap = False
    for x in range(np.uint64(first), np.uint64(stop)):
        comes_back = False
        for ahead in range(2, _WIDEST + 2):
            comes_back |= ids[np.uint64(z), np.uint64(min(y + ahead, last)), x] == label
        faces_gap |= comes_back & (ids[np.uint64(z), np.uint64(min(y + 1, last)), x] == 0)
    return faces_gap


@compiled
def _is_narrow(ids: np.ndarray, label: int, cell: tuple[int, int, int], widest: tuple[int, ...]) -> bool:
    """Whether a background voxel lies in narrow gaps along two axes, and one of them has a thick wall."""
    narrow_axes = 0
    has_wall = False
    for axis in range(3):
        before = _gap(ids, label, cell, axis, -1, widest[axis])
        after = _gap(ids, label, cell, axis, 1, widest[axis])
        width = before + after - 1
        if before and after and width <= widest[axis]:
            narrow_axes += 1
            has_wall |= _is_solid(ids, label, cell, axis, after, after + _WALL * width)
            has_wall |= _is_solid(ids, label, cell, axis, -before - _WALL * width, -before)
    return narrow_axes >= 2 and has_wall


@compiled
def _gap(ids: np.ndarray, label: int, cell: tuple[int, int, int], axis: int, way: int, most: int) -> int:
    """How many background voxels lie from this one up to the label; 0 if it does not come within `most`."""
    length = 0
    while length < most and _along(ids, cell, axis, way * length) == 0:
        length += 1
    return length if _along(ids, cell, axis, way * length) == label else 0


@compiled
def _is_solid(ids: np.ndarray, label: int, cell: tuple[int, int, int], axis: int, first: int, last: int) -> bool:
    step = first
    while step <= last and _along(ids, cell, axis, step) == label:
        step += 1
    return step > last


@compiled
def _along(ids: np.ndarray, cell: tuple[int, int, int], axis: int, step: int) -> int:
    """The voxel so many steps along an axis from a cell."""
    z, y, x = cell
    if axis == 0:
        z += step
    elif axis == 1:
        y += step
    else:
        x += step
    return _at(ids, z, y, x)


@compiled
def _at(ids: np.ndarray, z: int, y: int, x: int) -> Any:
    """A voxel, or -1 beyond the frame."""
    is_within = 0 <= z < ids.shape[0] and 0 <= y < ids.shape[1] and 0 <= x < ids.shape[2]
    return np.int64(ids[np.uint64(z), np.uint64(y), np.uint64(x)]) if is_within else -1


@compiled
def _plug_all(ids: np.ndarray, voxels: np.ndarray, cells: np.ndarray, labels: np.ndarray, largest: float) -> int:
    """Fill each patch of narrow voxels that closes an opening. `voxels` are the sorted flat indices of `cells`."""
    is_gathered = np.zeros(len(voxels), np.bool_)
    patch = np.empty(len(voxels), np.int64)
    count = 0
    for seed in range(len(voxels)):
        if is_gathered[seed]:
            continue
        size = _gather(ids, voxels, cells, labels, seed, is_gathered, patch)
        if size > largest:
            continue
        closed = _fill(ids, cells, patch[:size], labels[seed])
        count += closed
        if not closed:
            for member in patch[:size]:
                ids[cells[member, 0], cells[member, 1], cells[member, 2]] = 0
    return count


@compiled
def _gather(
    ids: np.ndarray,
    voxels: np.ndarray,
    cells: np.ndarray,
    labels: np.ndarray,
    seed: int,
    is_gathered: np.ndarray,
    patch: np.ndarray,
) -> int:
    """List in `patch` the narrow voxels of one label that hang together with `seed` by faces. Gives how many."""
    steps = (ids.shape[1] * ids.shape[2], ids.shape[2], 1)
    is_gathered[seed] = True
    patch[0] = seed
    size = 1
    visited = 0
    while visited < size:
        member = patch[visited]
        visited += 1
        for axis in range(3):
            for way in (-1, 1):
                other = min(np.searchsorted(voxels, voxels[member] + way * steps[axis]), len(voxels) - 1)
                is_beside = voxels[other] == voxels[member] + way * steps[axis]
                is_beside &= cells[other, axis] == cells[member, axis] + way
                if is_beside and labels[other] == labels[seed] and not is_gathered[other]:
                    is_gathered[other] = True
                    patch[size] = other
                    size += 1
    return size


@compiled
def _fill(ids: np.ndarray, cells: np.ndarray, patch: np.ndarray, label: int) -> int:
    """Fill all of a patch that joins nothing. Gives how many openings that closed: the rise in Euler's number."""
    closed = 0
    is_growing = True
    while is_growing:
        is_growing = False
        for member in patch:
            z, y, x = cells[member, 0], cells[member, 1], cells[member, 2]
            if ids[z, y, x] != 0:
                continue
            around = 0
            for bit in range(27):
                if _at(ids, z + bit // 9 - 1, y + bit // 3 % 3 - 1, x + bit % 3 - 1) == label:
                    around |= 1 << bit
            if role(around) in (SPARE, SHEET, INTERIOR):
                ids[z, y, x] = label
                closed += sides(around) - 1
                is_growing = True
    return closed
