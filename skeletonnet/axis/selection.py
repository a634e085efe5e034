"""Choose a connected part of what geometry proposes, from a score for each node."""

from math import exp
from typing import Any

import numpy as np

from skeletonnet.compiled import compiled, inlined

from .forest import Axis

LEAST_REACH = 1.9  # below this, a node stands for a step of the pixel grid
TYPICAL_REACH = 3.75  # the best single threshold on the training shapes
STEEPNESS = 4.0
STROKE_OVERHANG = 0.6  # radii; the corner of a square end sticks out by less
THIN = 0.75  # the thickness of a line of single pixels is less, and so is the radius of one pixel's disc

_STROKE_THICKNESS = 2.5
_BRANCH_COST = 0.25
_DETAIL_RANGE = 14.0  # in logits, from the least detail to the most


def candidates(axis: Axis) -> np.ndarray:
    """Which nodes are worth a decision. The core is always kept."""
    return (axis.reach > LEAST_REACH * axis.unit) & (axis.parent >= 0)


def is_stroke(axis: Axis) -> np.ndarray:
    """Which objects are lines of up to about five pixels wide."""
    return axis.thickness < _STROKE_THICKNESS


def geometric_scores(axis: Axis) -> np.ndarray:
    """Each node's `score_by_reach`."""
    return score_by_reach(axis.reach, axis.unit)


def odds_of(detail: float) -> float:
    """By how much a level of detail multiplies the odds of each score."""
    return exp(_DETAIL_RANGE * (detail - 0.5))


def with_detail(scores: np.ndarray, detail: float) -> np.ndarray:
    """The scores with their odds raised or lowered; at a detail of 0.5, as they are."""
    return _with_odds.py_func(scores, odds_of(detail))  # type: ignore[attr-defined]


def select(axis: Axis, scores: np.ndarray, threshold: float = 0.5, detail: float = 0.5) -> np.ndarray:
    """Which nodes of the exact axis to keep. More `detail` never drops a node."""
    radii, overhang = axis.discs.radii, axis.per_node(np.where(is_stroke(axis), STROKE_OVERHANG, 2.5))
    # At the most detail, what is thin already keeps every pixel that ends a line.
    sure = axis.per_node(axis.thickness < THIN) & (radii < THIN) if detail == 1 else np.zeros(len(axis), bool)
    forest = axis.parent, axis.continues, axis.reach, radii
    return choose(*forest, axis.steps, axis.unit, overhang, sure, scores.astype(float), threshold, odds_of(detail))


def best_subtree(axis: Axis, gain: np.ndarray, branch_cost: np.ndarray | float) -> np.ndarray:
    """The nodes of the connected part, around each object's core, whose `gain` has the highest sum.

    Each side branch costs `branch_cost`, which keeps out stubs.
    """
    return best_nodes(axis.parent, gain - branch_cost * ~axis.continues)


@compiled
def score_by_reach(reach: np.ndarray, unit: np.ndarray) -> np.ndarray:
    """Geometry's score: 0.5 at the typical reach, 1 in the core, 0 below the least. Reach is counted in `unit`."""
    scores = np.empty(len(reach))
    for node in range(len(reach)):
        is_candidate = reach[node] > LEAST_REACH * unit[node]
        scores[node] = 1 / (1 + (TYPICAL_REACH * unit[node] / reach[node]) ** STEEPNESS) if is_candidate else 0.0
    return scores


@compiled
def choose(
    parent: np.ndarray,
    continues: np.ndarray,
    reach: np.ndarray,
    radii: np.ndarray,
    steps: np.ndarray,
    unit: np.ndarray,
    overhang: np.ndarray,
    sure: np.ndarray,
    scores: np.ndarray,
    threshold: float,
    odds: float,
) -> np.ndarray:
    """The connected part of a peeled forest with the highest sum of (score − threshold) × steps, and the `sure` nodes.

    Any threshold stops short of a thin tip by its own size. So a line that is kept goes on for as long as it sticks
    out by `overhang` radii.
    """
    count = len(parent)
    worth, slender = np.empty(count), np.zeros(count, np.bool_)
    for node in range(count):
        # A limb four times longer than its radius is real, however small beside the rest of its object.
        slender[node] |= reach[node] > 8 and reach[node] > 4 * radii[node]
        score = _with_odds(max(scores[node], 0.9) if slender[node] else scores[node], odds)
        worth[node] = (score - threshold) * steps[node] - (0.0 if continues[node] else _BRANCH_COST * unit[node])
        if parent[node] >= 0:
            slender[parent[node]] |= slender[node]
            sure[parent[node]] |= sure[node]
    kept = best_nodes(parent, worth)
    for node in range(count - 1, -1, -1):
        above = parent[node]
        goes_on = above >= 0 and kept[above] and continues[node] and reach[node] > overhang[node] * radii[above]
        kept[node] |= goes_on or sure[node]
    return kept


@inlined
def _with_odds(scores: Any, odds: float) -> Any:
    return scores * odds / (scores * odds + 1 - scores)


@compiled
def best_nodes(parent: np.ndarray, worth: np.ndarray) -> np.ndarray:
    """Each node's `worth` gains that of its children where it is positive. Children come before their parents."""
    kept = np.empty(len(parent), np.bool_)
    for node in range(len(parent)):
        if parent[node] >= 0:
            worth[parent[node]] += max(worth[node], 0.0)
    for node in range(len(parent) - 1, -1, -1):
        kept[node] = parent[node] < 0 or (worth[node] > 0 and kept[parent[node]])
    return kept
