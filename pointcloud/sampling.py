"""Clouds drawn from masks."""

import numpy as np


def sample_cloud(mask: np.ndarray, rng: np.random.Generator, density: float = 1, noise: float = 0) -> np.ndarray:
    """(x, y) points that fill a mask: one anywhere in each pixel, thinned to `density`, moved by Gaussian `noise`."""
    pixels = np.argwhere(mask)[:, ::-1]
    pixels = pixels[rng.random(len(pixels)) < density]
    return pixels + rng.uniform(-0.5, 0.5, pixels.shape) + rng.normal(0, noise, pixels.shape)


def varied_cloud(mask: np.ndarray, rng: np.random.Generator) -> np.ndarray:
    """A cloud for training: two in five are whole jittered grids, the rest thinned and noisy."""
    if rng.random() < 0.4:
        return sample_cloud(mask, rng)
    least = min(1, max(0.15, 400 / max(1, int(mask.sum()))))
    return sample_cloud(mask, rng, least ** rng.triangular(0, 0.75, 1), rng.uniform(0, 0.7))
