"""Fill the holes of a mask or label image that are noise, and the cavities and tiny tunnels of a volume."""

from typing import NamedTuple

import numpy as np

from skeletonnet.compiled import compiled, read_only

from .runs import Runs, connect, coordinates, rows_before, scan
from .tunnels import plug

PINHOLE = 8  # pixels
_WALL = 5.0  # times a pinhole's area


class Repaired(NamedTuple):
    """A shape with its holes filled."""

    runs: Runs
    ids: np.ndarray  # its image, with a mask as bytes
    filled: int  # how many holes went
    hollow: np.ndarray  # the labels that still have a hole, or in a volume a cavity


def repair(runs: Runs, ids: np.ndarray, largest: float | None, spacing: tuple[float, ...]) -> Repaired:
    """As `fill`, and a volume also loses its tiny tunnels."""
    runs, holes, hollow = fill(runs, ids, largest)
    ids = runs.image()
    if ids.ndim == 2 or largest == 0:
        return Repaired(runs, ids, holes, hollow)
    runs, openings = plug(runs, ids, spacing, np.inf if largest is None else largest)
    if not openings:
        return Repaired(runs, ids, holes, hollow)
    # A plug may shut in a pocket. Several of them in one tunnel are one hole.
    runs, pockets, hollow = fill(runs, ids, largest)
    return Repaired(runs, runs.image() if pockets else ids, holes + max(openings - pockets, 1), hollow)


def fill(runs: Runs, ids: np.ndarray, largest: float | None) -> tuple[Runs, int, np.ndarray]:
    """Fill each hole of up to `largest` pixels that lies within one label. `runs` are those of `ids`.

    With None, a volume loses all its cavities, and a plane its pinholes. A pinhole has at most `PINHOLE` pixels, and
    borders on a solid square of its object with five times its area.

    Returns
    -------
    runs : Runs
    count : int
        How many holes were filled.
    hollow : ndarray
        The labels that still have a hole.
    """
    if largest is True or (largest is not None and not largest >= 0):
        raise ValueError(f"fill_holes is the area of the largest hole to fill, in pixels, not {largest!r}.")
    only_pinholes = largest is None and ids.ndim == 2
    order, starts, stops = runs.apart()
    gaps, holes, sizes = find_holes(starts, stops, rows_before(runs.shape, False))
    if not len(gaps):
        return runs, 0, runs.labels[:0]
    if not isinstance(order, slice):
        sizes[holes[order[gaps] + 1 != order[gaps + 1]]] = np.inf  # another label lies in it
        gaps = order[gaps]
    wanted = sizes <= (PINHOLE if only_pinholes else min(np.inf if largest is None else largest, ids.size))
    if only_pinholes and (asked := wanted[holes]).any():
        small = gaps[asked]
        cells, lengths = coordinates(runs.stops[small], runs.shape), runs.starts[small + 1] - runs.stops[small]
        wanted = _beside_squares(_as_ids(ids), cells, lengths, holes[asked], sizes, runs.labels[small])
    filled, count = gaps[wanted[holes]], int(np.count_nonzero(wanted))
    hollow = runs.labels[gaps[~wanted[holes]]]
    if not count:
        return runs, 0, hollow
    begins, ends = np.ones((2, len(runs.starts)), bool)
    ends[filled] = begins[filled + 1] = False
    return Runs(runs.starts[begins], runs.stops[ends], runs.labels[begins], runs.shape), count, hollow


def fill_holes(ids: np.ndarray, largest: float | None) -> tuple[np.ndarray, int]:
    """The image that `fill` leaves, with a mask as bytes, and how many holes went."""
    runs, count, _ = fill(scan(ids), ids, largest)
    return runs.image(), count


def _as_ids(ids: np.ndarray) -> np.ndarray:
    return read_only(np.ascontiguousarray(ids.view(np.uint8) if ids.dtype == bool else ids))


@compiled
def find_holes(starts: np.ndarray, stops: np.ndarray, shifts: np.ndarray) -> tuple[np.ndarray, ...]:
    """The background between sorted runs that does not reach the outside.

    Returns
    -------
    gaps : int ndarray
        The runs that a hole follows.
    holes : int ndarray
        For each of those, the number of its hole.
    sizes : float ndarray
        How many pixels each hole has.
    """
    count = len(starts)
    lefts, rights = np.empty(count + 1, np.int64), np.empty(count + 1, np.int64)
    lefts[0], rights[count] = -(2**61), 2**61
    for run in range(count):
        rights[run], lefts[run + 1] = starts[run], stops[run]
    leaders = connect(lefts, rights, shifts, 0 * count)[0]  # a gap that runs on into the next row is on the border
    gaps, holes, sizes = np.empty(count, np.int64), np.empty(count, np.int64), np.empty(count)
    found = numbered = 0
    for gap in range(1, count):
        if leaders[gap] == gap:
            leaders[gap], sizes[numbered] = -1 - numbered, 0
            numbered += 1
        if leaders[gap]:
            gaps[found], holes[found] = gap - 1, -1 - leaders[gap if leaders[gap] < 0 else leaders[gap]]
            sizes[holes[found]] += rights[gap] - lefts[gap]
            found += 1
    return gaps[:found], holes[:found], sizes[:numbered]


@compiled
def _beside_squares(
    ids: np.ndarray, cells: np.ndarray, lengths: np.ndarray, holes: np.ndarray, sizes: np.ndarray, labels: np.ndarray
) -> np.ndarray:
    """Which holes touch a large enough square of their label. Each gap starts at one of `cells`."""
    found, top_label = np.zeros(len(sizes), np.bool_), 1 if ids.itemsize == 1 else 2**31
    for gap in range(len(holes)):
        row, first, side = cells[gap, 0], cells[gap, 1], int(np.ceil(np.sqrt(_WALL * sizes[holes[gap]])))
        for top in range(max(row - side, 0), min(row + 1, ids.shape[0] - side) + 1):
            for left in range(max(first - side, 0), min(first + lengths[gap], ids.shape[1] - side) + 1):
                solid = 0
                while (
                    not found[holes[gap]]
                    and min(ids[top + solid // side, left + solid % side], top_label) == labels[gap]
                ):
                    solid += 1
                    found[holes[gap]] = solid == side * side
    return found
