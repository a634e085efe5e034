"""Images paired with their skeleton labels, and the folders that hold them."""

import hashlib
from collections import defaultdict
from collections.abc import Callable, Collection, Iterable, Sequence
from dataclasses import dataclass, replace
from functools import partial
from itertools import starmap
from os import PathLike
from pathlib import Path
from typing import NamedTuple

import numpy as np

from skeletonnet.datasets.packed import Packed
from skeletonnet.io.images import IMAGE_SUFFIXES, read_mask, read_skeleton

Sample = tuple[np.ndarray, np.ndarray]
Files = dict[str, list[Path]]
Partners = Callable[[str, list[Path], list[Path]], tuple[Path, Path]]

IMAGE_FOLDERS = ("shapes", "masks", "images", "img_train_shape")
LABEL_FOLDERS = ("skeletons", "labels", "img_train2")
VALIDATION_FOLDERS = ("val", "valid", "validation")
VALIDATION_SHARE = 0.125
PROBLEMS_SHOWN = 20
PACKED_BYTES = 32 * 2**20


@dataclass(frozen=True)
class Pair:
    """An image and its label, read only when they are needed.

    Attributes
    ----------
    name : str
    load : callable
        Gives ``(image, label)``, the same on every call. The image is a bool mask (H, W) or a uint8 photo
        (H, W, 3). The label (H, W) is 0 off the skeleton, and True or the local scale on it.
    sample : callable, optional
        Gives a random variant from a `numpy.random.Generator`. Training calls it in place of `load`.
    digest : str, optional
        Stands for the contents, so that a run notices when its data has changed.
    """

    name: str
    load: Callable[[], Sample]
    sample: Callable[[np.random.Generator], Sample] | None = None
    digest: str = ""


class Splits(NamedTuple):
    """The pairs to learn from, and those on which the best model is chosen."""

    train: Sequence[Pair]
    val: Sequence[Pair]


def find_splits(folder: str | PathLike[str]) -> Splits:
    """Find the training and validation pairs in a folder of masks and skeletons.

    The folder holds what `find_pairs` takes, either directly or in ``train/`` and perhaps ``val/``. Without
    ``val/``, an eighth of the pairs is split off. ``test/`` is never read.
    """
    return splits_in(Path(folder), find_pairs)


def splits_in(folder: Path, find: Callable[[Path], list[Pair]]) -> Splits:
    """What `find` gives for a folder's ``train/`` and ``val/``, or for the folder itself, with a part split off."""
    train, val = find(_subfolder(folder, ["train"]) or folder), _subfolder(folder, VALIDATION_FOLDERS)
    return Splits(train, find(val)) if val else split_off(train)


def find_pairs(folder: str | PathLike[str]) -> list[Pair]:
    """Pair the masks in a folder with the skeletons of the same names, and check them all.

    Masks lie in ``shapes/``, ``masks/``, ``images/`` or ``img_train_shape/``; skeletons in ``skeletons/``,
    ``labels/`` or ``img_train2/``.

    Raises
    ------
    ValueError
        Names the files that are unpaired, unreadable, or of another size than their partner.
    """
    folder = Path(folder)
    if not folder.is_dir():
        raise FileNotFoundError(f"{folder} is not a folder")
    image_folder, label_folder = _subfolder(folder, IMAGE_FOLDERS), _subfolder(folder, LABEL_FOLDERS)
    if not image_folder or not label_folder:
        raise ValueError(
            f"{folder} needs a folder of masks ({', '.join(IMAGE_FOLDERS)}) "
            f"and a folder of skeletons ({', '.join(LABEL_FOLDERS)})"
        )
    pairs = pair_files(files_by_name(image_folder), files_by_name(label_folder), _partners, _read, folder)
    if not pairs:
        raise ValueError(f"{folder} holds no images")
    return pairs


