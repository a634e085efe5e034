"""Thin a volume to curves, visiting only its foreground.

Layers come off each of the six sides in turn. A layer is the voxels that are simple before any of it goes. They go in
eight subfields, by the parity of their coordinates, so that no two neighbours go together and no order of scanning
matters. A voxel that has once been an isthmus stays (Couprie and Bertrand 2016), and so does the end of a line.

The kernels take the volume padded and flattened, and change it in place. While it is thinned, the two lowest bits of
each voxel hold its state, and the others the rank of its label.
"""

from functools import partial
from typing import Any

import numpy as np

from skeletonnet.compiled import compiled, inlined, prefetch
from skeletonnet.progress import watched

from .cavities import pierce, walls
from .curves import AHEAD, next_axis, settle, still_set
from .runs import Runs, listed, strides
from .topology import FACES, ISTHMUS, SPARE, cube, cube_step, role

# A voxel is buried until a face opens, then on the border. One that cannot go sleeps until a neighbour does.
_BURIED, _ON_BORDER, _ASLEEP, _ANCHORED = range(4)
_STATE = 0b11
_LABEL = ~_STATE
_PRIME = 37  # no two bits of `cube` leave the same remainder
_ROLE_BITS = 3
_ROLE = 2**_ROLE_BITS - 1
_GOLDEN = 2654435761  # 2³² over the golden ratio, Knuth's multiplier for hashing
_MEMO_BITS = 14  # a smooth surface shows a few thousand different surroundings


def thin_volume(
    runs: Runs, spacing: tuple[float, ...], open_border: bool, hollow: np.ndarray
) -> tuple[np.ndarray, np.ndarray]:
    """The thinned volume, padded and flattened, with one value for each label; and its set voxels in order.

    At an open border, nothing comes off the frame's side. The `hollow` labels have cavities, whose walls are pierced.
    """
    steps = strides(runs.shape)
    values = _values(runs.labels)
    flat = runs._replace(labels=values).padded()
    voxels = listed(runs.starts, runs.stops)
    # Subfields count from the first voxel, so that the margin around a shape makes no difference.
    parity = _subfield(voxels[0], steps) if len(voxels) else 0

    def eroded(voxels: np.ndarray, is_sheltered: bool) -> np.ndarray:
        work = partial(_erode, flat, voxels, runs.shape, steps, spacing, parity, is_sheltered)
        return watched(work, len(voxels), "voxel")

    if len(hollow):  # layers that came off a cavity too would push the line aside
        flat[walls(runs, flat)] |= _ASLEEP
    if open_border:
        voxels = eroded(voxels, True)
    voxels = eroded(voxels, False)
    if len(hollow):
        pierce(flat, voxels[np.isin(flat[voxels], values[np.isin(runs.labels, hollow)])], runs.shape)
        voxels = eroded(still_set(flat, voxels), False)
    return flat, settle(flat, voxels, steps)


def _values(labels: np.ndarray) -> np.ndarray:
    """For each run, what its voxels hold while they are buried."""
    if labels.dtype == np.uint8:
        return labels << 2
    ranks = np.searchsorted(np.unique(labels), labels) + 1
    return ranks.astype(np.int32) << 2


@compiled
def _erode(
    flat: np.ndarray,
    voxels: np.ndarray,
    shape: tuple[int, ...],
    steps: tuple[int, ...],
    spacing: tuple[float, ...],
    parity: int,
    is_sheltered: bool,
    done: np.ndarray,
) -> np.ndarray:
    """Take layers off the set `voxels` until none will come, and give the rest. `done` counts those that went."""
    border = np.empty(len(voxels) + 1, np.uint32)
    layer = np.empty(len(voxels) + 1, np.uint32)
    ordered = np.empty(len(voxels), np.uint32)
    memo = np.zeros(1 << _MEMO_BITS, np.uint32)
    count = _find_border(flat, voxels, steps, border)
    depths = np.zeros(3)
    idle_axes = 0
    while idle_axes != 0b111:
        axis = next_axis(depths, spacing)
        idle_axes |= 1 << axis
        for step in (-steps[axis], steps[axis]):
            count, size = _facing(flat, border, count, step, shape[axis] if is_sheltered else 0, layer)
            size = _spare(flat, layer[:size], steps, memo)
            _by_subfield(layer[:size], steps, parity, ordered)
            count, removed = _remove(flat, ordered[:size], steps, memo, border, count)
            done[0] += removed
            if removed:
                idle_axes = 0
    left = still_set(flat, voxels)
    for voxel in left:
        flat[voxel] &= _LABEL
    return left


@compiled
def _find_border(flat: np.ndarray, voxels: np.ndarray, steps: tuple[int, ...], border: np.ndarray) -> int:
    """List in `border` the voxels that have an open face, and are not asleep. Gives how many."""
    count = 0
    for voxel in voxels:
        differences = 0
        for step in steps:
            differences |= flat[np.uint32(voxel - step)] ^ flat[voxel]
            differences |= flat[np.uint32(voxel + step)] ^ flat[voxel]
        border[np.uint32(count)] = voxel
        count += (differences & _LABEL != 0) & (flat[voxel] & _STATE == _BURIED)
    for voxel in border[:count]:
        flat[voxel] |= _ON_BORDER
    return count


