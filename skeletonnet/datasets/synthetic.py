"""The built-in data set: random creatures, labelled by geometry."""

from __future__ import annotations

from functools import partial

import numpy as np

from skeletonnet.axis.proposal import Proposal
from skeletonnet.axis.scores import score_by_geometry
from skeletonnet.datasets.pairs import Pair, Sample, Splits, split_off
from skeletonnet.raster.balls import fill_balls

_LABEL_DETAIL = 0.35  # less than geometry's default, so that an untrained network has something to learn


def shape(seed: int | tuple[int, ...] = 0, size: int = 128) -> Sample:
    """A (size, size) mask of a body with curved limbs and a bumpy skin, and its skeleton.

    Parameters
    ----------
    seed : int or tuple of int
    size : int

    Returns
    -------
    mask, skeleton : (size, size) bool ndarray

    Examples
    --------
    >>> mask, skeleton = shape(0, size=64)
    >>> print(mask[skeleton].all())
    True
    """
    rng = np.random.default_rng(seed)
    discs = _limb(rng, np.array([*rng.normal(0, 0.05, 2), rng.uniform(0.09, 0.15)]), 0.5, taper=0.7)
    for _ in range(rng.integers(3, 7)):
        root = discs[rng.integers(len(discs))] * [1, 1, rng.uniform(0.4, 0.7)]
        discs = np.vstack([discs, _limb(rng, root, rng.uniform(0.25, 0.5), taper=0.5)])
    skin, angles = discs[rng.integers(len(discs), size=40)], rng.uniform(0, 2 * np.pi, 40)
    bumps = skin[:, :2] + skin[:, 2:] * np.column_stack([np.sin(angles), np.cos(angles)])
    discs = np.vstack([discs, np.column_stack([bumps, rng.uniform(0.008, 0.03, 40)])])

    low, high = (discs[:, :2] - discs[:, 2:]).min(axis=0), (discs[:, :2] + discs[:, 2:]).max(axis=0)
    zoom = 0.92 * size / (high - low).max()
    centres, radii = (discs[:, :2] - (low + high) / 2) * zoom + size / 2, np.maximum(discs[:, 2] * zoom, 1.5)
    mask = fill_balls(np.zeros((size, size), np.uint8), centres, radii, np.ones(len(radii), np.int32)).view(bool)
    proposal = Proposal(mask)
    return mask, proposal.draw(proposal.select(score_by_geometry(proposal.axis), 0.5, _LABEL_DETAIL)) != 0


def arrays(count: int, seed: int = 0, size: int = 128) -> Sample:
    """Masks and skeletons as two boolean (count, size, size) stacks, as `model.fit` takes them.

    Parameters
    ----------
    count, seed, size : int

    Returns
    -------
    masks, skeletons : (count, size, size) bool ndarray

    Examples
    --------
    >>> arrays(3, size=64)[0].shape
    (3, 64, 64)
    """
    masks, skeletons = zip(*(shape((seed, index), size) for index in range(count)), strict=True)
    return np.stack(masks), np.stack(skeletons)


def splits(count: int, seed: int = 0, size: int = 128) -> Splits:
    """The same shapes as pairs, drawn when they are needed, with a validation part.

    Parameters
    ----------
    count, seed, size : int

    Returns
    -------
    Splits

    Examples
    --------
    >>> [len(part) for part in splits(16)]
    [14, 2]
    """
    names = [f"synthetic-{size}-{seed}-{index}" for index in range(count)]
    return split_off([Pair(name, partial(shape, (seed, index), size), digest=name) for index, name in enumerate(names)])


def _limb(rng: np.random.Generator, root: np.ndarray, length: float, taper: float) -> np.ndarray:
    """Discs as (row, column, radius) along a curve that starts at the disc `root`."""
    along = np.linspace(0, 1, 120)
    heading = rng.uniform(0, 2 * np.pi) + rng.normal(0, 1) * along
    path = root[:2] + np.cumsum(np.column_stack([np.sin(heading), np.cos(heading)]), axis=0) * length / len(along)
    return np.column_stack([path, root[2] * (1 - (1 - taper) * along)])
