"""Photos paired with skeletons: SK-LARGE, SK506, WH-SYMMAX, SYM-PASCAL, SYMMAX300, and folders like them."""

from __future__ import annotations

from collections import defaultdict
from os import PathLike
from pathlib import Path, PurePosixPath

import numpy as np
import scipy.io

from skeletonnet.datasets.pairs import (
    VALIDATION_FOLDERS,
    Files,
    Pair,
    Sample,
    Splits,
    files_by_name,
    pair_files,
    split_off,
)
from skeletonnet.io.images import IMAGE_SUFFIXES, read_photo, read_skeleton

PHOTO_FOLDERS = ("images", "im", "photos")
LABEL_FOLDERS = ("groundTruth", "gt", "human", "skeletons", "labels")
# The first of these that a .mat file holds is its skeleton.
MAT_KEYS = ("symmetry", "skeleton", "sym", "gt")
VALIDATION_SHARE = 0.1


def find_splits(folder: str | PathLike[str]) -> Splits:
    """The training and validation pairs of a set. Without a ``val`` split, a tenth of the pairs is set aside.

    The ``test`` split is never read. A folder or a pair list with no splits is taken whole.

    Parameters
    ----------
    folder : path
        As for `find_pairs`.

    Returns
    -------
    Splits

    Examples
    --------
    >>> for name in ("photos/a", "photos/b", "skeletons/a", "skeletons/b"):
    ...     skeletonnet.Skeleton.from_image(np.eye(9)).save(f"mine/{name}.png")
    >>> [len(part) for part in find_splits("mine")]
    [1, 1]
    """
    train = find_pairs(folder, "train")
    val = next((name for name in VALIDATION_FOLDERS if _locate(Path(folder), name)), None)
    return Splits(train, find_pairs(folder, val)) if val else split_off(train, VALIDATION_SHARE)


def find_pairs(folder: str | PathLike[str], split: str = "test") -> list[Pair]:
    """Pair the photos of one split with their skeletons, and check them all.

    Parameters
    ----------
    folder : path
        A pair list (``.lst``), or a folder with ``SPLIT/PHOTOS`` and ``SPLIT/LABELS``, ``PHOTOS/SPLIT`` and
        ``LABELS/SPLIT``, or one list whose name holds the split's. PHOTOS is one of `PHOTO_FOLDERS`, and LABELS one
        of `LABEL_FOLDERS`. A folder with just those two, or just one list, is taken whole.
    split : str

    Returns
    -------
    list of Pair

    Raises
    ------
    ValueError
        Names the files that are unpaired, unreadable, or of another size than their partner.

    Examples
    --------
    >>> for name in ("photos/a", "photos/b", "skeletons/a", "skeletons/b"):
    ...     skeletonnet.Skeleton.from_image(np.eye(9)).save(f"mine/{name}.png")
    >>> [pair.name for pair in find_pairs("mine")]
    ['a', 'b']
    """
    folder = Path(folder)
    if not folder.exists():
        raise FileNotFoundError(f"There is no {folder}.")
    place = folder if folder.is_file() else _locate(folder, split)
    if not place and not any(_locate(folder, other) for other in ("train", "test", *VALIDATION_FOLDERS)):
        place = _locate(folder, "")
    if not place:
        raise ValueError(
            f"{folder} has no {split} photos: expected a folder of photos ({', '.join(PHOTO_FOLDERS)}) "
            f"with one of skeletons ({', '.join(LABEL_FOLDERS)}), or one .lst file of pairs."
        )
    photos, labels = _listed(place) if isinstance(place, Path) else map(_by_name, place)
    pairs = pair_files(photos, labels, _partners, _read, folder)
    if not pairs:
        raise ValueError(f"{folder} holds no {split} photos.")
    return pairs


def read_label(path: Path) -> np.ndarray:
    """A skeleton from an image or a MATLAB file: 0 on the background, and its scale or one constant elsewhere."""
    if path.suffix.lower() != ".mat":
        return read_skeleton(path)
    try:
        variables = scipy.io.loadmat(path, variable_names=MAT_KEYS)
    except Exception as error:  # SciPy has no one error for a damaged file.
        raise ValueError(f"{path} cannot be read as a MATLAB file of version 7 or earlier: {error}") from error
    label = next((variables[key] for key in MAT_KEYS if key in variables), None)
    if not isinstance(label, np.ndarray) or label.ndim != 2 or label.dtype.kind not in "biuf":
        raise ValueError(f"{path} holds no matrix named {', '.join(MAT_KEYS)}.")
    if not (np.isfinite(label) & (label >= 0)).all():
        raise ValueError(f"{path} holds negative, NaN or infinite values.")
    return label


def _locate(root: Path, split: str) -> tuple[Path, Path] | Path | None:
    """The folders of a split's photos and labels, or else its pair list."""
    for pattern in (f"{split}/{{}}".lstrip("/"), f"{{}}/{split}"):
        photos, labels = (
            [root / pattern.format(name) for name in names if (root / pattern.format(name)).is_dir()]
            for names in (PHOTO_FOLDERS, LABEL_FOLDERS)
        )
        if photos and labels:
            return photos[0], labels[0]
    lists = [path for path in root.glob("[!.]*.lst") if not split or split in path.stem.replace("-", "_").split("_")]
    if len(lists) > 1:
        raise ValueError(f"{root} has several pair lists ({', '.join(sorted(path.name for path in lists))}): name one.")
    return lists[0] if lists else None


def _by_name(folder: Path) -> Files:
    files: Files = defaultdict(list)
    for name, paths in files_by_name(folder, (*IMAGE_SUFFIXES, ".mat")).items():
        parent, slash, stem = name.rpartition("/")
        files[parent + slash + stem.removeprefix("gt_")] += paths
    return files


def _listed(path: Path) -> tuple[Files, Files]:
    photos, labels = {}, {}
    for number, line in enumerate(path.read_text(encoding="utf-8-sig").splitlines(), 1):
        if len(names := line.replace("\\", "/").split()) == 2:
            photos[names[0]], labels[names[0]] = ([_resolve(path.parent, name)] for name in names)
        elif names:
            raise ValueError(f"{path}, line {number}: expected a photo and its label, with a space between them.")
    return photos, labels


def _resolve(root: Path, name: str) -> Path:
    """Lists often keep the folders of their author's machine, so drop leading ones until the file is found."""
    parts = PurePosixPath(name).parts
    return next((path for start in range(len(parts)) if (path := root.joinpath(*parts[start:])).is_file()), root / name)


def _partners(name: str, photos: list[Path], labels: list[Path]) -> tuple[Path, Path]:
    if not photos or not labels:
        raise ValueError(f"{photos[0]} has no skeleton" if photos else f"{labels[0]} has no photo")
    if len(photos + labels) > 2:
        raise ValueError(f"{name} could mean any of {', '.join(map(str, photos + labels))}")
    return photos[0], labels[0]


def _read(photo: Path, label: Path) -> Sample:
    return read_photo(photo), read_label(label)
