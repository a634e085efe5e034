"""Phantoms: plain tubes with known axes, in random poses. A skeleton of one is right or wrong.

A mean error hides the one rod in three that comes out double; a count does not. Places are (z, y, x), in voxels.
"""

from typing import NamedTuple

import numpy as np
from scipy import ndimage
from scipy.spatial import KDTree
from scipy.spatial.transform import Rotation

from skeletonnet.graph import spanning_forest

STEP = 0.5  # between the points of an axis
FORMS = ("smooth", "slices", "rough")
ORIGIN = np.zeros(3)


class Tube(NamedTuple):
    axis: np.ndarray
    radii: np.ndarray


class Shape(NamedTuple):
    tubes: list[Tube]
    tips: int
    loops: int = 0
    pieces: int = 1
    flatness: float = 1.0  # each section's breadth in the plane z = 0, over its thickness
    is_blunt: bool = False  # a rod along x that is sawn off at both ends


class Phantom(NamedTuple):
    shape: Shape  # in its pose
    mask: np.ndarray
    spacing: tuple[float, float, float]


def arc(start, heading, length, radius, turn=0.0, climb=0.0):
    """A tube that turns evenly about z. `radius` is a number, or a function of the share of the way along."""
    shares = np.linspace(0, 1, round(length / STEP) + 1)
    angles = heading + turn * shares[1:]
    level = np.sqrt(1 - climb**2)
    moves = STEP * np.column_stack([np.full(len(angles), climb), level * np.sin(angles), level * np.cos(angles)])
    axis = start + np.vstack([ORIGIN, np.cumsum(moves, axis=0)])
    return Tube(axis, radius(shares) if callable(radius) else np.full(len(shares), radius))


def joined(*tubes):
    return Tube(*(np.concatenate(columns) for columns in zip(*tubes, strict=True)))


def rod(rng):
    radius = rng.uniform(1.5, 12)
    return Shape([arc(ORIGIN, 0, 25 + 5 * radius, radius)], 2, is_blunt=rng.random() < 0.5)


def ribbon(rng):
    radius = rng.uniform(4, 7)
    return Shape([arc(ORIGIN, 0, 35 + 7 * radius, radius)], 2, flatness=rng.uniform(1.3, 4))


def cone(rng):
    wide = rng.uniform(6, 10)
    return Shape([arc(ORIGIN, 0, rng.uniform(50, 70), lambda share: wide + (2 - wide) * share)], 2)


def stenosis(rng):
    radius = rng.uniform(6, 9)
    lost = rng.uniform(0.4, 0.7) * radius
    return Shape([arc(ORIGIN, 0, 70, lambda share: radius - lost * np.exp(-((70 * share - 35) ** 2) / 50))], 2)


def aneurysm(rng):
    radius = rng.uniform(3, 5)
    gained = rng.uniform(4, 8)
    return Shape([arc(ORIGIN, 0, 90, lambda share: radius + gained * np.exp(-((90 * share - 45) ** 2) / 300))], 2)


def hairpin(rng):
    radius = rng.uniform(2.5, 6)
    down = arc(ORIGIN, 0, 25, radius)
    bend = arc(down.axis[-1], 0, np.pi * (radius + rng.uniform(3, 8)), radius, np.pi)
    return Shape([joined(down, bend, arc(bend.axis[-1], np.pi, 25, radius))], 2)


def helix(rng):
    radius = rng.uniform(2.5, 4)
    return Shape([arc(ORIGIN, 0, 45 * radius, radius, 4 * np.pi, climb=0.35)], 2)


def fork(rng):
    radius = rng.uniform(3.5, 9)
    trunk = arc(ORIGIN, 0, 15 + 4 * radius, radius)
    turns = rng.uniform(0.3, 0.8), -rng.uniform(0.4, 1.3)
    return Shape(
        [trunk, *(arc(trunk.axis[-1], turn, 25 + 5 * radius, radius * rng.uniform(0.6, 0.9)) for turn in turns)], 3
    )


def crossing(rng):
    radius = rng.uniform(2.5, 6)
    turn = rng.uniform(1, np.pi / 2)
    return Shape([arc(ORIGIN, heading, 15 + 4 * radius, radius) for heading in (0, turn, np.pi, np.pi + turn)], 4)


