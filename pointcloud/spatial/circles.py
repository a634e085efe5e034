"""Move lines to the centres of their cross-sections, by fitting a circle to the points around each place."""

from dataclasses import replace
from typing import NamedTuple

import numpy as np
from scipy.spatial import KDTree

from skeletonnet.compiled import compiled
from skeletonnet.skeleton.paths import Paths, changes, unit
from skeletonnet.skeleton.smoothing import at_nodes, blur_each

MOST = 200  # points for one fit, or up to twice that

_OWN = 2.2  # radii
_THICK = 6.5  # spacings of radius
_ENOUGH = 30
_LONGEST = 6  # spacings to either side that are searched for that many
_FEWEST = 8
_SCATTER = 0.25  # of the radius; points that lie further off their circle, as a solid's do, form no ring
_NOISE, _BARK = 0.45, 0.06  # nor do they if it is by more than so many spacings, and radii more
_LEAST_ARC = 0.87  # the length of the points' mean direction: that of an arc of about 105°


class Fit(NamedTuple):
    """Lines after a fit. Where the points form no ring, a line has their centroid, and their mean distance from it."""

    paths: Paths
    rings: np.ndarray  # for each point of the lines, whether they do
    counts: np.ndarray  # how many are nearest to it
    flat: np.ndarray  # and how many of those lie on a surface


