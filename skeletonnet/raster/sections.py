"""The section that a plane cuts through a volume's object.

The plane takes one voxel from each column along the axis that it faces most. Those of the object that hang together
with the given point are the section. Each stands for the same area, so along a tube the sections add up to its volume.
"""

from typing import NamedTuple

import numpy as np

from skeletonnet.compiled import compiled, read_only

COARSE, FINE = 2.0, 10.0  # columns to a radius: enough to find a centroid, and for an area within a percent

# Centroids often lie just between two voxels. Moved by this much, rounding errors do not decide which one they are in.
_NUDGE = 1e-6
_NEAREST = 0.5 + _NUDGE  # added before rounding down


class Sections(NamedTuple):
    """Columns with a row for each section. Sizes are true ones, counted in a voxel's shortest side."""

    radii: np.ndarray  # of the circle with the same area
    spreads: np.ndarray  # of the circle with the same polar moment, which is larger where the section is flat
    centroids: np.ndarray  # as indices
    foci: np.ndarray  # from the centroid to the centre of either of two equal discs that have the same moments
    is_whole: np.ndarray  # it is not empty, and ends within its reach
    meets_frame: np.ndarray


def cut_sections(
    ids: np.ndarray,
    points: np.ndarray,
    headings: np.ndarray,
    grids: np.ndarray,
    reaches: np.ndarray,
    labels: np.ndarray,
    metric: np.ndarray,
) -> Sections:
    """The section through each point, across its true unit heading. None is followed much further than its reach.

    Columns may be left out, as long as those that are looked at lie no further apart than the section's `grids`.
    """
    per_length = np.linalg.norm(np.linalg.inv(metric), axis=0)
    skips = np.maximum(grids[:, None] * per_length, 1).astype(np.int64)
    windows = (np.minimum(reaches[:, None] * per_length, ids.shape) / skips).astype(np.int64) + 1
    columns = _cut_all(
        read_only(ids.reshape(-1)),
        ids.shape,
        np.array(points, float),
        headings @ metric.T,
        skips,
        windows,
        np.array(labels, np.int32),
        metric @ metric.T,
        abs(np.linalg.det(metric)),
    )
    return Sections(*columns)


def least_radius(metric: np.ndarray) -> float:
    """That of the circle with the area of a voxel's smallest face."""
    return float(np.sqrt(abs(np.linalg.det(metric)) / np.linalg.norm(metric, axis=1).max() / np.pi))


class _Plane(NamedTuple):
    """Columns of a flattened volume, counted from the one at `start`, and the heights at which a plane cuts them."""

    start: int
    u_step: int
    v_step: int
    height_step: int
    level: float
    u_slope: float
    v_slope: float
    heights: int


class _Window(NamedTuple):
    """A box of columns, with its last ones."""

    first_u: int
    last_u: int
    first_v: int
    last_v: int


class _Sums(NamedTuple):
    """Over the cells of a section; and the box around them."""

    cells: float
    u: float
    v: float
    uu: float
    uv: float
    vv: float
    box: _Window


