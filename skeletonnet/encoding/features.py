"""What the network is told about a node: its own disc, its branch and its whole object."""

from math import sqrt

import numpy as np

from skeletonnet.axis.forest import Axis
from skeletonnet.axis.selection import STEEPNESS, TYPICAL_REACH
from skeletonnet.compiled import compiled, inlined

_STEPS = (2, 3, 4, 5, 6)  # labels cut sharply at some reach; steps let a small network do the same
_REACH_BINS = (0.6, 1.0, 1.4, 2.0, 2.5, 3.0, 4.0, 5.0, 6.0, 10.0)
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
    *(f"side_branches_from_{reach:g}" for reach in (0, *_REACH_BINS)),
)
NAMES = _OF_NODE + _OF_OBJECT  # stored weights depend on this order
GEOMETRIC_LOGIT = NAMES.index("geometric_logit")
_OWN, _BINS = len(_OF_NODE), len(_REACH_BINS) + 1
_AREA, _OUTLINE, _LOST, _LENGTH, _EROSION, _LOST_IN_LINE = range(6)  # the last three add up along a branch alone


class Features:
    """`Features(axis)(nodes)` is a float32 array with a row for each node and a column for each of `NAMES`."""

    def __init__(self, axis: Axis) -> None:
        discs, self._forest = axis.discs, (axis.parent, axis.continues, axis.reach, axis.steps, axis.discs.radii)
        self._sums = _sums_beyond(*self._forest, discs.points, discs.areas, discs.outlines)
        self._objects = _describe_objects(
            *self._forest, axis.starts, axis.scale, axis.thickness, axis.extent, axis.outline
        )
        self._axis = axis

    def __call__(self, nodes: np.ndarray) -> np.ndarray:
        return _describe(nodes, *self._forest, self._axis.significance, self._axis.unit, *self._sums, *self._objects)


@inlined
def _squash(pixels: float) -> float:
    return np.log(min(pixels, 128.0) + 0.5) / 1.5 - 1


@compiled
def _sums_beyond(
    parent: np.ndarray,
    continues: np.ndarray,
    reach: np.ndarray,
    steps: np.ndarray,
    radii: np.ndarray,
    points: np.ndarray,
    areas: np.ndarray,
    outlines: np.ndarray,
) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
    """For each node: six sums over what hangs from it, the head of its branch, and its best side branch's reach."""
    sums, head, rival = np.zeros((len(parent), 6)), np.empty(len(parent), np.int32), np.zeros(len(parent))
    for node in range(len(parent)):
        above = parent[node]
        # Moving a disc along an edge uncovers a crescent. Summed, that is the area lost if the node is cut off.
        shrink, down, across = (
            radii[above] - radii[node],
            points[node, 0] - points[above, 0],
            points[node, 1] - points[above, 1],
        )
        stride = max(np.sqrt(down * down + across * across), 1e-9)
        cosine = min(max(shrink / stride, -1.0), 1.0)
        crescent = (2 * radii[node] + shrink) * stride * (np.sqrt(1 - cosine**2) - np.arccos(cosine) * cosine)
        own = np.float64(areas[node]), np.float64(outlines[node]), crescent, steps[node], stride - shrink, crescent
        for column in range(6):
            sums[node, column] += own[column]
            if above >= 0 and (column < _LENGTH or continues[node]):
                sums[above, column] += sums[node, column]
    for node in range(len(parent) - 1, -1, -1):
        above = parent[node]
        head[node] = head[above] if continues[node] and parent[above] >= 0 else node
        if above >= 0 and not continues[node]:
            rival[above] = max(rival[above], reach[node])
    return sums, head, rival


@compiled
def _describe_objects(
    parent: np.ndarray,
    continues: np.ndarray,
    reach: np.ndarray,
    steps: np.ndarray,
    radii: np.ndarray,
    starts: np.ndarray,
    scale: np.ndarray,
    thickness: np.ndarray,
    extent: np.ndarray,
    outline: np.ndarray,
) -> tuple[np.ndarray, np.ndarray]:
    """Each node's object, and a row for each object with the columns `_OF_OBJECT`."""
    owner, rows = np.empty(len(parent), np.int32), np.zeros((len(scale), 4 + _BINS))
    for index in range(len(scale)):
        widest = 0.0
        for node in range(starts[index], starts[index + 1]):
            owner[node], widest, column = index, max(widest, radii[node]), 4
            # How many side branches there are of each reach: a ragged outline shows as a heap of weak ones.
            if parent[node] >= 0 and not continues[node]:
                for edge in _REACH_BINS:
                    column += edge < reach[node] / scale[index]
                rows[index, column] += 1
        for column, size in enumerate((widest, thickness[index], extent[index] / 8)):
            rows[index, column] = _squash(min(size / scale[index], 64.0))
        rows[index, 3], share = np.log(min(scale[index], 4.0)), max(1.0, outline[index] / scale[index] / _KNOWN_OUTLINE)
        for column in range(4, 4 + _BINS):
            rows[index, column] = np.log(1 + rows[index, column] / share) / 2
    return owner, rows


@compiled
def _describe(
    nodes: np.ndarray,
    parent: np.ndarray,
    continues: np.ndarray,
    reach: np.ndarray,
    steps: np.ndarray,
    radii: np.ndarray,
    significance: np.ndarray,
    unit: np.ndarray,
    sums: np.ndarray,
    heads: np.ndarray,
    rival: np.ndarray,
    owner: np.ndarray,
    objects: np.ndarray,
) -> np.ndarray:
    """The rows of `Features`. The last five are from the two kernels above."""
    rows = np.empty((len(nodes), _OWN + objects.shape[1]), np.float32)
    for row in range(len(nodes)):
        node = nodes[row]
        above, head, own_reach = parent[node], heads[node], reach[node] / unit[node]
        joint, lost, length, whole = parent[head], abs(sums[node, _LOST]), sums[node, _LENGTH], sums[head, _LENGTH]
        sizes = (  # line by line as in _SIZES
            *(reach[node], significance[node], significance[above], rival[node]),
            *(radii[node], radii[above], steps[node], length, sqrt(sums[node, _AREA]), sums[node, _OUTLINE]),
            *(reach[head], significance[joint], radii[joint], whole, whole - length),
            *(sqrt(sums[head, _AREA]), sums[head, _OUTLINE]),
            *(sqrt(lost), sqrt(abs(sums[node, _LOST_IN_LINE])), sqrt(abs(sums[head, _LOST]))),
            *(abs(sums[node, _EROSION]), abs(sums[head, _EROSION]), lost / radii[above]),
        )
        rows[row, 0] = STEEPNESS * np.log(min(own_reach, 30.0) / TYPICAL_REACH)
        for column in range(len(sizes)):
            rows[row, 1 + column] = _squash(sizes[column] / unit[node])
        for column in range(len(_STEPS)):
            rows[row, 1 + len(sizes) + column] = np.tanh(8 * (own_reach - _STEPS[column]))
        rows[row, _OWN - 4] = min(max((radii[above] - radii[node]) / max(steps[node], 1e-3), -1.5), 1.5)
        rows[row, _OWN - 3] = np.tanh(reach[head] / radii[joint])
        rows[row, _OWN - 2], rows[row, _OWN - 1] = continues[node], continues[head]
        for column in range(objects.shape[1]):
            rows[row, _OWN + column] = objects[owner[node], column]
    return rows
