"""Clouds with their skeletons, as the trainer and `skeletonnet evaluate` take them."""

from __future__ import annotations

import zlib
from functools import partial
from os import PathLike
from pathlib import Path

import cv2
import numpy as np

from skeletonnet.datasets.pairs import Pair, Sample, Splits, checked, find_splits, report, splits_in
from skeletonnet.raster.thinning import thin

from .flat.raster import rasterize
from .io.files import read, read_seg
from .sampling import sample_cloud, varied_cloud

CLOUD_PATTERN = "*-full.*"


def find(folder: str | PathLike[str], *, level: float | None = None) -> Splits:
    """Rasterized clouds for training, from point files (see `find_files`) or sampled from a folder of masks.

    Parameters
    ----------
    folder : path
        The files lie in it, or in ``train/`` and perhaps ``val/``.
    level : float, optional
        For masks, as in `skeletonnet.datasets.pairs.find_pairs`.

    Returns
    -------
    Splits

    Examples
    --------
    >>> for name in "ab":
    ...     mask, line = skeletonnet.datasets.synthetic.shape(ord(name))
    ...     pointcloud.write(f"clouds/{name}-full.pts", np.argwhere(mask))
    ...     pointcloud.write(f"clouds/{name}-skel.pts", np.argwhere(line))
    >>> [len(part) for part in find("clouds")]
    [1, 1]
    """
    folder = Path(folder)
    return (
        splits_in(folder, _file_pairs)
        if holds_clouds(folder, "train")
        else from_masks(find_splits(folder, level=level))
    )


def from_masks(splits: Splits) -> Splits:
    """Pairs whose masks are rebuilt from clouds of varied density and noise, drawn anew in each epoch."""

    def resampled(pair: Pair) -> Pair:
        seed = zlib.crc32(pair.name.encode())
        return Pair(pair.name, partial(_resample, pair, seed), partial(_resample, pair), pair.digest)

    return Splits(*([resampled(pair) for pair in part] for part in splits))


def holds_clouds(folder: Path, split: str) -> bool:
    """Whether a folder's `split`, or the folder itself if it has none, is in the Point SkelNetOn layout."""
    return any((folder / split if (folder / split).is_dir() else folder).glob(CLOUD_PATTERN))


def find_files(folder: Path) -> dict[Path, Path]:
    """Each ``NAME-full.pts`` (or other point file) with its ``NAME-skel.pts`` or ``NAME-labels.seg``.

    Parameters
    ----------
    folder : Path

    Returns
    -------
    dict of Path to Path

    Examples
    --------
    >>> for name in ("a-full.pts", "a-skel.pts"):
    ...     pointcloud.write(f"pair/{name}", [[1, 2], [3, 4]])
    >>> [truth.name for truth in find_files(Path("pair")).values()]
    ['a-skel.pts']
    """
    files, problems = {}, []
    for cloud in sorted(folder.glob(CLOUD_PATTERN)):
        name = cloud.stem.removesuffix("-full")
        choices = [cloud.with_name(f"{name}-skel{cloud.suffix}"), cloud.with_name(f"{name}-labels.seg")]
        if truth := next((path for path in choices if path.is_file()), None):
            files[cloud] = truth
        else:
            problems.append(f"{cloud} has neither {choices[0].name} nor {choices[1].name}")
    report(problems, str(folder))
    return files


def read_pair(cloud: Path, truth: Path) -> tuple[np.ndarray, np.ndarray]:
    """A cloud's points, and its skeleton's.

    Parameters
    ----------
    cloud, truth : Path

    Returns
    -------
    points, skeleton : ndarray

    Examples
    --------
    >>> for name in ("a-full.pts", "a-skel.pts"):
    ...     pointcloud.write(f"pair/{name}", [[1, 2], [3, 4]])
    >>> read_pair(Path("pair/a-full.pts"), Path("pair/a-skel.pts"))[1].shape
    (2, 2)
    """
    points = read(cloud)
    if truth.suffix != ".seg":
        return points, read(truth)
    labels = read_seg(truth)
    if len(labels) != len(points):
        raise ValueError(f"{truth} has {len(labels):,} labels, but {cloud} has {len(points):,} points.")
    return points, points[labels == 2]


def _file_pairs(folder: Path) -> list[Pair]:
    pairs = (Pair(cloud.stem, partial(_load, cloud, truth)) for cloud, truth in find_files(folder).items())
    return checked(pairs, str(folder))


def _load(cloud: Path, truth: Path) -> Sample:
    mask, band = _rasterize_both(*read_pair(cloud, truth))
    # The truth is a band of scattered points; the network learns its middle.
    return mask, thin(cv2.morphologyEx(band.view(np.uint8), cv2.MORPH_CLOSE, np.ones((3, 3), np.uint8)))


def _resample(pair: Pair, seed: int | np.random.Generator) -> Sample:
    (mask, label), rng = pair.load(), np.random.default_rng(seed)
    curve = np.argwhere(label)[:, ::-1]
    try:
        return _rasterize_both(varied_cloud(mask, rng), curve)
    except ValueError:  # thinning can leave a slender shape too few points
        return _rasterize_both(sample_cloud(mask, rng), curve)


def _rasterize_both(points: np.ndarray, truth: np.ndarray) -> Sample:
    mask, placement = rasterize(points)
    if truth.shape[1] != points.shape[1]:
        raise ValueError(f"The cloud has {points.shape[1]} coordinates, but its skeleton has {truth.shape[1]}.")
    cells = np.rint(placement.to_pixels(truth)).astype(int)
    label = np.zeros_like(mask)
    label[*cells[((cells >= 0) & (cells < mask.shape)).all(axis=1)].T] = True
    return mask, label
