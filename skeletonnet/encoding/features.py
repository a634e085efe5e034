"""What the network is told about a node: its own disc, its branch and its whole object."""

import numpy as np

from skeletonnet.axis.forest import Axis
from skeletonnet.axis.selection import STEEPNESS, TYPICAL_REACH
from skeletonnet.compiled import compiled

_STEPS = (2, 3, 4, 5, 6)  # labels cut sharply at some reach; steps let a small network do the same
_REACH_BINS = (0.6, 1, 1.4, 2, 2.5, 3, 4, 5, 6, 10)
_KNOWN_OUTLINE = 1500

# A node's *branch* runs from its *head* out to a leaf, and hangs from its *joint*. "Beyond" is all that hangs from
# the node. Sizes are in the object's own unit, on a log scale.
_SIZES = (
    *("reach", "significance", "parent_significance", "best_side_branch_reach"),
    *("radius", "parent_radius", "edge_length", "length_to_leaf", "root_area_beyond", "outline_beyond"),
    *("head_reach", "joint_significance", "joint_radius", "branch_length", "length_from_head"),
    *("root_area_beyond_head", "outline_beyond_head"),
    *("root_area_lost", "root_area_lost_in_line", "root_area_lost_with_head"),
    *("erosion", "branch_erosion", "area_lost_per_radius"),
)
_OF_NODE = (
    "geometric_logit",
    *_SIZES,
    *(f"reach_over_{step}" for step in _STEPS),
    *("taper", "slenderness", "continues", "head_continues"),
)
_OF_OBJECT = (
    *("object_radius", "object_thickness", "object_extent", "object_scale"),
    *(f"side_branches_from_{reach}" for reach in (0, *_REACH_BINS)),
)
NAMES = _OF_NODE + _OF_OBJECT  # stored weights depend on this order
GEOMETRIC_LOGIT = NAMES.index("geometric_logit")


class Features:
    """`Features(axis)(nodes)` is a float32 array with a row for each node and a column for each of `NAMES`."""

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
        sizes = {
            "reach": axis.reach[nodes],
            "significance": axis.significance[nodes],
            "parent_significance": axis.significance[parent],
            "best_side_branch_reach": self.rival[nodes],
            "radius": radii[nodes],
            "parent_radius": radii[parent],
            "edge_length": axis.steps[nodes],
            "length_to_leaf": self.length[nodes],
            "root_area_beyond": np.sqrt(self.area[nodes]),
            "outline_beyond": self.outline[nodes],
            "head_reach": axis.reach[head],
            "joint_significance": axis.significance[joint],
            "joint_radius": radii[joint],
            "branch_length": self.length[head],
            "length_from_head": self.length[head] - self.length[nodes],
            "root_area_beyond_head": np.sqrt(self.area[head]),
            "outline_beyond_head": self.outline[head],
            "root_area_lost": np.sqrt(np.abs(self.lost[nodes])),
            "root_area_lost_in_line": np.sqrt(np.abs(self.lost_in_line[nodes])),
            "root_area_lost_with_head": np.sqrt(np.abs(self.lost[head])),
            "erosion": np.abs(self.erosion[nodes]),
            "branch_erosion": np.abs(self.erosion[head]),
            "area_lost_per_radius": np.abs(self.lost[nodes] / radii[parent]),
        }
        columns = {
            "geometric_logit": STEEPNESS * np.log(np.minimum(reach, 30) / TYPICAL_REACH),
            **dict(zip(sizes, _squash(np.array(list(sizes.values())) / unit), strict=True)),
            **{f"reach_over_{step}": np.tanh(8 * (reach - step)) for step in _STEPS},
            "taper": np.clip((radii[parent] - radii[nodes]) / np.maximum(axis.steps[nodes], 1e-3), -1.5, 1.5),
            "slenderness": np.tanh(axis.reach[head] / radii[joint]),
            "continues": axis.continues[nodes],
            "head_continues": axis.continues[head],
        }
        own = np.array([columns[name] for name in _OF_NODE], np.float32).T
        return np.hstack([own, self.objects[self.owner[nodes]]])

    def _describe_objects(self) -> np.ndarray:
        """A row for each object, with the columns `_OF_OBJECT`."""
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
