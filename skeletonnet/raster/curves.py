"""Thin a mask or a label image to curves, in 2D and 3D, visiting only its foreground.

Layers come off from each side in turn, one pixel at a time, and only where that keeps the topology.
The kernels take the image padded and flattened, and change it in place.
"""

from functools import partial

import numpy as np

from skeletonnet.compiled import compiled, prefetch
from skeletonnet.progress import watched

from .runs import Runs, listed, strides
from .topology import is_simple, sides, surroundings

_AHEAD = 6  # voxels whose neighbours are on their way from memory, which is otherwise most of the time


def thin_to_curves(runs: Runs, spacing: tuple[float, ...], open_border: bool = False) -> tuple[np.ndarray, np.ndarray]:
    """The thinned image, padded and flattened, and its set pixels in order.

    Layers come off as often along each axis as its `spacing` needs. At an open border, none comes off the frame's side.
    """
    flat, steps = runs.padded(), strides(runs.shape)
    pixels = listed(runs.starts, runs.stops)
    for frame in (runs.shape, (0,) * len(steps))[not open_border :]:
        pixels = watched(partial(_erode, flat, pixels, steps, spacing, frame), len(pixels), "voxel")
    return flat, settle(flat, pixels, steps)


def puncture(flat: np.ndarray, pixels: np.ndarray, shape: tuple[int, ...], labels: np.ndarray) -> np.ndarray:
    """Thin on the closed sheets that these labels of a volume have kept around their cavities. Gives what is left."""
    _puncture(flat, pixels[np.isin(flat[pixels], labels)], strides(shape))
    return still_set(flat, pixels)


@compiled
def _erode(
    flat: np.ndarray,
    pixels: np.ndarray,
    steps: tuple[int, ...],
    spacing: tuple[float, ...],
    frame: tuple[int, ...],
    done: np.ndarray,
) -> np.ndarray:
    """Take layers off the set `pixels` until none will come, and give the rest. A `frame`, or shape, shelters them.

    Side 2 a faces backwards along axis a, and side 2 a + 1 forwards. ``exposed[side]`` lists the pixels that are open
    on that side. One goes only if its object goes on behind it, so no line is eaten from its end, whatever its width.
    One that must stay is tried again while its surroundings change; they are kept in the upper half of its entry.
    """
    ndim, area = len(steps), len(pixels) + 1
    exposed, counts = np.empty((2 * ndim, area), np.int64), np.zeros(2 * ndim, np.int64)
    for side in range(2 * ndim):
        step, count = steps[side // 2] * (2 * (side % 2) - 1), 0
        for pixel in pixels:
            label, exposed[side, np.uint32(count)] = flat[pixel], pixel
            count += (flat[np.uint32(pixel + step)] != label) & (flat[np.uint32(pixel - step)] == label)
        counts[side] = _within(exposed[side, :count], step, frame[side // 2]) if frame[0] else count

    layer, depths, idle = np.empty(area, np.int64), np.zeros(ndim), 0
    while idle != 2**ndim - 1:
        axis = 0
        for other in range(1, ndim):
            axis = other if depths[other] + spacing[other] / 2 < depths[axis] + spacing[axis] / 2 - 1e-9 else axis
        depths[axis] += spacing[axis]
        idle |= 1 << axis
        for side in (2 * axis, 2 * axis + 1):
            step, size = steps[axis] * (2 * (side % 2) - 1), 0
            for index in range(counts[side]):
                layer[np.uint32(size)] = exposed[side, index]
                pixel, coming = np.uint32(exposed[side, index]), exposed[side, min(index + 4 * _AHEAD, area - 1)]
                prefetch(flat, np.uint32(coming))
                prefetch(flat, np.uint32(coming - step))
                size += (flat[pixel] != 0) & (flat[np.uint32(pixel - step)] == flat[pixel])
            counts[side], done[0] = 0, done[0] + size
            for index in range(size):
                pixel = np.uint32(layer[index])
                label, coming = flat[pixel], np.uint32(layer[min(index + _AHEAD, size - 1)])
                for row in range(3 ** (ndim - 1)):
                    prefetch(flat, coming + (row % 3 - 1) * steps[-2] + (row // 3 - 1) * steps[0] * (ndim == 3))
                around = surroundings(flat, pixel, steps, label)
                others = around & (around - 1)  # none, at the end of a line
                if others and is_simple(around, ndim):
                    flat[pixel], idle = 0, 0
                    for face in range(2 * ndim):
                        behind = np.uint32(pixel - steps[face // 2] * (2 * (face % 2) - 1))
                        exposed[face, np.uint32(counts[face])] = behind
                        counts[face] += flat[behind] == label
                elif others & (others - 1) and around != layer[index] >> 32:  # it is on no plain line, and may yet go
                    exposed[side, counts[side]] = pixel | around << 32
                    counts[side] += 1
    return still_set(flat, pixels)


@compiled
def _within(pixels: np.ndarray, step: int, side: int) -> int:
    """Keep, in place, the pixels whose neighbour at this step lies in an image with this side. Gives how many."""
    count = 0
    for index in range(len(pixels)):
        pixels[count] = pixels[index]
        count += 0 < (pixels[index] + step) // abs(step) % (side + 2) <= side
    return count


@compiled
def still_set(flat: np.ndarray, pixels: np.ndarray) -> np.ndarray:
    """Those of `pixels` that have not been cleared."""
    left, count = np.empty(len(pixels), np.uint32), 0
    for pixel in pixels:
        left[np.uint32(count)] = pixel
        count += flat[pixel] != 0
    return left[:count]


@compiled
def settle(flat: np.ndarray, pixels: np.ndarray, steps: tuple[int, ...]) -> np.ndarray:
    """Clear those of `pixels` that are simple and no ends, and then those beside them. Gives the ones that stay.

    No two neighbours go in one round, since a ribbon would unravel from its end.
    """
    ndim, waiting = len(steps), pixels
    while len(waiting):
        found, codes, count = np.empty(len(waiting), np.uint32), np.empty(len(waiting), np.int64), 0
        for pixel in waiting:
            around = surroundings(flat, pixel, steps, flat[pixel]) if flat[pixel] != 0 else 0
            if around & (around - 1) != 0 and is_simple(around, ndim):
                found[count], codes[count], count = pixel, around, count + 1
        waiting, size = np.empty(count * 3**ndim, np.uint32), 0
        for index in range(count):
            pixel, label = found[index], flat[found[index]]
            if label != 0 and surroundings(flat, pixel, steps, label) == codes[index]:
                flat[pixel] = 0
                for place in range(3**ndim):
                    waiting[size] = pixel
                    for axis in range(ndim):
                        waiting[size] += (place // 3**axis % 3 - 1) * steps[axis]
                    size += flat[waiting[size]] == label
        waiting = waiting[:size]
    return still_set(flat, pixels)


@compiled
def _puncture(flat: np.ndarray, pixels: np.ndarray, steps: tuple[int, ...]) -> None:
    near = np.empty(27, np.uint32)
    for pixel in pixels:
        if flat[pixel] != 0 and sides(surroundings(flat, pixel, steps, flat[pixel])) == 2:
            flat[pixel] = 0
            for place in range(27):
                near[place] = pixel + (place // 9 - 1) * steps[0] + (place // 3 % 3 - 1) * steps[1] + place % 3 - 1
            settle(flat, near, steps)
