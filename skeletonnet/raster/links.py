"""Which pixels of a thin image are joined, in any number of dimensions."""

from functools import lru_cache
from itertools import product

import numpy as np

from skeletonnet.compiled import compiled
from skeletonnet.graph import adjacency

from .runs import strides

_LONGEST_CYCLE = 64  # edges; a false loop has three or four, and only a solid image has any longer


def link(flat: np.ndarray, pixels: np.ndarray, shape: tuple[int, ...]) -> np.ndarray:
    """The (E, 2) steps between neighbours of one label, as rows of `pixels`: all set pixels of the padded, flat image.

    Three pixels that all touch enclose nothing. So the longest step of each such false loop is left out, and the graph
    has exactly the loops of the image.
    """
    edges = _neighbours(flat, pixels, _steps(shape))
    return _without_false_loops(edges, *adjacency(edges, len(pixels)))


@lru_cache(maxsize=64)
def _steps(shape: tuple[int, ...]) -> np.ndarray:
    """To each later neighbour, shortest first."""
    steps = sorted(product((1, 0, -1), repeat=len(shape)), key=np.count_nonzero)
    return np.array([step for step in steps if step > (0,) * len(shape)]) @ strides(shape)


@compiled
def _neighbours(flat: np.ndarray, pixels: np.ndarray, steps: np.ndarray) -> np.ndarray:
    edges, found = np.empty((len(pixels) * len(steps) + 1, 2), np.int32), 0
    for step in steps:
        first, target = found, 0
        for index in range(len(pixels)):
            edges[np.uint64(found), 0] = index
            found += flat[np.uint64(pixels[index] + step)] == flat[pixels[index]]
        for edge in range(first, found):
            target = max(target, edges[edge, 0] + 1)
            while pixels[np.uint64(target)] < pixels[edges[edge, 0]] + step:
                target += 1
            edges[edge, 1] = target
    return edges[:found]


@compiled
def _without_false_loops(
    edges: np.ndarray, offsets: np.ndarray, neighbours: np.ndarray, links: np.ndarray
) -> np.ndarray:
    """Reduce the triangles by one another, as in persistent homology (Edelsbrunner et al. 2002).

    A cycle is its edges, last first, and then -1. Each that is new costs its last edge, and is kept in `cycles` at
    ``places[edge]``. The rest is from `adjacency`.
    """
    places, cycles, size = np.zeros(len(edges), np.int64), np.empty(6 * len(edges) + _LONGEST_CYCLE, np.int32), 1
    cycle, merged = np.empty(2 * _LONGEST_CYCLE, np.int32), np.empty(2 * _LONGEST_CYCLE, np.int32)
    for edge in range(len(edges)):
        a, b = edges[edge, 0], edges[edge, 1]
        for one in range(offsets[a], offsets[a + 1]):
            for other in range(offsets[b], offsets[b + 1]):
                if neighbours[one] != neighbours[other] or max(links[one], links[other]) > edge:
                    continue
                cycle[0], cycle[1], cycle[3] = edge, max(links[one], links[other]), -1
                cycle[2], length = min(links[one], links[other]), 3
                while 0 < length < _LONGEST_CYCLE and places[cycle[0]]:
                    mine, theirs, length = 0, places[cycle[0]], 0
                    while cycle[mine] >= 0 or cycles[theirs] >= 0:
                        x, y = cycle[mine], cycles[theirs]
                        merged[length], length, mine, theirs = (
                            max(x, y),
                            length + (x != y),
                            mine + (x >= y),
                            theirs + (y >= x),
                        )
                    merged[length] = -1
                    for index in range(length + 1):
                        cycle[index] = merged[index]
                if 0 < length < min(_LONGEST_CYCLE, len(cycles) - size):
                    places[cycle[0]] = size
                    for index in range(length + 1):
                        cycles[size], size = cycle[index], size + 1
    kept = 0
    for edge in range(len(edges)):
        edges[kept, 0], edges[kept, 1] = edges[edge, 0], edges[edge, 1]
        kept += places[edge] == 0
    return edges[:kept]
