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

from skeletonnet.datasets.drawings import as_drawing
from skeletonnet.datasets.packed import Packed
from skeletonnet.errors import UnclearForeground
from skeletonnet.io.decode import IMAGE_SUFFIXES, decode
from skeletonnet.io.images import read_image, read_mask, read_skeleton
from skeletonnet.masks import has_two_values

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

    Parameters
    ----------
    name : str
    load : callable
        Gives ``(image, label)``, the same on every call. The image is a bool mask (H, W), or else grey (H, W) or
        RGB (H, W, 3); for ProMask, uint8 RGB. The label (H, W) is 0 off the skeleton, and True or
        the local scale on it.
    sample : callable, optional
        Gives a random variant from a `numpy.random.Generator`. Training calls it in place of `load`.
    digest : str, optional
        Stands for the contents, so that a run notices when its data has changed.

    Examples
    --------
    >>> Pair("first", skeletonnet.datasets.synthetic.shape).load()[0].shape
    (128, 128)
    """

    name: str
    load: Callable[[], Sample]
    sample: Callable[[np.random.Generator], Sample] | None = None
    digest: str = ""


class Splits(NamedTuple):
    """The pairs to learn from, and those on which the best model is chosen.

    Parameters
    ----------
    train, val : sequence of Pair

    Examples
    --------
    >>> first, second = (Pair(name, skeletonnet.datasets.synthetic.shape) for name in "ab")
    >>> Splits([first], [second]).val[0].name
    'b'
    """

    train: Sequence[Pair]
    val: Sequence[Pair]


def find_splits(folder: str | PathLike[str], *, level: float | None = None, images: bool = False) -> Splits:
    """Find the training and validation pairs in a folder.

    Parameters
    ----------
    folder : path
        It holds what `find_pairs` takes, either directly or in ``train/`` and perhaps ``val/``. Without
        ``val/``, an eighth of the pairs is split off. ``test/`` is never read.
    level, images
        As for `find_pairs`.

    Returns
    -------
    Splits

    Examples
    --------
    >>> for name in ("set/masks/a", "set/masks/b", "set/skeletons/a", "set/skeletons/b"):
    ...     skeletonnet.Skeleton.from_image(np.eye(9)).save(f"{name}.png")
    >>> [len(part) for part in find_splits("set")]
    [1, 1]
    """
    return splits_in(Path(folder), partial(find_pairs, level=level, images=images))


def splits_in(folder: Path, find: Callable[[Path], list[Pair]]) -> Splits:
    """What `find` gives for a folder's ``train/`` and ``val/``, or for the folder itself, with a part split off."""
    train, val = find(_subfolder(folder, ["train"]) or folder), _subfolder(folder, VALIDATION_FOLDERS)
    return Splits(train, find(val)) if val else split_off(train)


def find_pairs(folder: str | PathLike[str], *, level: float | None = None, images: bool = False) -> list[Pair]:
    """Pair the masks or images in a folder with the labels of the same names, and check them all.

    Parameters
    ----------
    folder : path
        Masks lie in ``shapes/``, ``masks/``, ``images/`` or ``img_train_shape/``; skeletons in ``skeletons/``,
        ``labels/`` or ``img_train2/``.
    level : float, optional
        In a mask file of more than two values, the shape is what lies above this one.
    images : bool
        Read grey or colour images as they are. They may lie in ``photos/`` too, and their labels in ``masks/``.

    Returns
    -------
    list of Pair

    Raises
    ------
    ValueError
        Names the files that are unpaired, unreadable, or of another size than their partner.

    Examples
    --------
    >>> for name in ("one/masks/a.png", "one/skeletons/a.tif"):
    ...     skeletonnet.Skeleton.from_image(np.eye(9)).save(name)
    >>> [pair.name for pair in find_pairs("one")]
    ['a']
    """
    folder = Path(folder)
    if not folder.is_dir():
        raise FileNotFoundError(f"{folder} is not a folder")
    image_names = ("photos", "images", *IMAGE_FOLDERS) if images else IMAGE_FOLDERS
    label_names = (*LABEL_FOLDERS, "masks") if images else LABEL_FOLDERS
    image_folder, label_folder = _subfolder(folder, image_names), _subfolder(folder, label_names)
    if not image_folder or not label_folder or image_folder == label_folder:
        raise ValueError(
            f"{folder} needs a folder of {'images' if images else 'masks'} ({', '.join(dict.fromkeys(image_names))}) "
            f"and a folder of skeletons ({', '.join(label_names)})"
        )
    read = partial(_read_image if images else _read_mask, level)
    pairs = pair_files(files_by_name(image_folder), files_by_name(label_folder), _partners, read, folder)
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


def _read_mask(level: float | None, image: Path, label: Path) -> Sample:
    lines = as_drawing(read_skeleton(label))
    if level is not None and not has_two_values(decode(image).pixels):
        return read_mask(image, level=level), lines
    try:
        return read_mask(image), lines
    except UnclearForeground:  # if the question is only light or dark, the label tells
        light = read_mask(image, dark=False)
        is_light = light.shape != lines.shape or 2 * np.count_nonzero(light & lines) >= np.count_nonzero(lines)
        return light if is_light else read_mask(image, dark=True), lines


def _read_image(level: float | None, image: Path, label: Path) -> Sample:
    pixels = read_image(image)[0]
    if pixels.dtype == bool or level is not None:
        return _read_mask(level, image, label)
    return pixels, as_drawing(read_skeleton(label))


def _subfolder(folder: Path, names: Iterable[str]) -> Path | None:
    return next((folder / name for name in names if (folder / name).is_dir()), None)