@compiled
def _facing(
    flat: np.ndarray, border: np.ndarray, count: int, step: int, frame: int, layer: np.ndarray
) -> tuple[int, int]:
    """Move the voxels that are open at this step from `border` to `layer`. Gives how many each then holds.

    Unless `frame` is 0, it is the volume's side along the step, and what lies beyond that is not open.
    """
    kept = 0
    size = 0
    for index in range(count):
        coming = border[min(index + 4 * AHEAD, count - 1)]
        prefetch(flat, coming)
        prefetch(flat, coming + step)
        voxel = border[index]
        is_open = (flat[np.uint32(voxel + step)] ^ flat[voxel]) & _LABEL != 0
        if frame:
            is_open &= 0 < (voxel + step) // abs(step) % (frame + 2) <= frame
        # Writing to both lists and counting in one is far quicker than a branch that cannot be foreseen.
        border[np.uint32(kept)] = voxel
        kept += not is_open
        layer[np.uint32(size)] = voxel
        size += is_open
    return kept, size


@compiled
def _spare(flat: np.ndarray, layer: np.ndarray, steps: tuple[int, ...], memo: np.ndarray) -> int:
    """Keep, in place, the voxels that may go, and anchor the others or put them to sleep. Gives how many."""
    size = 0
    for index in range(len(layer)):
        _prefetch_cube(flat, layer[min(index + AHEAD, len(layer) - 1)], steps)
        voxel = layer[index]
        label = flat[voxel] & _LABEL
        around = cube(flat, voxel, steps, _LABEL, label)
        # Written out here and in `_remove`: a helper that takes the memo makes thinning a fifth slower.
        slot = _slot(around)
        memo[slot] = _entry(memo[slot], around)
        found = memo[slot] & _ROLE
        if around & (around - 1) == 0:  # the end of a line
            flat[voxel] = label | _ANCHORED
        elif found == SPARE:
            layer[size] = voxel
            size += 1
        else:
            flat[voxel] = label | _resting_state(found)
    return size


@compiled
def _by_subfield(layer: np.ndarray, steps: tuple[int, ...], parity: int, ordered: np.ndarray) -> None:
    """Copy a layer into `ordered`, one subfield after another."""
    subfields = np.empty(len(layer), np.uint8)
    for index in range(len(layer)):
        subfields[index] = _subfield(layer[index], steps) ^ parity
    places = np.zeros(9, np.uint64)
    for subfield in subfields:
        places[subfield + 1] += np.uint64(1)
    for place in range(8):
        places[place + 1] += places[place]
    for index in range(len(layer)):
        ordered[places[subfields[index]]] = layer[index]
        places[subfields[index]] += np.uint64(1)


@compiled
def _subfield(voxel: int, steps: tuple[int, ...]) -> int:
    """The parities of a voxel's three coordinates, as bits."""
    # Multiplying by reciprocals is exact for 32 bits, and several times quicker than dividing.
    plane = int((voxel + 0.5) * (1 / steps[0]))
    rest = voxel - plane * steps[0]
    row = int((rest + 0.5) * (1 / steps[1]))
    column = rest - row * steps[1]
    return (plane & 1) << 2 | (row & 1) << 1 | column & 1


@compiled
def _remove(
    flat: np.ndarray, layer: np.ndarray, steps: tuple[int, ...], memo: np.ndarray, border: np.ndarray, count: int
) -> tuple[int, int]:
    """Clear the voxels that are still spare. What they uncover or wake joins the `count` voxels of `border`.

    Gives the new count, and how many went.
    """
    steps_by_bit = np.empty(_PRIME, np.int64)
    for place in range(27):
        steps_by_bit[(1 << place) % _PRIME] = cube_step(place, steps)
    removed = 0
    for index in range(len(layer)):
        _prefetch_cube(flat, layer[min(index + AHEAD, len(layer) - 1)], steps)
        voxel = layer[index]
        label = flat[voxel] & _LABEL
        around = cube(flat, voxel, steps, _LABEL, label)
        uncovered = cube(flat, voxel, steps, -1, label | _BURIED) & FACES
        joining = uncovered | cube(flat, voxel, steps, -1, label | _ASLEEP)
        slot = _slot(around)
        memo[slot] = _entry(memo[slot], around)
        found = memo[slot] & _ROLE
        if found != SPARE:
            flat[voxel] = label | _resting_state(found)
            continue
        flat[voxel] = 0
        removed += 1
        while joining:
            bit = joining & -joining
            joining ^= bit
            neighbour = np.uint32(voxel + steps_by_bit[np.uint32(bit) % np.uint32(_PRIME)])
            flat[neighbour] = label | _ON_BORDER
            border[np.uint32(count)] = neighbour
            count += 1
    return count, removed


@compiled
def _resting_state(found: int) -> int:
    """The state of a voxel whose role keeps it from going."""
    return _ANCHORED if found == ISTHMUS else _ASLEEP


@compiled
def _slot(around: int) -> Any:
    """Where the memo, a hash table, keeps the `role` of these surroundings."""
    return np.int64(np.uint32(around * _GOLDEN) >> np.uint32(32 - _MEMO_BITS))


@compiled
def _entry(stored: int, around: int) -> Any:
    """The memo's entry for these surroundings, given what their slot holds: they, and below them their role."""
    if stored >> _ROLE_BITS == around:
        return np.int64(stored)
    return around << _ROLE_BITS | role(around)


@inlined
def _prefetch_cube(flat: np.ndarray, voxel: int, steps: tuple[int, ...]) -> None:
    for plane in range(-1, 2):
        for row in range(-1, 2):
            prefetch(flat, voxel + plane * steps[0] + row * steps[1])