def side_vessels(rng):
    radius = rng.uniform(8, 15)
    trunk = arc(ORIGIN, 0, 25 + 5 * radius, radius)
    starts = trunk.axis[[2 * len(trunk.axis) // 5, 3 * len(trunk.axis) // 5]]
    sides = [
        arc(start, way * rng.uniform(1.3, 1.8), radius + rng.uniform(14, 24), rng.uniform(2, 3))
        for start, way in zip(starts, (1, -1), strict=True)
    ]
    return Shape([trunk, *sides], 4)


def neuron(rng):
    count = int(rng.integers(3, 7))
    soma = rng.uniform(8, 14)
    headings = 2 * np.pi * (np.arange(count) + rng.uniform(-0.15, 0.15, count)) / count
    # Each neurite begins as the soma's ball, and narrows within it.
    return Shape(
        [arc(ORIGIN, heading, 40, lambda share: np.maximum(soma - 40 * share, 2.5)) for heading in headings], count
    )


def loop(rng):
    radius = rng.uniform(2.5, 5)
    ring = arc(ORIGIN, 0, 2 * np.pi * (6 + 3 * radius), radius, 2 * np.pi)
    return Shape([ring, arc(ORIGIN, -np.pi / 2, 20 + 2 * radius, radius)], 1, loops=1)


def neighbours(rng):
    radius = rng.uniform(2.5, 6)
    beside = np.array([0, 2 * radius + rng.uniform(5, 8), 0])
    return Shape([arc(start, 0, 35 + 4 * radius, radius) for start in (ORIGIN, beside)], 4, pieces=2)


FAMILIES = {
    family.__name__: family
    for family in (
        rod,
        ribbon,
        cone,
        stenosis,
        aneurysm,
        hairpin,
        helix,
        fork,
        crossing,
        side_vessels,
        neuron,
        loop,
        neighbours,
    )
}


def pose(rng):
    """Half lie along the grid, exactly or nearly, as samples are mounted."""
    if rng.random() < 0.5:
        return Rotation.from_quat(rng.normal(size=4)).as_matrix()
    tilt = Rotation.from_rotvec(rng.normal(0, 0.02, 3) * rng.integers(2))
    return (tilt * Rotation.create_group("O")[int(rng.integers(24))]).as_matrix()


def posed(seed, spacing=(1, 1, 1), side=84):
    """Each voxel's true place along a tube in a random pose, and its two places across that."""
    rng = np.random.default_rng(seed)
    voxels = np.moveaxis(np.indices([round(side / size) for size in spacing]), 0, -1)
    return np.moveaxis((voxels * spacing - side / 2 + rng.random(3)) @ pose(rng), -1, 0)


def draw(family, form, seed):
    """`slices` are up to three times as thick as a pixel, and a `rough` surface is off by 0.4 voxels."""
    rng = np.random.default_rng([seed, list(FAMILIES).index(family)])
    shape = FAMILIES[family](rng)
    turn = pose(rng)
    stretch = np.sqrt(shape.flatness)
    thinnest = min(tube.radii.min() for tube in shape.tubes) / stretch
    spacing = (float(np.clip(thinnest, 1, 3)) if form == "slices" else 1.0, 1.0, 1.0)

    axes = [tube.axis @ turn for tube in shape.tubes]
    margin = stretch * max(tube.radii.max() for tube in shape.tubes) + 4
    shift = margin + rng.random(3) - np.concatenate(axes).min(axis=0)
    shape = shape._replace(tubes=[Tube(axis + shift, tube.radii) for axis, tube in zip(axes, shape.tubes, strict=True)])
    sides = ((np.concatenate(axes).max(axis=0) + shift + margin) / spacing).astype(int) + 1
    depths = _depths(shape, turn, sides, np.array(spacing))
    if form != "rough":
        return Phantom(shape, depths > 0, spacing)
    noise = ndimage.gaussian_filter(rng.standard_normal(sides, np.float32), 1)
    parts = ndimage.label(depths + 0.4 * noise / noise.std() > 0, np.ones((3, 3, 3)))[0]
    return Phantom(shape, np.isin(parts, parts[depths > 1]) & (parts > 0), spacing)


def _depths(shape, turn, sides, spacing):
    """About how far inside each voxel lies."""
    stretch = np.sqrt(shape.flatness)
    to_round = np.float32(turn.T * [stretch, 1 / stretch, 1])
    depths = np.full(sides, -3, np.float32)
    for tube in shape.tubes:
        # A few points at a time, each with the voxels around them.
        for rows in np.array_split(np.arange(len(tube.axis)), len(tube.axis) // 12):
            reach = stretch * tube.radii[rows].max() + 2
            low = ((tube.axis[rows].min(axis=0) - reach) / spacing).astype(int)
            high = ((tube.axis[rows].max(axis=0) + reach) / spacing).astype(int) + 1
            box = tuple(map(slice, low, high))
            places = np.float32(np.moveaxis(np.mgrid[box], 0, -1) * spacing - tube.axis[rows[0]]) @ to_round
            centres = np.float32(tube.axis[rows] - tube.axis[rows[0]]) @ to_round
            squared = (places**2).sum(axis=-1)[..., None] - 2 * places @ centres.T + (centres**2).sum(axis=1)
            inside = (np.float32(tube.radii[rows]) - np.sqrt(squared.clip(0))).max(axis=-1)
            np.maximum(depths[box], inside, out=depths[box])
    if shape.is_blunt:
        along = np.moveaxis(np.indices(sides), 0, -1) * spacing @ turn[2]
        first, last = shape.tubes[0].axis[[0, -1]] @ turn[2]
        depths = np.minimum(depths, np.minimum(along - first, last - along))
    return depths


def fault_of_lines(graph, phantom):
    """What is wrong with a graph's tips, loops, pieces, length or course; or None. Its points are true places."""
    shape = phantom.shape
    is_tree_edge, leaders = spanning_forest(graph.edges.astype(np.int32), len(graph.points))
    counts = int(np.sum(graph.degrees() == 1)), int(np.sum(~is_tree_edge)), len(np.unique(leaders))
    if counts != (shape.tips, shape.loops, shape.pieces):
        return f"tips, loops and pieces are {counts}"
    length = np.linalg.norm(np.diff(graph.points[graph.edges], axis=1), axis=2).sum()
    wanted = sum(np.linalg.norm(np.diff(tube.axis, axis=0), axis=1).sum() for tube in shape.tubes)
    # A line may stop anywhere in a cap, and a fork may lie anywhere in its ball.
    if abs(length - wanted) > 0.03 * wanted + sum(tube.radii[[0, -1]].sum() + 2 for tube in shape.tubes):
        return f"the length is {length:.0f}, not {wanted:.0f}"
    points, radii = _plain_part(shape)
    off = KDTree(graph.points).query(points)[0]
    if (off > np.hypot(1 + 0.15 * radii, 0.75)).any():  # a graph's points are up to 1.5 apart
        return f"it runs {off.max():.1f} off the axis"
    return None


def fault_of_widths(graph, phantom):
    """Where a width is off by more than a tenth and a voxel; or None. Its radii are true ones."""
    points, radii = _plain_part(phantom.shape)
    found = graph.radii[KDTree(graph.points).query(points)[1]]
    # On a slope, the balls that a tube is drawn from make its sections larger than their radii.
    axes, balls = joined(*phantom.shape.tubes)
    squared = balls**2 - ((points[:, None] - axes) ** 2).sum(axis=2)
    true = np.sqrt(squared.max(axis=1))
    misfits = abs(found - true) - 0.1 * radii
    worst = misfits.argmax()
    return f"a width is {2 * found[worst]:.1f}, not {2 * true[worst]:.1f}" if misfits[worst] > 0.5 else None


def _plain_part(shape):
    """The points of the axes that are clear of ends and of other tubes, and their radii."""
    parts = []
    for tube in shape.tubes:
        ends = np.linalg.norm(tube.axis[:, None] - tube.axis[[0, -1]], axis=2)
        is_plain = (ends > 2 * np.sqrt(shape.flatness) * tube.radii[[0, -1]] + 2).all(axis=1)
        for other in shape.tubes:
            if other is not tube:
                gaps = np.linalg.norm(tube.axis[:, None] - other.axis, axis=2) - other.radii
                is_plain &= gaps.min(axis=1) > tube.radii + 1
        parts.append(Tube(tube.axis[is_plain], tube.radii[is_plain]))
    return joined(*parts)