def fit(paths: Paths, points: np.ndarray, reach: np.ndarray, on_surface: np.ndarray) -> Fit:
    """One round. The lines have a point about every spacing."""
    wide = np.clip((np.add.reduceat(paths.radii, paths.offsets[:-1]) / paths.sizes) ** 2, 6, 2000).astype(int)
    headings = unit(changes(blur_each(paths.points, paths.offsets, wide), paths.offsets))
    headings[~headings.any(axis=1), 0] = 1
    paths, buried = _unburied(paths)
    seen = np.flatnonzero(~buried)
    away, rows = KDTree(paths.points[seen], balanced_tree=False).query(points, eps=0.02)
    rows = seen[rows]
    own = np.flatnonzero(away < _OWN * paths.radii[rows] + reach)  # the rest are of leaves, or twigs that have no line
    rows, points = rows[own], points.take(own, axis=0)
    counts, flat = (np.bincount(rows, weights, len(paths.points)).astype(int) for weights in (None, on_surface[own]))
    ordered, bounds = points[np.argsort(rows, kind="stable")], np.append(0, np.cumsum(counts))
    shifts, radii, rings, beyond = _fit_all(paths.points, headings, paths.radii, paths.offsets, ordered, bounds)
    # Where a line is thick, its sections knew better than a few points between two forks can.
    stays = buried | (paths.radii > _THICK) & ~(rings & (abs(radii - paths.radii) < 0.3 * paths.radii))
    shifts[stays], radii[stays], rings[stays] = 0, paths.radii[stays], False

    # A junction has no section of its own, and a tip goes as far as its points do.
    met = paths.degrees[paths.ends] > 1
    inner = paths.end_points + np.minimum(2, (paths.sizes[:, None] - 1) // 2) * [1, -1]
    rows, free = paths.end_points[met], paths.end_points[~met]
    shifts[rows] = at_nodes(paths, shifts[inner])[paths.ends[met]]
    shifts[free] += (headings[paths.end_points] * beyond[..., None])[~met]
    widest = np.zeros(len(paths.degrees))
    np.maximum.at(widest, paths.ends, radii[inner])
    radii[rows] = widest[paths.ends[met]]
    # A centroid wanders with the points by about their spread, so it is trusted only over as long a stretch.
    loose, share = (np.add.reduceat(one * ~rings, paths.offsets[:-1]) / paths.sizes for one in (radii**2, 1.0))
    passes = np.clip(loose / np.maximum(share, 1e-9) * (0.3 + 1.7 * share**3), 1, 2000).astype(int)
    moved, trust = paths.points + shifts, blur_each(rings[:, None] * 1.0, paths.offsets, np.full(len(paths), 3))
    moved += (1 - trust) * (blur_each(moved, paths.offsets, passes) - moved)
    return Fit(replace(paths, points=moved, radii=radii), rings, counts, flat)


def _unburied(paths: Paths) -> tuple[Paths, np.ndarray]:
    """The paths with each limb's own radii where it lies within a far thicker line; and which rows those are."""
    by_radius = np.lexsort((paths.radii, paths.owners))
    usual = np.repeat(paths.radii[by_radius[paths.offsets[:-1] + (paths.sizes - 1) // 3]], paths.sizes)
    thick = np.flatnonzero(usual > 2.5)
    if not len(thick):
        return paths, np.zeros(len(usual), bool)
    buried = np.zeros(len(usual), bool)
    for least in 2.0 ** np.arange(1, np.log2(usual.max()) + 1e-9):  # the nearest thick row may be the limb's own
        hosts = thick[usual[thick] >= least]
        away, nearest = KDTree(paths.points[hosts]).query(paths.points, distance_upper_bound=paths.radii.max())
        host = hosts[nearest.clip(max=len(hosts) - 1)]
        buried |= (away < paths.radii[host]) & (usual < 0.6 * usual[host])
    return replace(paths, radii=np.where(buried, np.minimum(paths.radii, 1.3 * usual), paths.radii)), buried


@compiled
def _fit_all(
    centres: np.ndarray,
    headings: np.ndarray,
    guesses: np.ndarray,
    offsets: np.ndarray,
    points: np.ndarray,
    bounds: np.ndarray,
) -> tuple[np.ndarray, ...]:
    """The points from ``bounds[row]`` up to ``bounds[row + 1]`` are nearest to that row of `centres`.

    Returns
    -------
    shifts, radii, rings
        For each row.
    beyond : (B, 2)
        How far along its heading each end must move to lie level with its furthest points.
    """
    shifts, radii, rings = np.zeros(centres.shape), np.empty(len(centres)), np.zeros(len(centres), np.bool_)
    beyond, near, flat = np.zeros((len(offsets) - 1, 2)), np.empty((2 * MOST, 3)), np.empty((2 * MOST, 2))
    for branch in range(len(offsets) - 1):
        first, last = offsets[branch], offsets[branch + 1] - 1
        for row in range(first, last + 1):
            half = max(1, int(guesses[row] / 2))
            while half < _LONGEST and bounds[min(row + half, last) + 1] - bounds[max(row - half, first)] < _ENOUGH:
                half += 1
            start, stop = bounds[max(row - half, first)], bounds[min(row + half, last) + 1]
            own, radii[row] = points[start : stop : max(1, (stop - start) // MOST)], guesses[row]
            least, most = np.inf, -np.inf
            for index in range(len(own)):
                ahead = 0.0
                for axis in range(3):
                    near[index, axis], shifts[row, axis] = own[index, axis], centres[row, axis]
                    ahead += (own[index, axis] - centres[row, axis]) * headings[row, axis]
                least, most = min(least, ahead), max(most, ahead)
            if len(own):
                radii[row], rings[row] = centre_on(near[: len(own)], headings[row], shifts[row], flat)
                for axis in range(3):
                    shifts[row, axis] -= centres[row, axis]
                beyond[branch, 0] = least if row == first else beyond[branch, 0]
                beyond[branch, 1] = most if row == last else 0.0
    return shifts, radii, rings, beyond


@compiled
def centre_on(points: np.ndarray, heading: np.ndarray, centre: np.ndarray, flat: np.ndarray) -> tuple[float, bool]:
    """Move `centre`, in place and across the heading, to that of the points. Gives their radius, and if they ring it.

    `flat` is room for the points in 2D.
    """
    a, b, c = heading[0], heading[1], heading[2]
    sign = 1.0 if c >= 0 else -1.0  # two normals, after Duff et al. (2017)
    k = -1 / (sign + c)
    u, v = (1 + sign * a * a * k, sign * a * b * k, -sign * a), (a * b * k, sign + b * b * k, -b)
    for index in range(len(points)):
        x, y, z = points[index, 0] - centre[0], points[index, 1] - centre[1], points[index, 2] - centre[2]
        flat[index, 0], flat[index, 1] = x * u[0] + y * u[1] + z * u[2], x * v[0] + y * v[1] + z * v[2]
    x, y, radius, is_ring = _circle(flat[: len(points)])
    for axis in range(3):
        centre[axis] += x * u[axis] + y * v[axis]
    return radius, is_ring


@compiled
def _circle(flat: np.ndarray) -> tuple[float, float, float, bool]:
    """The centre and radius of 2D points, and whether they form a ring.

    Gauss-Newton steps make the distances to the circle small, and count far points less (Cauchy's weights). They start
    from the origin, where the line is; if that fails, from the algebraic fit of Kåsa (1976).
    """
    count, mx, my, spread = len(flat), 0.0, 0.0, 0.0
    for i in range(count):
        mx, my = mx + flat[i, 0] / count, my + flat[i, 1] / count
    xx = xy = yy = xr = yr = 0.0
    for i in range(count):
        x, y = flat[i, 0] - mx, flat[i, 1] - my
        xx, xy, yy, xr, yr = xx + x * x, xy + x * y, yy + y * y, xr + x * (x * x + y * y), yr + y * (x * x + y * y)
        spread += np.sqrt(x * x + y * y) / count
    for attempt in range(2 * (count >= _FEWEST)):
        cx = attempt * (mx + (xr * yy - yr * xy) / (2 * (xx * yy - xy * xy) + 1e-12))
        cy = attempt * (my + (yr * xx - xr * xy) / (2 * (xx * yy - xy * xy) + 1e-12))
        radius, scale, error, bias = 0.0, np.inf, 0.0, 0.0
        for step in range(6):
            total = ux = uy = mean = uu = uv = vv = ud = vd = error = 0.0
            for i in range(count):
                x, y = flat[i, 0] - cx, flat[i, 1] - cy
                away = np.sqrt(x * x + y * y) + 1e-12
                weight, x, y = 1 / (1 + ((away - radius) / scale) ** 2), x / away, y / away
                total, ux, uy, mean = total + weight, ux + weight * x, uy + weight * y, mean + weight * away
                uu, uv, vv = uu + weight * x * x, uv + weight * x * y, vv + weight * y * y
                ud, vd, error = (
                    ud + weight * x * away,
                    vd + weight * y * away,
                    error + min(abs(away - radius), radius / 2),
                )
            ux, uy, mean = ux / total, uy / total, mean / total
            uu, uv, vv = uu / total - ux * ux + 1e-3, uv / total - ux * uy, vv / total - uy * uy + 1e-3
            ud, vd, size = ud / total - ux * mean, vd / total - uy * mean, uu * vv - uv * uv
            dx, dy = (step > 0) * (ud * vv - vd * uv) / size, (step > 0) * (vd * uu - ud * uv) / size
            cx, cy, radius, bias = cx + dx, cy + dy, mean - dx * ux - dy * uy, np.sqrt(ux * ux + uy * uy)
            scale = max(2 * error / count, 0.05 * radius) if step else 0.4 * radius
        scatter = 1.25 * error / (count - 3)
        if (
            scatter < min(_SCATTER * min(radius, spread), _NOISE + _BARK * radius)
            and count > 4 + radius
            and bias < _LEAST_ARC
        ):
            return cx, cy, radius, True
    return mx, my, spread, False
