"""The radii of tubes: those of the circles with the areas of their sections."""

import numpy as np

from skeletonnet.raster.sections import least_radius

from ..paths import Paths, bridged
from ..smoothing import step_of
from . import splines
from .cuts import Cuts

_SPAN = 3.0  # voxels along which the count of a section's columns evens out
_NOISE = 2.0  # times the wavering: few radii stray further by chance, and none twice as far
_LEAST_WAVERING = 0.05  # voxels; even a tube along an axis has sections in whole voxels
_CORNERS = 0.35  # voxels by which a ball is too small on average, as it stops at the corners of voxels


def true_radii(paths: Paths, cuts: Cuts, metric: np.ndarray) -> np.ndarray:
    """The radius at each point, given those of the balls.

    Where a tube has no section of its own, as in a fork, it keeps the radius that it has nearby. That lies between
    its ball and the section that it shares.
    """
    balls = paths.radii + _CORNERS
    measured = bridged(cuts.radii, cuts.is_own, paths.offsets, balls)
    own = _without_noise(measured, paths, cuts, metric)
    nearby = bridged(own, cuts.is_own, paths.offsets, balls)
    shared = np.where(cuts.is_whole, cuts.radii, np.inf)
    radii = np.where(cuts.is_own, own, np.maximum(np.minimum(nearby, shared), balls))
    radii = np.maximum(radii, least_radius(metric))
    nodes = np.zeros(len(paths.degrees))
    np.maximum.at(nodes, paths.ends, radii[paths.end_points])
    radii[paths.end_points] = nodes[paths.ends]
    return radii


def _without_noise(radii: np.ndarray, paths: Paths, cuts: Cuts, metric: np.ndarray) -> np.ndarray:
    """Smoothed, but for what stands out of the noise, such as a stenosis."""
    ones = np.ones(len(radii))
    smooth = splines.fit(radii[:, None], paths.offsets, ones, _SPAN / step_of(metric) * ones)[:, 0]
    # Across thick slices the radius changes in steps, which are no detail.
    thickness = np.linalg.norm(cuts.headings @ metric.T, axis=1)
    detail = splines.fit(radii[:, None], paths.offsets, ones, (thickness - 1) / 2)[:, 0] - smooth
    noise = _NOISE * np.maximum(cuts.wavering, _LEAST_WAVERING)
    return smooth + detail * np.clip(abs(detail) / noise - 1, 0, 1)
