"""Clouds drawn from masks."""

from __future__ import annotations

import numpy as np


def sample_cloud(mask: np.ndarray, rng: np.random.Generator, density: float = 1, noise: float = 0) -> np.ndarray:
    """(x, y) points that fill a mask: one anywhere in each pixel, thinned to `density`, moved by Gaussian `noise`.

    Parameters
    ----------
    mask : (H, W) bool ndarray
    rng : numpy.random.Generator
    density : float
        The share of the points to keep.
    noise : float
        In pixels.

    Returns
    -------
    (N, 2) ndarray

    Examples
    --------
    >>> sample_cloud(np.ones((4, 5), bool), np.random.default_rng(0)).shape
    (20, 2)
    """
    pixels = np.argwhere(mask)[:, ::-1]
    pixels = pixels[rng.random(len(pixels)) < density]
    return pixels + rng.uniform(-0.5, 0.5, pixels.shape) + rng.normal(0, noise, pixels.shape)


def varied_cloud(mask: np.ndarray, rng: np.random.Generator) -> np.ndarray:
    """A cloud for training: two in five are whole jittered grids, the rest thinned and noisy."""
    if rng.random() < 0.4:
        return sample_cloud(mask, rng)
    least = min(1, max(0.15, 400 / max(1, int(mask.sum()))))
    return sample_cloud(mask, rng, least ** rng.triangular(0, 0.75, 1), rng.uniform(0, 0.7))
