"""Thin networks and volumes on real data: speed beside each peer in the same run, and junctions.

python benchmarks/networks.py DATA [speed] [junctions] [volumes] [memory]

DATA holds stare, iostar, hrf, crackforest, worms, omniglot, maps and volumes. gaara and kimimaro are optional.
"""

import importlib.util
import sys
from functools import partial
from pathlib import Path

import inputs
import numpy as np
import pandas as pd
import peers
from scipy.optimize import linear_sum_assignment
from scipy.spatial.distance import cdist
from timing import apart, cell, header, line, timed

import skeletonnet
from skeletonnet.io.images import read_mask, read_shape

SETS = {
    "STARE": "stare/*/masks/*",
    "IOSTAR": "iostar/*/masks/*",
    "HRF": "hrf/masks/*",
    "CrackForest": "crackforest/*/masks/*",
    "Wells of worms": "worms/foreground/*",
    "The Colville delta": "maps/colville.tif",
    "Omniglot": "omniglot/*.png",
}


def lines(image, **options):
    return skeletonnet.skeletonize(image, **options)


def table(image, **options):
    return skeletonnet.extract(image, **options).table()


def kimimaro_all(labels, spacing):
    import kimimaro

    return kimimaro.skeletonize(
        labels.T, anisotropy=[1000 * size for size in spacing[::-1]], dust_threshold=0, progress=False
    )


def speed(data):
    header("Masks", "`skeletonize`", "scikit-image", "To a table", "With skan")
    sets = {name: [read_mask(file) for file in sorted(data.glob(pattern))] for name, pattern in SETS.items()}
    for name, masks in (sets | {"A drawn network, 10,000²": [np.tile(inputs.network(2000), (5, 5))]}).items():
        warm_up = np.pad(inputs.shapes(1, 256)[0], 22) | inputs.network(300)
        line(name, *(cell(*apart(timed, one, masks, warm_up)) for one in (lines, peers.thinning, table, peers.table)))


def junctions(data):
    def ours(mask):
        paths = skeletonnet.extract(mask).paths
        return paths.nodes, paths.degrees

    def skan(mask):
        rows = peers.table(mask)
        ends = [rows[[f"image_coord_{end}_0", f"image_coord_{end}_1"]].values for end in ("src", "dst")]
        return np.unique(np.vstack(ends), axis=0, return_counts=True)

    header("IOSTAR, test", "F, all junctions", "F, crossings", "Found", "Marked")
    for name, method in (("Default call", ours), ("scikit-image and skan", skan)):
        counts = np.zeros((2, 3), int)
        for file in sorted(data.glob("iostar/test/masks/*")):
            (nodes, degrees), marks = (
                method(read_mask(file)),
                pd.read_csv(file.parents[1] / "junctions" / f"{file.stem}.csv"),
            )
            for row, marked in enumerate([marks, marks[marks["kind"] == "crossing"]]):
                apart_by = cdist(nodes[degrees > 2 + row], marked[["row", "column"]])
                counts[row] += (apart_by[linear_sum_assignment(apart_by > 5)] <= 5).sum(), *apart_by.shape
        line(name, *(f"{2 * hit / (found + true):.3f}" for hit, found, true in counts), *map(str, counts[0, 1:]))


def volumes(data):
    header("Volumes", "`skeletonize`", "gaara", "scikit-image", "To a table", "With skan")
    small = np.pad(np.ones((4, 5, 30), bool), 2)
    for file in sorted(data.glob("volumes/*.nii.gz")):
        shape = read_shape(file)
        ours = [partial(one, spacing=shape.calibration.spacing) for one in (lines, table)]
        methods = ours[0], importlib.util.find_spec("gaara") and peers.gaara_thin, peers.thinning, ours[1], peers.table
        line(f"`{file.name}`", *(cell(*apart(timed, one, [shape.pixels], small)) if one else "" for one in methods))
    header("Labels", "To a table", "kimimaro")
    shape = read_shape(data / "volumes/neurites.tif", labels=True)
    spacing = shape.calibration.spacing
    methods = (
        partial(table, labels=True, spacing=spacing),
        importlib.util.find_spec("kimimaro") and partial(kimimaro_all, spacing=spacing),
    )
    warm_up = np.ascontiguousarray(shape.pixels[:20, :20, :20])
    line("`neurites.tif`", *(cell(*apart(timed, one, [shape.pixels], warm_up)) if one else "" for one in methods))


def sparse(side):
    volume = np.ones((side,) * 3, bool)  # so that its pages count in full
    volume[...] = False
    for row in range(20, side - 20, 100):
        volume[10:-10, row : row + 5, 30:35] = volume[row : row + 5, 50:55, 40:-10] = True
    return timed(table, [volume], volume[:40, :60, :60])


def memory(data):
    header("A sparse volume, to a table", "Time, and memory with the input")
    for side in (512, 1024):
        line(f"{side}³", cell(*apart(sparse, side)))


if __name__ == "__main__":
    groups = {group.__name__: group for group in (speed, junctions, volumes, memory)}
    for name in sys.argv[2:] or groups:
        groups[name](Path(sys.argv[1]))
        print()
