"""Run a network on an image of any size, in overlapping tiles of one size.

CoordConv and global pooling make an output depend on its tile, so a network must see the size that it learnt on.
"""

from collections.abc import Iterator, Sequence
from itertools import islice, product

import numpy as np

from .network import Arrays, Run

Window = tuple[slice, slice]

_PIXELS_AT_ONCE = 2**16


def windows(shape: Sequence[int], tile: int, overlap: int = 0) -> list[Window]:
    """Evenly spaced tiles that cover an image. Along a shorter side, or with a `tile` of 0, they span all of it."""

    def along(side: int) -> list[slice]:
        if not tile or side <= tile:
            return [slice(0, side)]
        count = -(-(side - overlap) // (tile - overlap))
        return [slice(start, start + tile) for start in np.linspace(0, side - tile, count).round().astype(int).tolist()]

    return list(product(along(shape[0]), along(shape[1])))


def is_blank(inputs: Arrays, window: Window) -> bool:
    """Whether a tile shows nothing at all."""
    return all(plane[window].min() == plane[window].max() for plane in inputs.values())


def outputs(inputs: Arrays, chosen: Sequence[Window], run: Run) -> Iterator[tuple[Window, Arrays]]:
    """The network's (h, w) maps for each of these tiles, computed a few at a time."""
    waiting = iter(chosen)
    size = max(1, _PIXELS_AT_ONCE // inputs["image"][chosen[0]][..., 0].size) if chosen else 1
    while batch := list(islice(waiting, size)):
        results = run({name: np.stack([plane[window] for window in batch]) for name, plane in inputs.items()})
        for index, window in enumerate(batch):
            yield window, {name: result[index, ..., 0] for name, result in results.items()}


def blend(inputs: Arrays, run: Run, names: Sequence[str], tile: int, overlap: int) -> Arrays:
    """Whole maps of the named outputs. Each tile fades out towards its edges, so there are no seams."""
    shape = inputs["image"].shape[:2]
    maps = {name: np.zeros(shape, np.float32) for name in names}
    every = windows(shape, tile, overlap)
    fades, totals = [], []
    for axis, side in enumerate(shape):
        steps = np.arange(every[0][axis].stop, dtype=np.float32) + 0.5
        fades.append(np.minimum(np.minimum(steps, steps[::-1]) / max(overlap, 1), 1) ** 3)
        totals.append(np.zeros(side, np.float32))
        for start in {window[axis].start for window in every}:
            totals[axis][start : start + len(steps)] += fades[axis]
    shown = [window for window in every if len(every) == 1 or not is_blank(inputs, window)]
    for window, results in outputs(inputs, shown, run):
        weights = np.outer(fades[0] / totals[0][window[0]], fades[1] / totals[1][window[1]])
        for name in names:
            maps[name][window] += weights * results[name]
    return {name: np.minimum(one, 1, out=one) for name, one in maps.items()}
