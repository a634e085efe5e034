"""Choose a connected part of the axis, from a score for each node."""

import numpy as np

from skeletonnet.compiled import compiled

from .forest import Axis

LEAST_REACH = 1.9  # below this, a node stands for a step of the pixel grid
TYPICAL_REACH = 3.75  # the best single threshold on the training shapes
STEEPNESS = 4.0

_STROKE_THICKNESS = 2.5
_THIN = 0.75  # the thickness of a line of single pixels is less, and so is the radius of one pixel's disc
_DETAIL_RANGE = 14.0  # in logits, from the least detail to the most


def candidates(axis: Axis) -> np.ndarray:
    """Which nodes are worth a decision. The core is always kept."""
    return (axis.reach > LEAST_REACH * axis.unit) & (axis.parent >= 0)


def is_stroke(axis: Axis) -> np.ndarray:
    """Which objects are lines of up to about five pixels wide."""
    return axis.thickness < _STROKE_THICKNESS


def geometric_scores(axis: Axis) -> np.ndarray:
    """Each node's score by its reach alone: 0.5 at the typical reach, 1 in the core, 0 below the least."""
    with np.errstate(divide="ignore", over="ignore"):
        scores = 1 / (1 + (TYPICAL_REACH * axis.unit / axis.reach) ** STEEPNESS)
    return scores * (axis.reach > LEAST_REACH * axis.unit)


def with_detail(scores: np.ndarray, detail: float) -> np.ndarray:
    """The scores with their odds raised or lowered; at a detail of 0.5, as they are."""
    odds = float(np.exp(_DETAIL_RANGE * (detail - 0.5)))
    return scores * odds / (scores * odds + 1 - scores)


def select(axis: Axis, scores: np.ndarray, threshold: float = 0.5, detail: float = 0.5) -> np.ndarray:
    """Which nodes to keep. More `detail` never drops a node."""
    radii = axis.discs.radii
    # A limb four times longer than its radius is real, however small beside the rest of its object.
    slender = with_ancestors(axis.parent, (axis.reach > 8) & (axis.reach > 4 * radii))
    scores = with_detail(np.where(slender, np.maximum(scores, 0.9), scores), detail)
    kept = best_subtree(axis, (scores - threshold) * axis.steps, 0.25 * axis.unit)
    if detail == 1:  # what is thin already keeps every pixel that ends a line
        kept |= with_ancestors(axis.parent, axis.per_node(axis.thickness < _THIN) & (radii < _THIN))
    # Any threshold stops short of a thin tip by its own size. Carry such lines on to their ends.
    overhang = axis.per_node(np.where(is_stroke(axis), 0.6, 2.5))
    return _with_descendants(axis.parent, kept, axis.continues & (axis.reach > overhang * radii[axis.parent]))


def best_subtree(axis: Axis, gain: np.ndarray, branch_cost: np.ndarray | float) -> np.ndarray:
    """The nodes of the connected part, around each object's core, whose `gain` has the highest sum.

    Each side branch costs `branch_cost`, which keeps out stubs.
    """
    worth = _subtree_worth(axis.parent, gain - branch_cost * ~axis.continues)
    return _with_descendants(axis.parent, axis.parent < 0, worth > 0)


@compiled
def _subtree_worth(parent: np.ndarray, worth: np.ndarray) -> np.ndarray:
    """Add to each node's `worth`, in place, that of its children where it is positive."""
    for node in range(len(parent)):
        if parent[node] >= 0:
            worth[parent[node]] += max(worth[node], 0.0)
    return worth


@compiled
def with_ancestors(parent: np.ndarray, chosen: np.ndarray) -> np.ndarray:
    """Add to `chosen`, in place, every node between a chosen one and its core."""
    for node in range(len(parent)):
        if chosen[node] and parent[node] >= 0:
            chosen[parent[node]] = True
    return chosen


@compiled
def _with_descendants(parent: np.ndarray, chosen: np.ndarray, allowed: np.ndarray) -> np.ndarray:
    """Add to `chosen`, in place, every node that hangs from a chosen one by `allowed` nodes alone."""
    for node in range(len(parent) - 1, -1, -1):
        if allowed[node] and parent[node] >= 0 and chosen[parent[node]]:
            chosen[node] = True
    return chosen
