"""The cavities that a volume keeps: their walls, and how the closed sheets that thinning leaves of those are opened."""

import numpy as np

from skeletonnet.compiled import compiled
from skeletonnet.graph import join

from .holes import find_holes
from .runs import Runs, listed, rows_before, strides
from .topology import SHEET, role, sides, surroundings


def walls(runs: Runs, flat: np.ndarray) -> np.ndarray:
    """The voxels that face a cavity of their own label, in the padded and flattened volume. Some come twice."""
    order, starts, stops = runs.apart()
    gaps = find_holes(starts, stops, rows_before(runs.shape, False))[0]
    firsts = runs.stops[order][gaps]
    sizes = starts[gaps + 1] - stops[gaps]
    hollow = listed(firsts, firsts + sizes).astype(np.int64)
    values = np.repeat(flat[firsts - 1], sizes)
    faces = [way * step for step in strides(runs.shape) for way in (-1, 1)]
    return np.concatenate([hollow[flat[hollow + face] == values] + face for face in faces])


def pierce(flat: np.ndarray, voxels: np.ndarray, shape: tuple[int, ...]) -> None:
    """Clear one voxel for each cavity of each label, in the padded and flattened volume. `voxels` are all of theirs."""
    order = np.argsort(flat[voxels], kind="stable")
    for own in np.split(voxels[order].astype(np.int64), np.flatnonzero(np.diff(flat[voxels[order]])) + 1):
        is_apart = np.diff(own) > 1
        starts = own[np.append(True, is_apart)]
        stops = own[np.append(is_apart, True)] + 1
        gaps, holes, sizes = find_holes(starts, stops, rows_before(shape, False))
        regions = np.zeros(len(starts) + 1, np.int64)
        regions[gaps + 1] = holes + 1
        _pierce(flat, own, strides(shape), starts, stops, regions, np.arange(len(sizes) + 1))


@compiled
def _pierce(
    flat: np.ndarray,
    voxels: np.ndarray,
    steps: tuple[int, ...],
    starts: np.ndarray,
    stops: np.ndarray,
    regions: np.ndarray,
    leaders: np.ndarray,
) -> None:
    """A voxel goes only if it parts two regions that are still apart. Any other would leave a tunnel.

    `regions` numbers the background before each run and after the last: 0 outside. `leaders` unites those.
    """
    for voxel in voxels:
        around = surroundings(flat, voxel, steps, flat[voxel])
        if role(around) != SHEET or sides(around) != 2:
            continue
        first = -1
        for face in range(6):
            beside = voxel + steps[face // 2] * (2 * (face % 2) - 1)
            gap = np.searchsorted(starts, beside, "right")
            if gap and beside < stops[gap - 1]:
                continue
            if first < 0:
                first = regions[gap]
            elif join(leaders, first, regions[gap]):
                flat[voxel] = 0
                break
