"""From a graph of short edges to ordered branches."""

import numpy as np

from .branch import Branch, Kind
from .compiled import compiled
from .graph import Graph

_SMOOTHING_PASSES = 8  # of the kernel (1, 2, 1) / 4: a Gaussian of two pixels, enough to take out pixel steps
_KINDS: tuple[Kind, ...] = ("line", "limb", "link", "loop", "dot")


def trace(graph: Graph, spacing: tuple[float, float], *, smooth: bool) -> list[Branch]:
    """Cut a graph at its ends and junctions. A limb runs from its junction outwards.

    Nodes are numbered from the top left. `smooth` resamples and smooths each branch between its fixed ends.
    """
    if not len(graph.points):
        return []
    order = np.lexsort((graph.points[:, 1], graph.points[:, 0]))
    degree = np.bincount(graph.edges.ravel(), minlength=len(order))
    ends = graph.edges.ravel()
    rank = np.argsort(order)
    halves = np.lexsort((rank[graph.edges[:, ::-1].ravel()], ends))  # so the result depends on positions alone
    seeds = np.concatenate([order[wanted[order]] for wanted in (degree > 2, degree < 2, degree == 2)])
    path, bounds = _chains(ends, halves, np.concatenate([[0], np.cumsum(degree)]), seeds)

    first, last = path[bounds[:-1]], path[bounds[1:] - 1]
    starts, stops = np.unique(rank[[first, last]], return_inverse=True)[1].reshape(2, -1).tolist()
    kinds = np.where(first == last, 3 + (degree[first] == 0), (degree[first] > 2).astype(int) + (degree[last] > 2))
    samples = np.column_stack([graph.points, graph.radii])[path]
    if smooth:
        samples, bounds = _smooth(samples, bounds, _SMOOTHING_PASSES)
    points, radii = np.ascontiguousarray(samples[:, :2]), np.ascontiguousarray(samples[:, 2])
    steps = np.append(np.hypot(*(np.diff(points, axis=0) * spacing).T), 0)
    steps[bounds[1:] - 1] = 0
    lengths, known = np.add.reduceat(steps, bounds[:-1]).tolist(), not np.isnan(radii[0])
    return [
        Branch(points[a:b], radii[a:b] if known else None, start, stop, label, length, _KINDS[kind])
        for a, b, start, stop, label, length, kind in zip(
            bounds[:-1], bounds[1:], starts, stops, graph.labels[first].tolist(), lengths, kinds, strict=True
        )
    ]


@compiled
def _chains(ends: np.ndarray, halves: np.ndarray, offsets: np.ndarray, seeds: np.ndarray) -> tuple[np.ndarray, ...]:
    """All chains end to end, and where each begins. Half-edge `h` starts at `ends[h]` and stops at `ends[h ^ 1]`."""
    path, bounds = np.empty(len(ends) + len(seeds), np.int64), np.zeros(len(ends) + len(seeds) + 1, np.int64)
    walked = np.zeros(len(ends) // 2, np.bool_)
    size = chains = 0
    for seed in seeds:
        if offsets[seed] == offsets[seed + 1]:
            path[size], size, chains = seed, size + 1, chains + 1
            bounds[chains] = size
        for slot in range(offsets[seed], offsets[seed + 1]):
            half = halves[slot]
            if walked[half // 2]:
                continue
            path[size], size = seed, size + 1
            while not walked[half // 2]:
                walked[half // 2], node = True, ends[half ^ 1]
                path[size], size = node, size + 1
                if offsets[node + 1] - offsets[node] == 2:
                    half = halves[offsets[node]] + halves[offsets[node] + 1] - (half ^ 1)
            chains += 1
            bounds[chains] = size
    return path[:size], bounds[: chains + 1]


@compiled
def _smooth(samples: np.ndarray, bounds: np.ndarray, passes: int) -> tuple[np.ndarray, np.ndarray]:
    along, new_bounds = np.zeros(len(samples)), np.zeros(len(bounds), np.int64)
    for chain in range(len(bounds) - 1):
        a, b = bounds[chain], bounds[chain + 1]
        for i in range(a + 1, b):
            along[i] = along[i - 1] + np.hypot(samples[i, 0] - samples[i - 1, 0], samples[i, 1] - samples[i - 1, 1])
        new_bounds[chain + 1] = new_bounds[chain] + (1 if b - a == 1 else max(int(along[b - 1] + 0.5), 1) + 1)

    raw, smoothed = np.empty((new_bounds[-1], 3)), np.empty((new_bounds[-1], 3))
    for chain in range(len(bounds) - 1):
        i, b = bounds[chain], bounds[chain + 1] - 1
        first, last = new_bounds[chain], new_bounds[chain + 1] - 1
        for j in range(first, last):
            target = along[b] * (j - first) / (last - first)
            while i + 1 < b and along[i + 1] < target:
                i += 1
            share = (target - along[i]) / max(along[i + 1] - along[i], 1e-12)
            for k in range(3):
                smoothed[j, k] = samples[i, k] + share * (samples[i + 1, k] - samples[i, k])
        for k in range(3):
            smoothed[last, k] = samples[b, k]
            for j in range(first, last + 1):
                raw[j, k] = smoothed[j, k]
            for _ in range(min(passes, (last - first - 6) // 2)):  # a tiny loop would shrink away
                before = smoothed[first, k]
                for j in range(first + 1, last):
                    before, smoothed[j, k] = smoothed[j, k], (before + 2 * smoothed[j, k] + smoothed[j + 1, k]) / 4

    for j in range(len(raw)):  # no point leaves its own disc, so a sharp turn in a thin line is not cut off
        moved = np.hypot(smoothed[j, 0] - raw[j, 0], smoothed[j, 1] - raw[j, 1])
        if moved > 0.9 * raw[j, 2]:
            for k in range(2):
                smoothed[j, k] = raw[j, k] + (smoothed[j, k] - raw[j, k]) * 0.9 * raw[j, 2] / moved
    return smoothed, new_bounds
