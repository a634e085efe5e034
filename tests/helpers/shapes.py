"""Shapes with known centre lines, in 2D and 3D."""

import numpy as np


def tubes(shape, *segments, spacing=1):
    """Straight strokes with round ends. Each is (start, end, radius), in physical units and the array's order."""
    places, mask = np.moveaxis(np.indices(shape, np.float32), 0, -1) * np.float32(spacing), np.zeros(shape, bool)
    for start, end, radius in segments:
        offsets, along = places - np.float32(start), np.subtract(end, start, dtype=np.float32)
        share = np.clip(offsets @ along / max(along @ along, 1e-9), 0, 1)
        mask |= np.linalg.norm(offsets - share[..., None] * along, axis=-1) <= radius
    return mask


def towards(degrees, length=1.0):
    """A step in (row, column)."""
    return length * np.array([np.sin(np.radians(degrees)), np.cos(np.radians(degrees))])


def degrees_of(skeleton):
    return sorted(skeleton.paths.degrees.tolist())
