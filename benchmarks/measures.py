"""Errors of length, width and counts on drawn shapes whose answers are known, beside scikit-image with skan.

python benchmarks/measures.py

The peer's width is the usual one: twice the distance transform along its skeleton.
"""

import numpy as np
import skan
from scipy import ndimage
from scipy.spatial import KDTree
from skimage import morphology
from timing import header, line

import skeletonnet

SIDE, COUNT = 200, 40


def drawn(curves, width, spacing=(1, 1)):
    """The pixels within half a width of some densely sampled curves."""
    shape = np.int32(np.divide(SIDE, spacing))
    pixels = np.argwhere(np.ones(shape)) * spacing
    return (KDTree(np.vstack(curves)).query(pixels, distance_upper_bound=width)[0] <= width / 2).reshape(shape)


def curve(rng, length, wave=lambda along: 0 * along, start=-0.5, angle=None):
    angle, along = rng.uniform(0, 2 * np.pi) if angle is None else angle, length * np.linspace(start, start + 1, 2000)
    points = (along + 1j * wave(along)) * np.exp(1j * angle)
    return np.column_stack([points.real, points.imag]) + SIDE / 2 + 0.37


def fork(rng):
    turn = rng.uniform(0, 2 * np.pi)
    return [curve(rng, rng.uniform(50, 85), start=0, angle=turn + way + rng.normal(0, 0.15)) for way in (0, 2.1, 4.2)]


def with_pinholes(mask, rng):
    mask[*rng.choice(np.argwhere(ndimage.binary_erosion(mask, iterations=2)), 5).T] = False
    return mask


# Each gives its curves, the range of its widths, and what else holds.
SETS = {
    "Straight strokes, 2 to 5 px": (lambda rng: [curve(rng, 150)], (2, 5), {}),
    "Tight waves, 3 px": (lambda rng: [curve(rng, 150, lambda x: 4.5 * np.sin(2 * np.pi * x / 18))], (3, 3), {}),
    "Forks, 4 to 14 px": (fork, (4, 14), {}),
    "Forks with five pinholes, 8 to 14 px": (fork, (8, 14), {"spoil": with_pinholes}),
    "Rods on pixels of 3 by 1, 12 to 30 px": (lambda rng: [curve(rng, 130)], (12, 30), {"spacing": (3, 1)}),
}


def ours(mask, spacing):
    table = skeletonnet.extract(mask, spacing=spacing).table()
    return table["length"].sum(), np.average(table["mean_width"], weights=table["length"]), len(table["length"])


def theirs(mask, spacing):
    thin = morphology.skeletonize(mask)
    lengths = skan.Skeleton(thin, spacing=spacing).path_lengths()
    return lengths.sum(), 2 * ndimage.distance_transform_edt(mask, spacing)[thin].mean(), len(lengths)


def main():
    header("Shapes", *(f"{what}{who}" for what in ("Length", "Width", "Right count") for who in ("", ", skan")))
    for name, (make, widths, rest) in SETS.items():
        rng, spacing, errors = np.random.default_rng(0), rest.get("spacing", (1, 1)), []
        for _ in range(COUNT):
            curves, width = make(rng), rng.uniform(*widths)
            mask = rest.get("spoil", lambda mask, _: mask)(drawn(curves, width, spacing), rng)
            truth = sum(np.linalg.norm(np.diff(one, axis=0), axis=1).sum() for one in curves), width, len(curves)
            errors.append([np.divide(method(mask, spacing), truth) - 1 for method in (ours, theirs)])
        lengths, measured, counts = np.transpose(errors)
        sizes = [f"{100 * one.mean():+.1f} ± {100 * one.std():.1f}%" for one in (*lengths, *measured)]
        line(name, *sizes, *(f"{np.mean(one == 0):.0%}" for one in counts))


if __name__ == "__main__":
    main()
