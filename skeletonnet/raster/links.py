"""Which pixels of a thin image are joined, in any number of dimensions."""

from functools import lru_cache
from itertools import combinations, product

import numpy as np

from skeletonnet.compiled import compiled
from skeletonnet.graph import join

from .runs import strides


def link(flat: np.ndarray, pixels: np.ndarray, shape: tuple[int, ...], is_thin: bool = False) -> np.ndarray:
    """The (E, 2) steps between neighbours of one label, as rows of `pixels`: all set pixels of the padded, flat image.

    A step is left out if, within some 2×2 (×2...) block, shorter steps already join its ends. That makes no false
    loop where a line turns a corner. It is quicker to know that the image `is_thin`: only its ends are simple.
    """
    return _link(flat, pixels, *_blocks(shape), is_thin)


@lru_cache(maxsize=64)
def _blocks(shape: tuple[int, ...]) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
    corners, pairs, directions = _pairs(len(shape))
    return corners @ strides(shape), pairs, directions


@lru_cache
def _pairs(ndim: int) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
    """A block's corners; their pairs, shortest first; and where the pairs of each direction begin among those."""
    corners = np.array(list(product((0, 1), repeat=ndim)))
    steps = {pair: corners[pair[1]] - corners[pair[0]] for pair in combinations(range(len(corners)), 2)}
    pairs = sorted(steps, key=lambda pair: (abs(steps[pair]).sum(), tuple(-steps[pair]), pair))
    turns = np.diff([steps[pair] for pair in pairs], axis=0).any(axis=1)
    return corners, np.array(pairs), np.flatnonzero([True, *turns, True])


@compiled
def _link(
    flat: np.ndarray, pixels: np.ndarray, corners: np.ndarray, pairs: np.ndarray, directions: np.ndarray, is_thin: bool
) -> np.ndarray:
    """`corners` are the flat offsets within a block; the rest is from `_pairs`."""
    count, ways = len(pixels), len(directions) - 1
    edges, found = np.empty((count * ways + 1, 2), np.int32), 0
    for way in range(ways):
        step, first = corners[pairs[directions[way], 1]] - corners[pairs[directions[way], 0]], found
        for index in range(count):
            edges[found, 0], edges[found, 1] = index, way
            found += flat[pixels[index] + step] == flat[pixels[index]]
        target = 0
        for edge in range(first, found):
            while pixels[target] < pixels[edges[edge, 0]] + step:
                target += 1
            edges[edge, 1] = target
    degrees, leaders, kept = np.zeros(count, np.int32), np.empty(len(corners), np.int32), 0
    for edge in range(found):
        degrees[edges[edge, 0]] += 1
        degrees[edges[edge, 1]] += 1
    for edge in range(found):
        a, b, is_needed = edges[edge, 0], edges[edge, 1], True
        if degrees[a] + degrees[b] > 4 or not is_thin:  # in a thin image, only at a junction is a step spare
            is_needed = _is_needed(flat, pixels[a], pixels[b], corners, pairs, leaders)
        edges[kept, 0], edges[kept, 1] = a, b
        kept += is_needed
    return edges[:kept]


@compiled
def _is_needed(flat: np.ndarray, a: int, b: int, corners: np.ndarray, pairs: np.ndarray, leaders: np.ndarray) -> bool:
    """Whether the step between two pixels is in the shortest spanning tree of each block that holds them both."""
    for own in range(len(pairs)):
        if corners[pairs[own, 1]] - corners[pairs[own, 0]] == b - a:
            origin = a - corners[pairs[own, 0]]
            for corner in range(len(corners)):
                leaders[corner] = corner
            for pair in range(own + 1):
                first, second = pairs[pair, 0], pairs[pair, 1]
                is_set = flat[origin + corners[first]] == flat[a] == flat[origin + corners[second]]
                if is_set and not join(leaders, first, second) and pair == own:
                    return False
    return True
