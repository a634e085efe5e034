"""What the network is told about a node: its own disc, its branch and its whole object."""

import numpy as np

from .axis import Axis
from .compiled import compiled
from .selection import STEEPNESS, TYPICAL_REACH

FEATURES = 42
_STEPS = np.array([2, 3, 4, 5, 6])  # labels cut sharply at some reach; steps let a small network do the same
_REACH_BINS = np.array([0.6, 1, 1.4, 2, 2.5, 3, 4, 5, 6, 10])
_KNOWN_OUTLINE = 1500


class Features:
    """`Features(axis)(nodes)` is an (N, FEATURES) array. Column 0 is the logit that geometry alone would give."""

    def __init__(self, axis: Axis) -> None:
        self.axis = axis
        discs = axis.discs
        self.head, self.length, self.area, self.outline, self.rival = _walk(
            axis.parent, axis.continues, axis.steps, axis.reach, discs.areas, discs.outlines
        )
        self.owner = axis.per_node(np.arange(len(axis.scale), dtype=np.int32))
        self.objects = self._describe_objects()

    def __call__(self, nodes: np.ndarray) -> np.ndarray:
        axis, radii, unit = self.axis, self.axis.discs.radii, self.axis.unit[nodes]
        head = self.head[nodes]
        parent, joint = axis.parent[nodes], axis.parent[head]
        reach = axis.reach[nodes] / unit
        sizes = [
            *(axis.reach[nodes], axis.significance[nodes], axis.significance[parent], self.rival[nodes]),
            *(radii[nodes], radii[parent], axis.steps[nodes], self.length[nodes]),
            *(np.sqrt(self.area[nodes]), self.outline[nodes]),
            *(axis.reach[head], axis.significance[joint], radii[joint], self.length[head]),
            *(self.length[head] - self.length[nodes], np.sqrt(self.area[head]), self.outline[head]),
        ]
        columns = [
            STEEPNESS * np.log(np.minimum(reach, 30) / TYPICAL_REACH),
            *_squash(np.array(sizes) / unit),
            *np.tanh(8 * (reach - _STEPS[:, None])),
            np.clip((radii[parent] - radii[nodes]) / np.maximum(axis.steps[nodes], 1e-3), -1.5, 1.5),
            np.tanh(axis.reach[head] / radii[joint]),
            axis.continues[nodes],
            axis.continues[head],
        ]
        return np.hstack([np.array(columns, np.float32).T, self.objects[self.owner[nodes]]])

    def _describe_objects(self) -> np.ndarray:
        axis = self.axis
        outline = axis.per_object(np.add, axis.discs.outlines) / axis.scale
        sizes = np.array([axis.per_object(np.maximum, axis.discs.radii), axis.thickness, axis.extent / 8]) / axis.scale
        # How many side branches there are of each reach: a ragged outline shows as a heap of weak ones.
        heads = np.flatnonzero(~axis.continues & (axis.parent >= 0))
        bins = len(_REACH_BINS) + 1
        cells = self.owner[heads] * bins + np.searchsorted(_REACH_BINS, axis.reach[heads] / axis.unit[heads])
        counts = np.bincount(cells, minlength=len(outline) * bins).reshape(-1, bins).T
        counts = counts / np.maximum(1, outline / _KNOWN_OUTLINE)
        columns = [*_squash(np.minimum(sizes, 64)), np.log(np.minimum(axis.scale, 4)), *(np.log1p(counts) / 2)]
        return np.array(columns, np.float32).T


def _squash(pixels: np.ndarray) -> np.ndarray:
    return np.log(np.minimum(pixels, 128) + 0.5) / 1.5 - 1


@compiled
def _walk(
    parent: np.ndarray,
    continues: np.ndarray,
    steps: np.ndarray,
    reach: np.ndarray,
    areas: np.ndarray,
    sides: np.ndarray,
) -> tuple[np.ndarray, ...]:
    """For each node: where its branch starts; the length, area and outline beyond it; its best side branch."""
    head = np.empty(len(parent), np.int32)
    length, rival = np.zeros(len(parent), np.float32), np.zeros(len(parent), np.float32)
    area, outline = areas.copy(), sides.copy()
    for node in range(len(parent)):
        above = parent[node]
        if above >= 0:
            length[node] += steps[node]
            area[above] += area[node]
            outline[above] += outline[node]
            if continues[node]:
                length[above] = length[node]
            else:
                rival[above] = max(rival[above], reach[node])
    for node in range(len(parent) - 1, -1, -1):
        head[node] = head[parent[node]] if continues[node] and parent[parent[node]] >= 0 else node
    return head, length, area, outline, rival