@compiled
def _cut_all(
    flat: np.ndarray,
    shape: tuple[int, ...],
    points: np.ndarray,
    normals: np.ndarray,
    skips: np.ndarray,
    windows: np.ndarray,
    labels: np.ndarray,
    gram: np.ndarray,
    volume: float,
) -> tuple[np.ndarray, ...]:
    """The columns of `Sections`.

    `normals` are those of the planes among the indices. Along each axis, the columns that are looked at lie `skips`
    apart, and `windows` of them lie on each side. `gram` gives true lengths, and `volume` is that of a voxel.
    """
    count = len(points)
    radii = np.zeros(count)
    spreads = np.zeros(count)
    centroids = points.copy()
    foci = np.zeros((count, 3))
    is_whole = np.zeros(count, np.bool_)
    meets_frame = np.zeros(count, np.bool_)
    steps = (shape[1] * shape[2], shape[2], 1)
    seen = np.zeros(_largest_face(windows, shape), np.int32)
    searches = np.empty((3 * len(seen) + 2, 4), np.int64)  # each span adds three at most
    for row in range(count):
        up, u, v = _axes(normals[row, 0], normals[row, 1], normals[row, 2])
        u_slope = -normals[row, u] / normals[row, up]
        v_slope = -normals[row, v] / normals[row, up]
        u_skip = skips[row, u]
        v_skip = skips[row, v]
        start_u = min(max(int(points[row, u] + _NEAREST), 0), shape[u] - 1)
        start_v = min(max(int(points[row, v] + _NEAREST), 0), shape[v] - 1)
        level = points[row, up] + u_slope * (start_u - points[row, u]) + v_slope * (start_v - points[row, v])
        plane = _Plane(
            start_u * steps[u] + start_v * steps[v],
            u_skip * steps[u],
            v_skip * steps[v],
            steps[up],
            level + _NEAREST,
            u_skip * u_slope,
            v_skip * v_slope,
            shape[up],
        )
        frame = _Window(
            -(start_u // u_skip),
            (shape[u] - 1 - start_u) // u_skip,
            -(start_v // v_skip),
            (shape[v] - 1 - start_v) // v_skip,
        )
        window = _within(frame, windows[row, u], windows[row, v])
        sums = _flood(flat, labels[row], plane, window, seen, row + 1, searches)
        if sums.cells == 0:
            continue

        radii[row] = np.sqrt(sums.cells * u_skip * v_skip * volume / abs(normals[row, up]) / np.pi)
        mean_u = u_skip * sums.u / sums.cells
        mean_v = v_skip * sums.v / sums.cells
        centroids[row, u] = start_u + mean_u
        centroids[row, v] = start_v + mean_v
        centroids[row, up] = level + u_slope * mean_u + v_slope * mean_v
        sides = (
            u_skip * u_skip * _product(gram, up, u, u_slope, u, u_slope),
            u_skip * v_skip * _product(gram, up, u, u_slope, v, v_slope),
            v_skip * v_skip * _product(gram, up, v, v_slope, v, v_slope),
        )
        spreads[row], focus_u, focus_v = _moments(sums, sides)
        foci[row, u] = u_skip * focus_u
        foci[row, v] = v_skip * focus_v
        foci[row, up] = u_slope * foci[row, u] + v_slope * foci[row, v]

        box = sums.box
        ends_along_u = max(-box.first_u, box.last_u) < windows[row, u]
        ends_along_v = max(-box.first_v, box.last_v) < windows[row, v]
        is_whole[row] = ends_along_u and ends_along_v
        meets_frame[row] = _meets_frame(plane, box, frame)
    return radii, spreads, centroids + _NUDGE, foci, is_whole, meets_frame


@compiled
def _flood(
    flat: np.ndarray, label: int, plane: _Plane, window: _Window, seen: np.ndarray, mark: int, searches: np.ndarray
) -> _Sums:
    """Fill the section from the plane's first column, a span along v at a time (Heckbert 1990).

    `seen` gets the `mark` for each column that was filled. `searches` holds the parts of rows that are still to be
    searched, each with the way in which the fill came to it.
    """
    width = window.last_v - window.first_v + 1
    sums = _Sums(0.0, 0.0, 0.0, 0.0, 0.0, 0.0, _Window(0, 0, 0, 0))
    waiting = _push(searches, 0, window, -1, -1, 1, -1)
    waiting = _push(searches, waiting, window, 0, -1, 1, 1)
    while waiting:
        waiting -= 1
        u = searches[waiting, 0]
        left = searches[waiting, 1]
        right = searches[waiting, 2]
        way = searches[waiting, 3]
        corner = (u - window.first_u) * width - window.first_v
        v = left
        while v <= right:
            if not _is_inside(flat, label, plane, u, v) or seen[np.uint64(corner + v)] == mark:
                v += 1
                continue
            first = v
            while v == left and first > window.first_v and _is_inside(flat, label, plane, u, first - 1):
                first -= 1
            last = v
            while last < window.last_v and _is_inside(flat, label, plane, u, last + 1):
                last += 1
            for column in range(np.uint64(corner + first), np.uint64(corner + last + 1)):
                seen[column] = mark
            sums = _with_span(sums, u, first, last)
            v = last + 2
            # The row behind has been searched from `left` to `right`.
            if first <= left:
                waiting = _push(searches, waiting, window, u - way, first - 1, left - 1, -way)
            if last >= right:
                waiting = _push(searches, waiting, window, u - way, right + 1, last + 1, -way)
            waiting = _push(searches, waiting, window, u + way, first - 1, last + 1, way)
    return sums


@compiled
def _push(searches: np.ndarray, waiting: int, window: _Window, u: int, left: int, right: int, way: int) -> int:
    """Add the part of a row that lies in the window. Gives how many are then waiting."""
    if u < window.first_u or u > window.last_u:
        return waiting
    searches[waiting, 0] = u
    searches[waiting, 1] = max(left, window.first_v)
    searches[waiting, 2] = min(right, window.last_v)
    searches[waiting, 3] = way
    return waiting + 1


@compiled
def _with_span(sums: _Sums, u: int, first: int, last: int) -> _Sums:
    size = last - first + 1
    middle = (first + last) / 2
    box = sums.box
    return _Sums(
        sums.cells + size,
        sums.u + size * u,
        sums.v + size * middle,
        sums.uu + size * u * u,
        sums.uv + size * u * middle,
        sums.vv + size * (middle**2 + (size * size - 1) / 12),
        _Window(min(box.first_u, u), max(box.last_u, u), min(box.first_v, first), max(box.last_v, last)),
    )


@compiled
def _moments(sums: _Sums, sides: tuple[float, float, float]) -> tuple[float, float, float]:
    """A section's spread, and the way to its focus in columns along u and v.

    `sides` are the true dot products of a cell's sides: u with u, u with v, and v with v.
    """
    mean_u = sums.u / sums.cells
    mean_v = sums.v / sums.cells
    # A cell is no point: its own variance is a twelfth.
    uu = sums.uu / sums.cells - mean_u**2 + 1 / 12
    uv = sums.uv / sums.cells - mean_u * mean_v
    vv = sums.vv / sums.cells - mean_v**2 + 1 / 12
    # The true variances along the section's two axes are the eigenvalues of this matrix.
    a = uu * sides[0] + uv * sides[1]
    b = uu * sides[1] + uv * sides[2]
    c = uv * sides[0] + vv * sides[1]
    d = uv * sides[1] + vv * sides[2]
    difference = np.sqrt(max((a - d) ** 2 + 4 * b * c, 0.0))
    if a > d:
        along_u, along_v = a - d + difference, 2 * c
    else:
        along_u, along_v = 2 * b, d - a + difference
    squared = along_u**2 * sides[0] + 2 * along_u * along_v * sides[1] + along_v**2 * sides[2]
    scale = np.sqrt(difference / max(squared, 1e-30))
    return np.sqrt(2 * (a + d)), scale * along_u, scale * along_v


@compiled
def _is_inside(flat: np.ndarray, label: int, plane: _Plane, u: int, v: int) -> bool:
    height = plane.level + u * plane.u_slope + v * plane.v_slope
    if height < 0 or height >= plane.heights:
        return False
    return flat[np.uint64(plane.start + u * plane.u_step + v * plane.v_step + int(height) * plane.height_step)] == label


@compiled
def _axes(z: float, y: float, x: float) -> tuple[int, int, int]:
    """The axis that a normal lies nearest to, and the other two in order."""
    if abs(z) >= max(abs(y), abs(x)):
        return 0, 1, 2
    if abs(y) >= abs(x):
        return 1, 0, 2
    return 2, 0, 1


@compiled
def _product(gram: np.ndarray, up: int, a: int, a_slope: float, b: int, b_slope: float) -> float:
    """The true dot product of two steps in a plane: one column along axis a, and one along axis b."""
    return gram[a, b] + a_slope * gram[up, b] + b_slope * gram[up, a] + a_slope * b_slope * gram[up, up]


@compiled
def _within(frame: _Window, u_reach: int, v_reach: int) -> _Window:
    return _Window(
        max(frame.first_u, -u_reach),
        min(frame.last_u, u_reach),
        max(frame.first_v, -v_reach),
        min(frame.last_v, v_reach),
    )


@compiled
def _meets_frame(plane: _Plane, box: _Window, frame: _Window) -> bool:
    """Whether the ellipse within a box of columns reaches the volume's frame."""
    if box.first_u == frame.first_u or box.last_u == frame.last_u:
        return True
    if box.first_v == frame.first_v or box.last_v == frame.last_v:
        return True
    middle = plane.level + (plane.u_slope * (box.first_u + box.last_u) + plane.v_slope * (box.first_v + box.last_v)) / 2
    rise = np.hypot(plane.u_slope * (box.last_u - box.first_u + 2), plane.v_slope * (box.last_v - box.first_v + 2)) / 2
    return middle - rise < 0 or middle + rise >= plane.heights


@compiled
def _largest_face(windows: np.ndarray, shape: tuple[int, ...]) -> int:
    """The most columns that any of the windows has."""
    largest = 1
    for row in range(len(windows)):
        depth = min(2 * windows[row, 0] + 1, shape[0])
        height = min(2 * windows[row, 1] + 1, shape[1])
        width = min(2 * windows[row, 2] + 1, shape[2])
        largest = max(largest, depth * height, depth * width, height * width)
    return largest
