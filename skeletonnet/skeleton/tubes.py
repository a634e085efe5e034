"""Find the middle of a volume's tubes to a fraction of a voxel."""

import numpy as np

from .paths import Paths
from .smoothing import blur, relax_junctions, smooth
from .tips import advance_tips
from .widths import centre

_ROUNDS = 2  # a section is cut across the line, so each better line gives better sections
_ROUGH = 0.11  # voxels by which the radius wavers along a tube whose surface is off by half a voxel
_TELLING = 20  # points; a shorter branch does not show how rough its object is
_STRONGEST = 7.0  # times the usual smoothing, for such a tube
_WIDE = 2.5  # voxels; a wider tube cannot bend as tightly, and is smoothed more


def centre_tubes(paths: Paths, metric: np.ndarray, ids: np.ndarray) -> Paths:
    """Centre smoothed lines on their sections again, and smooth them as much as their object's surface is rough."""
    for done in range(_ROUNDS):
        paths = centre(smooth(paths, metric) if done else paths, metric, ids)
    wavering = np.minimum(abs(paths.radii - blur(paths.radii[:, None], paths.offsets, 16)[:, 0]), 2 * _ROUGH)
    pieces, is_long = paths.pieces[paths.ends[:, 0]], (paths.sizes > _TELLING)[paths.owners]
    sums = (np.bincount(pieces[paths.owners], values * is_long) for values in (wavering, 1.0))
    roughness = (next(sums) / np.maximum(next(sums), 1))[pieces]
    radii = np.add.reduceat(paths.radii, paths.offsets[:-1]) / paths.sizes
    strength = np.maximum(_STRONGEST * np.minimum(roughness / _ROUGH, 1) ** 2, np.clip(radii / _WIDE, 1, 8) ** 2)
    return smooth(advance_tips(relax_junctions(paths), metric, ids), metric, strength, span=0.5)
