"""Where tubes meet: which of their sections run into one another, and where their axes cross."""

import numpy as np

from skeletonnet.compiled import compiled, inlined
from skeletonnet.graph import adjacency

from ..paths import Paths, outwards, separation

_MARGIN = 1.25  # voxels by which two balls, which stop at the corners of voxels, fall short of their tubes
_PARTED = 1.5  # times the sum of two radii; a section cuts no ball that lies further off than √2 times that
_STAY = 0.2  # how firmly a junction is held, beside the pull of one branch; parallel ones would pull it far


def in_forks(paths: Paths, headings: np.ndarray, metric: np.ndarray) -> np.ndarray:
    """For each point, whether its section would also cut another branch of a junction. The radii are those of balls."""
    slots, _, branches = adjacency(paths.ends.astype(np.int32), len(paths.degrees))
    is_shared = _shared(paths.points @ metric, headings, paths.radii, paths.offsets, paths.ends, slots, branches)
    is_shared[paths.end_points[paths.at_junction]] = True
    return is_shared


def meeting_points(paths: Paths, ends: np.ndarray, headings: np.ndarray, metric: np.ndarray) -> np.ndarray:
    """For each node, the place within its ball that is nearest to the lines through its branches' (B, 2, 3) `ends`."""
    nodes = paths.nodes
    across = np.eye(3) - headings[..., :, None] * headings[..., None, :]
    firmness = np.tile(_STAY * np.eye(3), (len(nodes), 1, 1))
    np.add.at(firmness, paths.ends, across)
    forces = np.zeros((len(nodes), 3, 1))
    np.add.at(forces, paths.ends, across @ ((ends - nodes[paths.ends]) @ metric)[..., None])
    shifts = np.linalg.solve(firmness, forces)[..., 0]
    balls = paths.radii[paths.node_points]
    shifts *= (balls / np.maximum(np.linalg.norm(shifts, axis=1), balls))[:, None]
    return nodes + shifts @ np.linalg.inv(metric)


@compiled
def _shared(
    points: np.ndarray,
    headings: np.ndarray,
    balls: np.ndarray,
    offsets: np.ndarray,
    ends: np.ndarray,
    slots: np.ndarray,
    branches: np.ndarray,
) -> np.ndarray:
    """`slots` and `branches` list the branches at each node, as `adjacency` gives them."""
    is_shared = np.zeros(len(points), np.bool_)
    for branch in range(len(ends)):
        for side in range(2):
            node = ends[branch, side]
            own = outwards(offsets, branch, side)
            for other in branches[slots[node] : slots[node + 1]]:
                for other_side in range(2):
                    if ends[other, other_side] == node and other != branch:
                        _mark(points, headings, balls, own, outwards(offsets, other, other_side), is_shared)
    return is_shared


@compiled
def _mark(
    points: np.ndarray,
    headings: np.ndarray,
    balls: np.ndarray,
    own: tuple[int, int, int],
    other: tuple[int, int, int],
    is_shared: np.ndarray,
) -> None:
    """Mark the points of one branch whose sections cut balls of another, from their junction on until the two part."""
    own_first, own_way, own_size = own
    other_first, other_way, other_size = other
    start = 0
    for step in range(own_size):
        row = own_first + step * own_way
        first_near = -1
        for other_step in range(start, other_size):
            ball = other_first + other_step * other_way
            apart = separation(points, row, ball)
            if apart > _PARTED * (balls[row] + balls[ball]) + 2 * _MARGIN:
                if first_near >= 0 or other_step > step + 1:
                    break
                continue
            if first_near < 0:
                first_near = other_step
            if is_shared[row] or _cuts_ball(points, headings, balls, row, ball, apart):
                is_shared[row] = True
                break
        if first_near < 0:
            return
        start = max(first_near - 1, 0)


@inlined
def _cuts_ball(points: np.ndarray, headings: np.ndarray, balls: np.ndarray, row: int, ball: int, apart: float) -> bool:
    """Whether the plane across one point cuts a disc from another's ball that touches its own, and sticks out of it."""
    along = 0.0
    for axis in range(3):
        along += (points[ball, axis] - points[row, axis]) * headings[row, axis]
    squared = (balls[ball] + _MARGIN / 2) ** 2 - along**2
    if squared <= 0:
        return False
    aside = np.sqrt(max(apart**2 - along**2, 0.0))
    return abs(aside - balls[row] - _MARGIN) < np.sqrt(squared)
