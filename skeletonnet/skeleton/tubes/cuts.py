"""The section at each point of a volume's lines, and which of them to believe."""

from typing import NamedTuple, Self

import numpy as np

from skeletonnet.compiled import compiled
from skeletonnet.raster.clearance import balls_at
from skeletonnet.raster.sections import COARSE, cut_sections

from ..paths import Paths, grain_of, headings_of
from .forks import in_forks

# How far a section is followed: so many voxels, and so many radii of its ball more.
_ALONE = 16.0, 8.0  # enough for a tube that is more than eight times as broad as it is thick
_IN_FORK = 6.0, 2.0  # enough for two tubes side by side; any further runs along another branch
_OFF_CENTRE = 0.6  # radii; a centroid that lies further off is that of a bend, or of a neighbour
_WAVERING = 0.1, 0.25  # voxels by which radii waver on a smooth tube, and where its surface is off by half a voxel


class Cuts(NamedTuple):
    """A row for each point of some paths. `Sections` explains the columns that it has too."""

    radii: np.ndarray
    spreads: np.ndarray
    centroids: np.ndarray
    foci: np.ndarray
    is_whole: np.ndarray
    is_own: np.ndarray  # it shows this tube alone, and all of it
    is_central: np.ndarray  # and its centroid lies in the body of the tube
    headings: np.ndarray  # true unit vectors
    wavering: np.ndarray  # how much the radii of the point's object change from one section to those nearby

    def take(self, rows: np.ndarray) -> Self:
        """These rows."""
        return type(self)(*(column.take(rows, axis=0) for column in self))

    def roughness(self) -> np.ndarray:
        """For each point, from 0 if its object's surface is smooth, to 1 if it is off by half a voxel or more."""
        smooth, rough = _WAVERING
        return np.clip((self.wavering - smooth) / (rough - smooth), 0, 1)


def cut_across(paths: Paths, columns: float, metric: np.ndarray, ids: np.ndarray, open_border: bool) -> Cuts:
    """Cut across each point, with so many `columns` to a radius. The paths' radii are those of balls."""
    headings = headings_of(paths.points, paths.offsets, metric)
    labels = paths.labels[paths.owners]
    is_shared = in_forks(paths, headings, metric)
    reaches = np.where(is_shared, _IN_FORK[0] + _IN_FORK[1] * paths.radii, _ALONE[0] + _ALONE[1] * paths.radii)
    grids = paths.radii / np.where(is_shared, COARSE, columns)
    sections = cut_sections(ids, paths.points, headings, grids, reaches, labels, metric)

    shifts = (sections.centroids - paths.points) @ metric
    off_centre = np.sqrt(np.einsum("ij,ij->i", shifts, shifts))
    is_own = sections.is_whole & ~is_shared & (off_centre < _OFF_CENTRE * sections.radii + grain_of(metric) / 2)
    if open_border:
        is_own &= ~sections.meets_frame
    # The centroid of two tubes that touch lies in the neck between them, and that of a crescent in its hollow.
    is_central = is_own.copy()
    moved = np.flatnonzero(is_own & (off_centre > 0.5))
    is_central[moved] = balls_at(ids, sections.centroids[moved], labels[moved], metric) >= paths.radii[moved]

    pieces = paths.pieces[paths.ends[:, 0]]
    wavering = _wavering(sections.radii, is_own, paths.offsets, pieces)[pieces[paths.owners]]
    return Cuts(
        sections.radii,
        sections.spreads,
        sections.centroids,
        sections.foci,
        sections.is_whole,
        is_own,
        is_central,
        headings,
        wavering,
    )


@compiled
def _wavering(radii: np.ndarray, is_own: np.ndarray, offsets: np.ndarray, pieces: np.ndarray) -> np.ndarray:
    """For each piece, how far a radius lies on average from the mean of those two points before and after it."""
    sums = np.zeros(pieces.max() + 1)
    counts = np.zeros(pieces.max() + 1)
    for branch in range(len(pieces)):
        for row in range(offsets[branch] + 2, offsets[branch + 1] - 2):
            if is_own[row - 2] and is_own[row] and is_own[row + 2]:
                change = abs(radii[row] - (radii[row - 2] + radii[row + 2]) / 2)
                sums[pieces[branch]] += min(change, 2 * _WAVERING[1])  # more is the tube's shape, and no noise
                counts[pieces[branch]] += 1
    return sums / np.maximum(counts, 1)
