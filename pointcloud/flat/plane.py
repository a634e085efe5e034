"""The plane of a flat cloud."""

import numpy as np

from skeletonnet.skeleton.transform import Transform

_FLATNESS = 0.12  # the most thickness, as a share of the cloud's narrower width
_ON_PLANE = 90  # percent of the points; the rest may be strays
_FEWEST_LOST = 8  # points


class NotFlat(ValueError):
    """A cloud has depth, or a part that leaves its plane."""


def flatten(points: np.ndarray) -> tuple[np.ndarray, Transform, float]:
    """The points as (N, 2) coordinates in their plane, without strays off it; that plane; and how far off it they lie.

    Raises
    ------
    NotFlat
        If more than strays would be lost.
    """
    if points.shape[1] == 2:
        return points, Transform(np.zeros(2), np.eye(2)), 0.0
    centre = np.median(points, axis=0)
    offsets = points - centre
    misfit = np.einsum("ij,ij->i", offsets, offsets)
    for share in (_ON_PLANE, 75, _ON_PLANE):  # strays would tilt a single fit
        close = offsets[misfit <= np.percentile(misfit, share)]
        middle = close.mean(axis=0)
        normal, narrow, _ = np.linalg.eigh(close.T @ close / len(close) - np.outer(middle, middle))[1].T
        misfit = np.abs(offsets @ normal - middle @ normal)
    thickness = np.percentile(misfit, _ON_PLANE)
    width = np.percentile(np.abs(offsets @ narrow - middle @ narrow), _ON_PLANE)
    rounding = 1e-9 * np.abs(centre).max()
    if thickness > _FLATNESS * width + rounding:
        raise NotFlat(f"The cloud is not flat: it is {thickness / max(width, thickness):.0%} as thick as it is wide.")
    on_plane = misfit <= 4 * thickness + 0.02 * width + rounding
    if _keep_company(offsets[~on_plane], offsets):
        raise NotFlat("The cloud is not flat: a part of it leaves its plane.")
    # The plane's axes follow x and y as far as they can, so a level cloud gives what its 2D copy does.
    first = np.eye(3)[0 if abs(normal[0]) < 0.9 else 1]
    first = first - (first @ normal) * normal
    first /= np.linalg.norm(first)
    second = np.cross(normal, first)
    basis = np.array([first, second * np.sign(second[np.abs(second).argmax()])])
    flat = offsets[on_plane] @ basis.T
    return flat, Transform(centre + (middle @ normal) * normal, basis), thickness * (thickness > rounding)


def _keep_company(some: np.ndarray, points: np.ndarray) -> bool:
    """Whether several of `some` lie about as close together as the points do, and so are no strays."""
    if len(some) < _FEWEST_LOST:
        return False
    from scipy.spatial import KDTree

    step = 1 + len(points) // 100_000
    sample = np.unique(points[::step], axis=0)
    usual = np.median(KDTree(sample).query(sample[:: 1 + len(sample) // 500], 5)[0][:, -1]) / np.sqrt(step)
    some = np.unique(some[:1_000_000], axis=0)
    close = KDTree(some).query(some[:: 1 + len(some) // 20_000], 5)[0][:, -1] < 2.5 * usual
    return bool(close.sum() >= _FEWEST_LOST)
