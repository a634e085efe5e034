"""Samples that need no download: a mask, a volume, a cloud and a polygon."""

from __future__ import annotations

from pathlib import Path
from typing import Any

import numpy as np

from skeletonnet.io.images import read_mask
from skeletonnet.raster.balls import fill_balls


def horse() -> np.ndarray:
    """A (328, 400) boolean silhouette of a horse. By Andreas Preuss, CC0, as scikit-image distributes it.

    Returns
    -------
    (328, 400) bool ndarray

    Examples
    --------
    >>> print(horse().sum())
    43412
    """
    return read_mask(Path(__file__).with_name("horse.png"))


def airways() -> np.ndarray:
    """A drawn tree of tubes that fork four times, as a (Z, Y, X) boolean volume.

    Examples
    --------
    >>> airways().shape
    (110, 100, 130)
    """
    limbs, shares = _limbs(4), np.linspace(0, 1, 60)[:, None, None]
    centres = (limbs[:, 0:3] + shares * (limbs[:, 3:6] - limbs[:, 0:3]))[..., ::-1].reshape(-1, 3) * 34 + (8, 50, 65)
    radii = np.tile(limbs[:, 6], len(shares)) * 55
    return fill_balls(np.zeros((110, 100, 130), np.uint8), centres, radii, np.ones(len(radii), np.int32)).view(bool)


def scanned_tree() -> np.ndarray:
    """The bark of a drawn tree about 3 m tall, as (N, 3) noisy points in metres. Its foot is the origin.

    Examples
    --------
    >>> scanned_tree().shape[1]
    3
    """
    rng, limbs = np.random.default_rng(0), _limbs(5)
    along = limbs[:, 3:6] - limbs[:, 0:3]
    own = np.repeat(np.arange(len(limbs)), (60_000 * limbs[:, 6] * np.linalg.norm(along, axis=1)).astype(int))
    outwards = np.cross(along[own], rng.normal(size=(len(own), 3)))
    outwards *= (limbs[own, 6] / np.linalg.norm(outwards, axis=1))[:, None]
    return limbs[own, :3] + rng.random((len(own), 1)) * along[own] + outwards + rng.normal(0, 0.002, (len(own), 3))


def river() -> Any:
    """A drawn river with a side channel, an island and a creek, as a Shapely polygon in metres of a UTM zone.

    Examples
    --------
    >>> len(river().interiors)
    2
    """
    import shapely

    def channel(x: np.ndarray, y: np.ndarray, width: float) -> Any:
        return shapely.LineString(np.column_stack([x + 500_000, y + 6_000_000])).buffer(width / 2)

    along = np.linspace(0, 1, 200)
    main = channel(3000 * along, 200 * np.sin(9 * along), 130) - shapely.Point(502_100, 6_000_030).buffer(18)
    side = channel(500 + 1250 * along, 200 - 370 * along + 420 * np.sin(np.pi * along), 40)
    return main | side | channel(2600 - 700 * along + 40 * np.sin(25 * along), 200 + 500 * along, 12)


def _limbs(forks: int) -> np.ndarray:
    """Each limb's start and end as (x, y, z), and its radius. The trunk is 1 long."""
    limbs, waiting = [], [(np.zeros(3), np.array([0.0, 0, 1]), np.array([1.0, 0, 0]), 0)]
    for start, heading, side, order in waiting:
        end = start + 0.74**order * heading
        limbs.append([*start, *end, 0.1 * 0.7**order])
        for turn in (0.55, -0.7) * (order < forks):
            waiting.append((end, np.cos(turn) * heading + np.sin(turn) * side, np.cross(heading, side), order + 1))
    return np.array(limbs)
