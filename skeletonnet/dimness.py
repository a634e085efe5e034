"""Find the structures of a raw stack that one threshold would lose."""

import numpy as np

_DIM = 0.2  # of the way from the background to the cut: a structure this bright is plain to the eye
_NOISE = 4.0  # deviations of the background, which noise reaches in one voxel of 30,000
_LOST = 0.02  # of the foreground: less is a ghost or a speck
_SURELY_NOT = 0.03  # a map of probabilities has less on its background, and a raw stack scaled to 1 has more
_PROBED = 2000  # dim voxels that are followed uphill


def dim_structures(stack: np.ndarray, cut: float) -> float | None:
    """The usual peak of what stands clear of the background, but never rises to the cut; None if little does."""
    sample = stack.ravel()[:: 1 + stack.size // 100_003].astype(float)
    below = sample[sample <= cut]
    if cut <= 0 or not len(below):
        return None
    background = float(np.median(below))
    if stack.dtype.kind == "f" and cut == 0.5 and background < _SURELY_NOT:  # in probabilities, faint means absent
        return None
    deviation = 1.48 * float(np.median(abs(below - background)))
    floor = background + max(_DIM * (cut - background), _NOISE * deviation)
    if floor >= cut:
        return None
    dim = np.flatnonzero((stack > floor) & (stack <= cut))
    if not len(dim):
        return None
    cells = np.column_stack(np.unravel_index(dim[:: 1 + len(dim) // _PROBED], stack.shape))
    is_solid = _around(stack, cells, 1)[1].mean(axis=1) > (background + floor) / 2  # noise comes in lone voxels
    peaks = _peaks_above(stack, cells)
    is_lost = is_solid & (peaks <= cut)
    if len(dim) * is_lost.mean() <= _LOST * np.count_nonzero(stack > cut):
        return None
    return float(np.median(peaks[is_lost]))


def _peaks_above(stack: np.ndarray, cells: np.ndarray) -> np.ndarray:
    """The values at which climbs from these voxels end. From the rim of a blurred shape, they lead into it."""
    cells = cells.copy()
    peaks = stack[*cells.T]
    climbing = np.arange(len(cells))
    while len(climbing):
        around, values = _around(stack, cells[climbing], 2)
        cells[climbing] = around[np.arange(len(around)), values.argmax(axis=1)]
        has_risen = values.max(axis=1) > peaks[climbing]
        peaks[climbing] = values.max(axis=1)
        climbing = climbing[has_risen]
    return peaks


def _around(stack: np.ndarray, cells: np.ndarray, reach: int) -> tuple[np.ndarray, np.ndarray]:
    """For each voxel, those within so many steps along each axis, and their values."""
    steps = np.indices((2 * reach + 1,) * stack.ndim).reshape(stack.ndim, -1).T - reach
    around = (cells[:, None] + steps).clip(0, np.array(stack.shape) - 1)
    return around, stack[*np.moveaxis(around, -1, 0)]
