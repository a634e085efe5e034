"""Thin a mask or a label image to curves, visiting only its foreground. `voxel_thinning` does that for a volume.

Layers come off from each side in turn, one pixel at a time, and only where that keeps the topology.
The kernels take the image padded and flattened, and change it in place.
"""

from functools import partial
from typing import Any

import numpy as np

from skeletonnet.compiled import compiled, inlined, prefetch
from skeletonnet.progress import watched

from .runs import Runs, listed, strides
from .topology import SIMPLE, is_simple, surroundings

AHEAD = 6  # pixels whose neighbours are on their way from memory, which is otherwise most of the time


def thin_plane(runs: Runs, spacing: tuple[float, ...]) -> tuple[np.ndarray, np.ndarray]:
    """The thinned image, padded and flattened, and its set pixels in order."""
    flat = runs.padded()
    steps = strides(runs.shape)
    pixels = listed(runs.starts, runs.stops)
    pixels = watched(partial(_erode, flat, pixels, steps, spacing), len(pixels), "pixel")
    return flat, settle(flat, pixels, steps)


@inlined
def next_axis(depths: np.ndarray, spacing: tuple[float, ...]) -> int:
    """The axis whose next layer lies least deep in true space. Its depth grows by that layer."""
    axis = 0
    for other in range(1, len(spacing)):
        if depths[other] + spacing[other] / 2 < depths[axis] + spacing[axis] / 2 - 1e-9:
            axis = other
    depths[axis] += spacing[axis]
    return axis


@compiled
def _erode(
    flat: np.ndarray, pixels: np.ndarray, steps: tuple[int, ...], spacing: tuple[float, ...], done: np.ndarray
) -> np.ndarray:
    """Take layers off the set `pixels` of a plane until none will come, and give the rest.

    Side 2 a faces backwards along axis a, and side 2 a + 1 forwards. ``exposed[side]`` lists the pixels that are open
    on that side. One goes only if its object goes on behind it, so no line is eaten from its end, whatever its width.
    One that must stay is tried again while its surroundings change; they are kept in the upper half of its entry.
    """
    area = len(pixels) + 1
    exposed, counts = np.empty((4, area), np.int64), np.zeros(4, np.int64)
    for side in range(4):
        step, count = steps[side // 2] * (2 * (side % 2) - 1), 0
        for pixel in pixels:
            label, exposed[side, np.uint32(count)] = flat[pixel], pixel
            count += (flat[np.uint32(pixel + step)] != label) & (flat[np.uint32(pixel - step)] == label)
        counts[side] = count

    layer, depths, idle = np.empty(area, np.int64), np.zeros(2), 0
    while idle != 0b11:
        axis = next_axis(depths, spacing)
        idle |= 1 << axis
        for side in (2 * axis, 2 * axis + 1):
            step, size = steps[axis] * (2 * (side % 2) - 1), 0
            for index in range(counts[side]):
                layer[np.uint32(size)] = exposed[side, index]
                pixel, coming = np.uint32(exposed[side, index]), exposed[side, min(index + 4 * AHEAD, area - 1)]
                prefetch(flat, np.uint32(coming))
                prefetch(flat, np.uint32(coming - step))
                size += (flat[pixel] != 0) & (flat[np.uint32(pixel - step)] == flat[pixel])
            counts[side], done[0] = 0, done[0] + size
            for index in range(size):
                pixel = np.uint32(layer[index])
                label, coming = flat[pixel], np.uint32(layer[min(index + AHEAD, size - 1)])
                for row in range(-1, 2):
                    prefetch(flat, coming + row * steps[0])
                around = surroundings(flat, pixel, steps, label)
                others = around & (around - 1)  # none, at the end of a line
                if others and SIMPLE[np.uint8(around)]:
                    flat[pixel], idle = 0, 0
                    for face in range(4):
                        behind = np.uint32(pixel - steps[face // 2] * (2 * (face % 2) - 1))
                        exposed[face, np.uint32(counts[face])] = behind
                        counts[face] += flat[behind] == label
                elif others & (others - 1) and around != layer[index] >> 32:  # it is on no plain line, and may yet go
                    exposed[side, counts[side]] = pixel | around << 32
                    counts[side] += 1
    return still_set(flat, pixels)


@compiled
def still_set(flat: np.ndarray, pixels: np.ndarray) -> np.ndarray:
    """Those of `pixels` that have not been cleared."""
    left, count = np.empty(len(pixels), np.uint32), 0
    for pixel in pixels:
        left[np.uint32(count)] = pixel
        count += flat[pixel] != 0
    return left[:count]


@compiled
def shed(flat: np.ndarray, pixels: np.ndarray, steps: tuple[int, ...]) -> None:
    """Clear those of the sorted `pixels` that can go, one after another, without changing the topology."""
    ndim = len(steps)
    waiting = list(pixels)
    while waiting:
        pixel = waiting.pop()
        label = flat[pixel]
        if label == 0 or not is_simple(surroundings(flat, pixel, steps, label), ndim):
            continue
        flat[pixel] = 0
        for place in range(3**ndim):
            neighbour = _neighbour(pixel, place, steps)
            if flat[neighbour] == label:
                index = np.searchsorted(pixels, neighbour)
                if index < len(pixels) and pixels[index] == neighbour:
                    waiting.append(pixels[index])


@inlined
def _neighbour(pixel: int, place: int, steps: tuple[int, ...]) -> int:
    """The pixel at one of the places in the square, or the cube, around a pixel."""
    neighbour: Any = np.int64(pixel)
    for axis in range(len(steps)):
        neighbour += (place // 3**axis % 3 - 1) * steps[axis]
    return neighbour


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
                    waiting[size] = _neighbour(pixel, place, steps)
                    size += flat[waiting[size]] == label
        waiting = waiting[:size]
    return still_set(flat, pixels)
