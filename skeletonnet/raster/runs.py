"""An image as its runs: the stretches of one label along its last axis, in any number of dimensions.

After one scan, whatever is done with them takes time in proportion to the foreground, however large the image.
"""

import mmap
from functools import lru_cache
from itertools import product
from math import prod
from typing import Any, NamedTuple, Self

import numpy as np

from skeletonnet.compiled import compiled, read_only
from skeletonnet.graph import flatten, join

_STRETCH = 16
_LARGE, _SPARSE = 2**25, 1000  # pixels in all, and for each run


class Runs(NamedTuple):
    """The runs in the array's order. They are flat indices into the image with one pixel of background all around."""

    starts: np.ndarray
    stops: np.ndarray
    labels: np.ndarray  # uint8 ones for a mask, int32 for a label image
    shape: tuple[int, ...]  # without that border

    def take(self, kept: np.ndarray) -> Self:
        """The runs for which `kept` holds."""
        return type(self)(self.starts[kept], self.stops[kept], self.labels[kept], self.shape)

    def with_pixels(self, cells: np.ndarray, labels: np.ndarray) -> Self:
        """With these (N, D) pixels of the background given to these labels."""
        pixels = (cells + 1) @ strides(self.shape)
        order = np.argsort(np.append(self.starts, pixels), kind="stable")
        starts = np.append(self.starts, pixels)[order]
        stops = np.append(self.stops, pixels + 1)[order]
        labels = np.append(self.labels, labels)[order]
        is_apart = (stops[:-1] != starts[1:]) | (labels[:-1] != labels[1:])
        begins = np.append(True, is_apart)
        return type(self)(starts[begins], stops[np.append(is_apart, True)], labels[begins], self.shape)

    def padded(self) -> np.ndarray:
        """The image with its border, flattened. Memory that no run lies in is not touched."""
        size = prod(side + 2 for side in self.shape) + 1  # `triples_equal` reads one item more
        flat = blank((size,), self.labels.dtype, len(self.starts))
        _paint(flat, self.starts, self.stops, self.labels)
        return flat

    def image(self) -> np.ndarray:
        """The image."""
        image, starts = blank(self.shape, self.labels.dtype, len(self.starts)), unpadded(self.starts, self.shape)
        _paint(image.reshape(-1), starts, starts + (self.stops - self.starts), self.labels)
        return image

    def cropped(self) -> tuple[np.ndarray, tuple[slice, ...]]:
        """The least part of the image that holds all runs, of which there must be some, and where it lies."""
        firsts = coordinates(self.starts, self.shape)
        lengths, (low, high) = (
            self.stops - self.starts,
            (reduce(firsts.T.copy(), axis=1) for reduce in (np.min, np.max)),
        )
        high[-1] = (firsts[:, -1] + lengths).max() - 1
        image = np.zeros(high + 1 - low, self.labels.dtype)
        starts = (firsts - low) @ (np.array(image.strides) // image.itemsize)
        _paint(image.reshape(-1), starts, starts + lengths, self.labels)
        return image, tuple(map(slice, low.tolist(), (high + 1).tolist()))

    def apart(self) -> tuple[np.ndarray | slice, np.ndarray, np.ndarray]:
        """An order, and the starts and stops in it, as if each label had an image of its own after the last one's."""
        if self.labels.dtype == np.uint8:
            return slice(None), self.starts, self.stops
        order = np.argsort(self.labels, kind="stable")
        shifts = np.cumsum(np.diff(self.labels[order], prepend=0) > 0) * prod(side + 2 for side in self.shape)
        return order, self.starts[order] + shifts, self.stops[order] + shifts


def blank(shape: tuple[int, ...], dtype: Any, pieces: int) -> np.ndarray:
    """Zeros, into which so many runs or pixels will be written.

    NumPy asks for pages of megabytes, all of which a sparse volume would touch. Small pages cost only where it is.
    """
    if (count := prod(shape)) < max(_LARGE, _SPARSE * pieces):
        return np.zeros(shape, dtype)
    return np.frombuffer(mmap.mmap(-1, count * np.dtype(dtype).itemsize, access=mmap.ACCESS_COPY), dtype).reshape(shape)


def scan(ids: np.ndarray) -> Runs:
    """The runs of a mask (booleans or bytes), or of an int32 label image."""
    if ids.flags.f_contiguous and not ids.flags.c_contiguous:  # NumPy would move all of the background too
        turned = scan(ids.T)
        lengths = turned.stops - turned.starts
        ids = blank(ids.shape, turned.labels.dtype, len(lengths))
        firsts = np.ravel_multi_index(tuple(coordinates(turned.starts, turned.shape).T[::-1]), ids.shape)
        _paint_across(ids.reshape(-1), firsts, lengths, turned.labels, prod(ids.shape[1:]))
    flat = np.ascontiguousarray(ids).reshape(-1)
    flat, top = (flat, 2**31 - 1) if flat.dtype == np.int32 else (flat.view(np.uint8), 1)
    return Runs(*_scan(read_only(flat), ids.shape, top), ids.shape)


@lru_cache(maxsize=64)
def strides(shape: tuple[int, ...]) -> tuple[int, ...]:
    """The step along each axis of the padded, flattened image."""
    return tuple(prod(side + 2 for side in shape[axis + 1 :]) for axis in range(len(shape)))


@lru_cache(maxsize=64)
def rows_before(shape: tuple[int, ...], corners: bool) -> np.ndarray:
    """How far back the earlier rows lie that share a face with a row, or with `corners`, that touch it at all."""
    steps = [step for step in product((-1, 0, 1), repeat=len(shape) - 1) if corners or sum(map(abs, step)) == 1]
    shifts = np.array(steps) @ strides(shape)[:-1]
    return shifts[shifts > 0]


def objects(runs: Runs) -> tuple[np.ndarray, np.ndarray]:
    """For each run, the first run of its object, and how many of its pixels lie on earlier rows' runs of that object.

    An object is the pixels of one label that hang together, if only by their corners.
    """
    order, starts, stops = runs.apart()
    leaders, overlaps = connect(starts, stops, rows_before(runs.shape, True), 1)
    if not isinstance(order, slice):
        leaders[order], overlaps[order] = order[leaders], overlaps.copy()
    return leaders, overlaps


@compiled
def connect(starts: np.ndarray, stops: np.ndarray, shifts: np.ndarray, reach: int) -> tuple[np.ndarray, np.ndarray]:
    """What `objects` gives, for sorted runs. Two are joined if, with the earlier moved on by one of `shifts`, they
    overlap; or with a `reach` of 1, meet end to end.
    """
    count = len(starts)
    leaders, overlaps = np.empty(count, np.int32), np.empty(count, np.int32)
    for run in range(count):
        leaders[run], overlaps[run] = run, 0
    for shift in shifts:
        earlier = later = 0
        while earlier < count and later < count:
            stop = stops[earlier] + shift
            overlap = min(stop, stops[later]) - max(starts[earlier] + shift, starts[later])
            if overlap + reach > 0:
                join(leaders, earlier, later)
                overlaps[later] += overlap
            ends_first = stop < stops[later]
            earlier, later = earlier + ends_first, later + 1 - ends_first
    flatten(leaders)
    return leaders, overlaps


@compiled
def listed(starts: np.ndarray, stops: np.ndarray) -> np.ndarray:
    """Every pixel of the runs, as uint32."""
    area = count = 0
    for run in range(len(starts)):
        area += stops[run] - starts[run]
    pixels = np.empty(area + _STRETCH, np.uint32)
    for run in range(len(starts)):
        for first in range(starts[run], stops[run], _STRETCH):
            for offset in range(_STRETCH):  # too many, but most runs then take the same steps, which is far quicker
                pixels[np.uint64(count + offset)] = first + offset
            count += min(_STRETCH, stops[run] - first)
    return pixels[:area]


@compiled
def coordinates(pixels: np.ndarray, shape: tuple[int, ...]) -> np.ndarray:
    """From flat indices into the padded image to (N, D) indices into the image."""
    cells = np.empty((len(pixels), len(shape)), np.int64)
    for index in range(len(pixels)):
        rest = np.uint64(pixels[index])
        for axis in range(len(shape) - 1, 0, -1):
            side = np.uint64(shape[axis] + 2)
            cells[index, axis], rest = np.int64(rest % side) - 1, rest // side
        cells[index, 0] = np.int64(rest) - 1
    return cells


@compiled
def unpadded(pixels: np.ndarray, shape: tuple[int, ...]) -> np.ndarray:
    """From flat indices into the padded image to flat indices into the image."""
    flat = np.empty(len(pixels), np.int64)
    for index in range(len(pixels)):
        rest, place, stride = np.uint64(pixels[index]), np.int64(0), 1
        for axis in range(len(shape) - 1, 0, -1):
            side = np.uint64(shape[axis] + 2)
            place, rest, stride = place + (np.int64(rest % side) - 1) * stride, rest // side, stride * shape[axis]
        flat[index] = place + (np.int64(rest) - 1) * stride
    return flat


@compiled
def _scan(flat: np.ndarray, shape: tuple[int, ...], top: int) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
    """The columns of `Runs`. Values count as `top` at most, since a true byte may be any but 0.

    In each row, `differs` marks where the value changes. Eight marks at a time are one of `words`.
    """
    width, capacity, count = shape[-1], 4096 + shape[-1], 0
    starts, stops, labels = np.empty(capacity, np.int64), np.empty(capacity, np.int64), np.empty(capacity, flat.dtype)
    changes, busy, words = np.empty(width + 9, np.int64), np.empty(width, np.int64), np.zeros(width // 8 + 1, np.int64)
    differs = words.view(np.uint8)
    for row in range(len(flat) // max(width, 1)):
        line, found, marked = flat[row * width : (row + 1) * width], 0, 0
        is_busy = differs[0] = line[0] != 0
        for pixel in range(width - 1):
            differs[pixel + 1] = changed = line[pixel + 1] != line[pixel]
            is_busy |= changed
        if not is_busy:
            continue
        for word in range(len(words)):
            busy[marked] = word
            marked += words[word] != 0
        for index in range(marked):
            for byte in range(8):
                changes[found] = 8 * busy[index] + byte
                found += words[busy[index]] >> 8 * byte & 1
        changes[found] = width
        if count + found > capacity:
            capacity *= 4
            starts, stops, labels = _grown(starts, capacity), _grown(stops, capacity), _grown(labels, capacity)
        first, stride, rest, last = 1, width + 2, row, 0
        for axis in range(len(shape) - 2, -1, -1):
            first += (rest % shape[axis] + 1) * stride
            stride, rest = stride * (shape[axis] + 2), rest // shape[axis]
        for index in range(found):
            label = min(line[changes[index]], top)
            count -= label == last
            starts[count] = starts[count] if label == last else first + changes[index]
            stops[count], labels[count], last = first + changes[index + 1], label, label
            count += label != 0
    return starts[:count], stops[:count], labels[:count]


@compiled
def _grown(values: np.ndarray, capacity: int) -> np.ndarray:
    larger = np.empty(capacity, values.dtype)
    for index in range(len(values)):
        larger[index] = values[index]
    return larger


@compiled
def _paint(flat: np.ndarray, starts: np.ndarray, stops: np.ndarray, labels: np.ndarray) -> None:
    for run in range(len(starts)):
        label = labels[run]
        for pixel in range(np.uint64(starts[run]), np.uint64(stops[run])):
            flat[pixel] = label


@compiled
def _paint_across(flat: np.ndarray, firsts: np.ndarray, lengths: np.ndarray, labels: np.ndarray, step: int) -> None:
    for run in range(len(firsts)):
        for index in range(lengths[run]):
            flat[firsts[run] + index * step] = labels[run]
