"""A skeleton as a graph of short straight edges, and the ways to make one."""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from .axis import Axis
from .branch import Branch


class Graph(NamedTuple):
    """Points as (row, column), with their radii (NaN where unknown) and labels, and (E, 2) edges."""

    points: np.ndarray
    radii: np.ndarray
    labels: np.ndarray
    edges: np.ndarray


def graph_of_pixels(image: np.ndarray) -> Graph:
    """The pixels of a thin boolean image, joined to their neighbours without making false loops."""
    padded = np.pad(image, 1)
    flat, width = padded.ravel(), padded.shape[1]
    pixels = np.flatnonzero(flat)
    right, left, below, above = (flat[pixels + step] for step in (1, -1, width, -width))
    allowed = {
        1: ~(above & flat[pixels - width + 1]),  # a 2×2 block keeps three of its sides
        width: below,
        width + 1: ~(right | below),  # a corner pixel already makes the turn
        width - 1: ~(left | below),
    }
    edges = []
    for step, wanted in allowed.items():
        sources = np.flatnonzero(wanted & flat[pixels + step])
        edges.append(np.column_stack([sources, np.searchsorted(pixels, pixels[sources] + step)]))
    points = np.column_stack(np.divmod(pixels, width)) - 1.0
    ones = np.ones(len(pixels), np.int32)
    return Graph(points, ones * np.nan, ones, np.concatenate(edges).astype(np.int32))


def graph_of_branches(branches: Sequence[Branch]) -> Graph:
    """The branches' points, joined where they name the same node. A branch's ends must lie on its nodes."""
    if not branches:
        return graph_of_pixels(np.zeros((0, 0), bool))
    sizes = np.array([len(branch.points) for branch in branches])
    last = np.cumsum(sizes) - 1
    names = np.arange(last[-1] + 1)
    names[last - sizes + 1] = [-1 - branch.start for branch in branches]
    names[last] = [-1 - branch.end for branch in branches]
    _, chosen, rank = np.unique(names, return_index=True, return_inverse=True)
    sources = np.delete(np.arange(len(names)), last)
    radii = [np.full(len(branch.points), np.nan) if branch.radii is None else branch.radii for branch in branches]
    return Graph(
        np.concatenate([branch.points for branch in branches])[chosen],
        np.concatenate(radii)[chosen],
        np.repeat(np.array([branch.label for branch in branches], np.int32), sizes)[chosen],
        np.column_stack([rank[sources], rank[sources + 1]]).astype(np.int32),
    )


def true_radii(axis: Axis, kept: np.ndarray, framed: np.ndarray) -> np.ndarray:
    """The distance to the outline that the pixels stand for.

    A disc stops at the inner corners of a staircase, up to half a pixel short of the slope that it steps along.
    The share of shape in the 4×4 pixels around such a corner tells how far.
    """
    contacts, labels = axis.discs.contacts[kept], axis.discs.labels[kept, None]
    cover = np.zeros(contacts.shape, np.int8)
    for offset in (np.arange(-1, 3)[:, None] * framed.shape[1] + np.arange(-1, 3)).ravel():
        cover += framed.ravel().take(contacts + offset, mode="clip") == labels
    shortfall = np.clip(cover / 16 - 0.5, 0, 0.125) * 3.6
    return np.sqrt(axis.discs.radii[kept] ** 2 - 0.25) + (shortfall[:, 0] + shortfall[:, 1]) / 2
