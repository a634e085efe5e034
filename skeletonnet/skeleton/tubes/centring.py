"""Smooth lines through the middle of tubes."""

from dataclasses import replace

import numpy as np

from skeletonnet.raster.deepening import deepened

from ..paths import Paths, grain_of, headings_of
from ..smoothing import at_nodes, step_of
from . import splines
from .cuts import Cuts
from .forks import meeting_points

# The spans of the splines. On long voxels the first grows with the root of their length.
_SMOOTH, _ROUGH = 1.5, 2.8  # voxels: the best on traced arteries, with smooth surfaces and with rough ones
_WIDE = 0.4  # radii more, since a wide tube cannot bend as tightly
_PROBE = 0.9  # voxels by which a ball must outgrow the largest that fits, to feel the walls on all sides
_PINNED = 1e15  # the weight of a point that must not move


def centred(paths: Paths, cuts: Cuts, metric: np.ndarray, ids: np.ndarray) -> Paths:
    """Lines through the centroids of the sections, with each junction where the axes of its branches meet."""
    middles = _middles(paths, cuts, metric, ids)
    weights = np.ones(len(middles))
    spans = _spans(paths, cuts, metric)
    free = splines.fit(middles, paths.offsets, weights, spans)
    ends = free[paths.end_points]
    nodes = at_nodes(paths, ends)
    if paths.at_junction.any():
        headings = headings_of(free, paths.offsets, metric)[paths.end_points]
        is_junction = paths.degrees > 2
        nodes[is_junction] = meeting_points(paths, ends, headings, metric)[is_junction]

    middles[paths.end_points] = nodes[paths.ends]
    weights[paths.end_points] = _PINNED
    points = splines.fit(middles, paths.offsets, weights, spans)
    points[paths.end_points] = nodes[paths.ends]
    return replace(paths, points=points)


def _middles(paths: Paths, cuts: Cuts, metric: np.ndarray, ids: np.ndarray) -> np.ndarray:
    """Each point's centroid; or where that is not to be believed, the thickest place beside it."""
    middles = cuts.centroids.copy()
    rows = np.flatnonzero(~cuts.is_central)
    labels = paths.labels[paths.owners[rows]]
    middles[rows] = deepened(ids, paths.points[rows], cuts.headings[rows], paths.radii[rows] + _PROBE, labels, metric)
    return middles


def _spans(paths: Paths, cuts: Cuts, metric: np.ndarray) -> np.ndarray:
    noise = _SMOOTH * np.sqrt(grain_of(metric)) + (_ROUGH - _SMOOTH) * cuts.roughness()
    radii = np.where(cuts.is_own, cuts.radii, paths.radii)
    return np.sqrt(noise**2 + (_WIDE * radii) ** 2) / step_of(metric)