def pair_files(
    images: Files, labels: Files, partners: Partners, read: Callable[[Path, Path], Sample], source: Path
) -> list[Pair]:
    """Pair files by name, load each pair once, and report all that are unusable.

    `partners` takes a name with its images and labels, and gives the one of each or says what is wrong.
    """
    loads = {
        name: partial(_read_partners, read, partners, name, images.get(name, []), labels.get(name, []))
        for name in sorted(images.keys() | labels.keys())
    }
    return checked(starmap(Pair, loads.items()), str(source))


def files_by_name(folder: Path, suffixes: Collection[str] = IMAGE_SUFFIXES) -> Files:
    """The files below a folder that are not hidden, by their path from it without the extension."""
    files = defaultdict(list)
    for path in sorted(folder.rglob("*")):
        relative = path.relative_to(folder)
        if path.suffix.lower() in suffixes and not any(part.startswith(".") for part in relative.parts):
            files[relative.with_suffix("").as_posix()].append(path)
    return files


def split_off(pairs: Sequence[Pair], share: float = VALIDATION_SHARE) -> Splits:
    """Set a share of the pairs aside for validation, chosen by name and so the same on every machine."""
    if len(pairs) < 2:
        raise ValueError(f"training needs at least two pairs, one of them for validation, but got {len(pairs)}")
    ranked = sorted(range(len(pairs)), key=lambda index: hashlib.sha256(pairs[index].name.encode()).digest())
    count = max(1, round(share * len(pairs)))
    return Splits([pairs[i] for i in sorted(ranked[count:])], [pairs[i] for i in sorted(ranked[:count])])


def checked(pairs: Iterable[Pair], source: str) -> list[Pair]:
    """Load each pair once, report all that are unusable, and return them with their digests.

    Masks stay in memory, packed, up to `PACKED_BYTES`; the rest are read again whenever they are needed.
    """
    usable, problems, room = [], [], PACKED_BYTES
    for pair in pairs:
        try:
            image, label = pair.load()
            check_match(image, label)
        except (ValueError, OSError) as error:
            problems.append(f"{pair.name}: {error}")
            continue
        load = pair.load
        if image.dtype == label.dtype == bool and room > 0:
            load = packed = Packed(image, label)
            room -= len(packed.bits)
        usable.append(replace(pair, load=load, digest=hashlib.sha256(image.tobytes() + label.tobytes()).hexdigest()))
    report(problems, source)
    return usable


def check_match(image: np.ndarray, label: np.ndarray) -> None:
    """Raise a `ValueError` if the label cannot be that of the image."""
    if image.shape[:2] != label.shape:
        raise ValueError(f"the image has shape {image.shape[:2]} but its label has {label.shape}")
    if image.dtype == bool and np.count_nonzero(label) > 2 * np.count_nonzero(image):
        raise ValueError("the skeleton has far more pixels than its mask; are the two swapped?")


def report(problems: Sequence[str], source: str) -> None:
    """Raise one `ValueError` that lists the problems, if there are any."""
    if problems:
        lines = [f"{source} has {len(problems)} unusable pair(s):", *problems[:PROBLEMS_SHOWN]]
        if len(problems) > PROBLEMS_SHOWN:
            lines.append(f"and {len(problems) - PROBLEMS_SHOWN} more")
        raise ValueError("\n  ".join(lines))


def _partners(name: str, images: Sequence[Path], labels: Sequence[Path]) -> tuple[Path, Path]:
    if not images or not labels:
        raise ValueError(f"{images[0]} has no skeleton" if images else f"{labels[0]} has no image")
    for files in (images, labels):
        if len(files) > 1:
            raise ValueError(f"{files[0]} and {files[1]} have the same name")
    return images[0], labels[0]


def _read_partners(
    read: Callable[[Path, Path], Sample], partners: Partners, name: str, images: list[Path], labels: list[Path]
) -> Sample:
    return read(*partners(name, images, labels))


def _read(image: Path, label: Path) -> Sample:
    return read_mask(image), read_skeleton(label) > 0


def _subfolder(folder: Path, names: Iterable[str]) -> Path | None:
    return next((folder / name for name in names if (folder / name).is_dir()), None)
