"""The plane of a flat cloud."""

import numpy as np

from skeletonnet.skeleton.transform import Transform

_FLATNESS = 0.12  # the most thickness, as a share of the cloud's narrower width
_ON_PLANE = 90  # percent of the points; the rest may be strays


def flatten(points: np.ndarray) -> tuple[np.ndarray, Transform]:
    """The points as (N, 2) coordinates in their plane, without those far off it, and where that plane lies.

    Raises
    ------
    ValueError
        If a 3D cloud is not flat.
    """
    if points.shape[1] == 2:
        return points, Transform(np.zeros(2), np.eye(2))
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
        raise ValueError(
            f"The cloud is not flat: it is {thickness / width:.0%} as thick as it is wide. "
            "Only 2D shapes have a skeleton here: cut out one flat part, or project the cloud onto a plane."
        )
    # The plane's axes follow x and y as far as they can, so a level cloud gives what its 2D copy does.
    first = np.eye(3)[0 if abs(normal[0]) < 0.9 else 1]
    first = first - (first @ normal) * normal
    first /= np.linalg.norm(first)
    second = np.cross(normal, first)
    basis = np.array([first, second * np.sign(second[np.abs(second).argmax()])])
    flat = offsets[misfit <= 4 * thickness + 0.02 * width + rounding] @ basis.T
    return flat, Transform(centre + (middle @ normal) * normal, basis)
