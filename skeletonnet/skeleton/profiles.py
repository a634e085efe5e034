"""Widths of lines in a grey image: the full width at half depth of the profile across each."""

from dataclasses import replace

import cv2
import numpy as np

from skeletonnet.compiled import compiled, inlined

from .paths import Paths, changes
from .smoothing import blur

_STEP = 0.5  # pixels between the samples of a profile
_REACH = 60  # samples on each side
_WIDEST = 36  # samples: the largest half width
_POINTS_AT_ONCE = 30_000  # OpenCV samples fewer than 32,767 rows a call
_NEIGHBOURS = 6  # points on each side, over which widths are voted on


def measure_profiles(paths: Paths, metric: np.ndarray, image: np.ndarray) -> Paths:
    """The paths with the radii of the dark lines that they follow in a float32 `image`."""
    if not len(paths):
        return paths
    along = blur(changes(paths.points, paths.offsets), paths.offsets) @ metric + 1e-9
    normals = (along[:, ::-1] * [1, -1] / np.linalg.norm(along, axis=1, keepdims=True)) @ np.linalg.inv(metric)
    stride = _STEP * np.linalg.norm(metric, axis=1).max() ** 0.5
    profiles = np.concatenate(
        [
            _sampled(
                image, paths.points[start : start + _POINTS_AT_ONCE], stride * normals[start : start + _POINTS_AT_ONCE]
            )
            for start in range(0, len(normals), _POINTS_AT_ONCE)
        ]
    )
    radii = np.maximum(stride * _half_widths(profiles, paths.offsets), 0.5)
    nodes = np.zeros(len(paths.degrees))
    np.maximum.at(nodes, paths.ends, radii[paths.end_points])
    radii[paths.end_points] = nodes[paths.ends]
    return replace(paths, radii=radii)


def _sampled(image: np.ndarray, points: np.ndarray, steps: np.ndarray) -> np.ndarray:
    across = np.arange(-_REACH, _REACH + 1, dtype=np.float32)
    rows, cols = points.T[..., None].astype(np.float32) + steps.T[..., None].astype(np.float32) * across
    if max(image.shape) >= 2**15 - 1:  # past OpenCV's limit
        from scipy.ndimage import map_coordinates

        return map_coordinates(image, [rows, cols], order=1, mode="nearest")
    return cv2.remap(image, cols, rows, cv2.INTER_LINEAR, borderMode=cv2.BORDER_REPLICATE)


@compiled
def _half_widths(profiles: np.ndarray, offsets: np.ndarray) -> np.ndarray:
    """In samples. `profiles` has a row for each point; each is averaged with its neighbours along the branch."""
    raw, result, mean = np.empty(len(profiles)), np.empty(len(profiles)), np.empty(profiles.shape[1])
    sums = np.zeros(profiles.shape[1] + 1)
    for branch in range(len(offsets) - 1):
        first, stop = offsets[branch], offsets[branch + 1]
        for row in range(first, stop):
            mean[:] = 0
            for other in range(max(first, row - 3), min(stop, row + 4)):
                for k in range(len(mean)):
                    mean[k] += profiles[other, k]
            for k in range(len(mean)):
                sums[k + 1] = sums[k] + mean[k]
            raw[row] = _half_width(mean, sums)
        for row in range(first, stop):  # a median, since a crossing line spoils a few profiles altogether
            result[row] = np.median(raw[max(first, row - _NEIGHBOURS) : min(stop, row + _NEIGHBOURS + 1)])
    return result


@inlined
def _mean(sums: np.ndarray, way: int, near: int, far: int) -> float:
    """Of the samples from `near` up to `far`, counted from the middle in one direction."""
    start = _REACH + near if way > 0 else _REACH - far + 1
    return (sums[start + far - near] - sums[start]) / (far - near)


@compiled
def _half_width(profile: np.ndarray, sums: np.ndarray) -> float:
    """Find the bar that is darkest beside both of its flanks, and then where each side is halfway up to its flank."""
    best, half = -np.inf, 1
    for trial in range(1, _WIDEST + 1):
        near, far = trial + 1, trial + 1 + max(4, trial // 3)
        contrast = min(_mean(sums, 1, near, far), _mean(sums, -1, near, far)) - _mean(sums, 1, -trial, trial + 1)
        if contrast * trial**0.1 > best:
            best, half = contrast * trial**0.1, trial
    floor, total = np.inf, 0.0
    window = max(1, half // 2)
    for start in range(-half, half - window + 2):
        floor = min(floor, _mean(sums, 1, start, start + window))
    for way in (-1, 1):
        near = min(half + 2 + half // 4, _REACH - 8)
        level, edge = (floor + _mean(sums, way, near, min(near + max(4, half // 3), _REACH))) / 2, near
        while edge > -half and profile[_REACH + way * edge] > level:
            edge -= 1
        below, above = profile[_REACH + way * edge], profile[_REACH + way * (edge + 1)]
        total += edge + min(max((level - below) / max(above - below, 1e-12), 0.0), 1.0)
    return max(total / 2, 0.0)
