"""The same jobs, done with scikit-image and skan. Each imports what it needs, so that memory is counted fairly.

As a script, it skeletonizes a mask or a folder of them:  python benchmarks/peers.py INPUT OUT_FOLDER
"""

import sys
from pathlib import Path

import numpy as np


def thinning(mask):
    from skimage.morphology import skeletonize

    return skeletonize(mask)


def medial_axis(mask):
    from skimage.morphology import medial_axis

    return medial_axis(mask, rng=0)


def ridges(photo):
    from skimage.filters import sato

    response = sato(photo[..., 1] / 255)
    return thinning(response > 4 * np.median(response))


def traced(mask):
    import skan

    return skan.Skeleton(thinning(mask))


def summary(skeleton, **options):
    import skan

    return skan.summarize(skeleton, separator="_", **options)


def table(mask):
    return summary(traced(mask))


def table_for_each_label(image):
    from skimage.measure import regionprops

    return [table(np.pad(region.image, 1)) for region in regionprops(image)]


def prune(skeleton):
    rows = summary(skeleton)
    return skeleton.prune_paths(np.flatnonzero((rows.branch_type == 1) & (rows.branch_distance < 10)))


def main_axis(skeleton):
    return summary(skeleton, find_main_branch=True)


def to_networkx(skeleton):
    from skan.csr import skeleton_to_nx

    return skeleton_to_nx(skeleton)


def sholl(skeleton):
    from skan import sholl_analysis

    return sholl_analysis(skeleton, center=skeleton.coordinates[0], shells=np.arange(10.0, 200, 10))


def centerline(polygons):
    import pygeoops

    return pygeoops.centerline(polygons)


def gaara_thin(volume):
    import gaara

    return gaara.thin(volume.view(np.uint8).T)


def cloud(points):
    """Bin at about four points a cell, close, and thin."""
    from scipy import ndimage

    counts, *edges = np.histogram2d(*points.T, bins=int(np.sqrt(len(points))))
    cells = np.argwhere(thinning(ndimage.binary_closing(counts > 0)))
    return np.column_stack([edge[index] for edge, index in zip(edges, cells.T, strict=True)])


def mask_file(path, out=None):
    from PIL import Image

    Image.fromarray(thinning(np.asarray(Image.open(path)) > 0)).save(out or path.with_name("out.png"))


def cloud_file(path):
    np.savetxt(path.with_name("out.pts"), cloud(np.loadtxt(path)))


if __name__ == "__main__":
    source, folder = map(Path, sys.argv[1:])
    for file in sorted(source.iterdir()) if source.is_dir() else [source]:
        cloud_file(file) if file.suffix == ".pts" else mask_file(file, folder / file.name)
