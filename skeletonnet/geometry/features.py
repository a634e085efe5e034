"""What the network is told about a node: its own disc, its branch and its whole object."""

import numpy as np

from .axis import Axis
from .compiled import compiled
from .selection import STEEPNESS, TYPICAL_REACH

FEATURES = 48
_STEPS = np.array([2, 3, 4, 5, 6])  # labels cut sharply at some reach; steps let a small network do the same
_REACH_BINS = np.array([0.6, 1, 1.4, 2, 2.5, 3, 4, 5, 6, 10])
_KNOWN_OUTLINE = 1500


class Features:
    """`Features(axis)(nodes)` is an (N, FEATURES) array. Column 0 is the logit that geometry alone would give."""

    def __init__(self, axis: Axis) -> None:
        self.axis = axis
        discs = axis.discs
        self.head, self.rival = _branches(axis.parent, axis.continues, axis.reach)
        # Moving a disc along an edge uncovers a crescent. Summed, that is the area lost if the node is cut off.
        shrink = discs.radii[axis.parent] - discs.radii
        stride = np.maximum(np.hypot(*(discs.points - discs.points.take(axis.parent, axis=0)).T), 1e-9)
        cosine = np.clip(shrink / stride, -1, 1)
        crescent = (2 * discs.radii + shrink) * stride * (np.sqrt(1 - cosine**2) - np.arccos(cosine) * cosine)
        self.area, self.outline, self.lost = (
            _sum_outwards(axis.parent, axis.parent >= 0, values.astype(np.float32))
            for values in (discs.areas, discs.outlines, crescent)
        )
        self.length, self.erosion, self.lost_in_line = (
            _sum_outwards(axis.parent, axis.continues, values.astype(np.float32))
            for values in (axis.steps, stride - shrink, crescent)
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
            *np.sqrt(np.abs([self.lost[nodes], self.lost_in_line[nodes], self.lost[head]])),
            *np.abs([self.erosion[nodes], self.erosion[head], self.lost[nodes] / radii[parent]]),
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
def _sum_outwards(parent: np.ndarray, counted: np.ndarray, values: np.ndarray) -> np.ndarray:
    """Add to each value, in place, the sums of its `counted` children."""
    for node in range(len(parent)):
        if counted[node]:
            values[parent[node]] += values[node]
    return values


@compiled
def _branches(parent: np.ndarray, continues: np.ndarray, reach: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """For each node, the first node of its branch, and the reach of the best side branch that starts from it."""
    head, rival = np.empty(len(parent), np.int32), np.zeros(len(parent), np.float32)
    for node in range(len(parent) - 1, -1, -1):
        above = parent[node]
        head[node] = head[above] if continues[node] and parent[above] >= 0 else node
        if above >= 0 and not continues[node]:
            rival[above] = max(rival[above], reach[node])
    return head, rival
