"""Read volumes and time-lapses: NIfTI, NRRD, TIFF stacks and .npy. Sizes are checked from the header."""

import logging
import math
from collections.abc import Callable
from contextlib import suppress
from pathlib import Path
from typing import NamedTuple

import numpy as np

from skeletonnet.atomic import suffix_of
from skeletonnet.masks import check_volume
from skeletonnet.skeleton.export.scans import NIFTI_UNITS, NRRD_SPACES
from skeletonnet.skeleton.transform import Transform

from .errors import decoding
from .npy import map_npy
from .units import unit_name

SCAN_SUFFIXES = (".nii", ".nii.gz", ".nrrd")

_MOST_DEFLATED = 1100  # times its file's size: more than gzip can reach
_CHANNELS = "It has several channels or colours. Save the one that holds the mask as a file of its own."
_DEPTH_OR_TIME = (
    "The file does not say whether its {} planes are depth or time. "
    "Say `stack='depth'` or `stack='time'` (`--stack` on the command line)."
)


class Stack(NamedTuple):
    """A file's values as ([T,] [Z,] Y, X), and where the pixels of one frame lie."""

    values: np.ndarray
    is_timed: bool
    transform: Transform | None


def is_stack(path: Path, said: bool = False) -> bool:
    """Whether a file is a scan, or has several planes. Three or four may be a picture's colours, unless `said`."""
    suffix = suffix_of(path)
    with suppress(ValueError, OSError):  # the file's reader names the cause
        if suffix == ".npy":
            shape = _squeezed(map_npy(path).shape)
            return len(shape) > 3 or (len(shape) == 3 and (said or shape[2] not in (3, 4)))
        if suffix in (".tif", ".tiff"):
            from .tiff import is_tiff_stack

            return is_tiff_stack(path, said)
    return suffix in SCAN_SUFFIXES


def decode_stack(path: Path, stack: str | None) -> Stack:
    """Read a file of which `is_stack` holds. `stack` says what a lone third axis is, whatever the file does."""
    suffix = suffix_of(path)
    axes, load, transform = _READERS.get(suffix, _tiff)(path)
    kept = "".join(axis for axis, side in axes if side > 1 or axis in "YX")
    shape = [side for axis, side in axes if side > 1 or axis in "YX"]
    if stack and len(kept) == 3:
        kept = "ZYX" if stack == "depth" else "TYX"
    if kept == "?YX":
        raise ValueError(_DEPTH_OR_TIME.format(shape[0]))
    if kept not in ("YX", "ZYX", "TYX", "TZYX"):
        hint = " If those are slices or frames, say `stack=` (`--stack` on the command line)." * (len(kept) == 3)
        raise ValueError(_CHANNELS + hint if "C" in kept else f"Its axes, of {shape}, must be (time, depth, y, x).")
    check_volume(tuple(shape))
    if not math.prod(shape):
        raise ValueError("It holds no voxels.")
    with decoding(suffix):
        values = load().reshape(shape)
        if values.dtype.kind not in "biuf":
            raise ValueError(f"its voxels are {values.dtype}")
    if transform and "Z" not in kept:
        transform = transform.plane()
    return Stack(values, "T" in kept, transform)


# Each axis's letter (? if unknown) and length; what reads the values; and the transform of a (Z, Y, X) volume.
Header = tuple[list[tuple[str, int]], Callable[[], np.ndarray], Transform | None]


def _squeezed(shape: tuple[int, ...]) -> list[int]:
    return [side for side in shape if side != 1]


def _npy(path: Path) -> Header:
    array = map_npy(path)
    shape = _squeezed(array.shape)
    letters = "ZYX" if len(shape) == 3 else "?" * (len(shape) - 3) + "ZYX"
    return list(zip(letters, shape, strict=True)), lambda: np.asarray(array, array.dtype.newbyteorder("=")), None


def _tiff(path: Path) -> Header:
    from .tiff import tiff_stack

    return tiff_stack(path)


def _nifti(path: Path) -> Header:
    import nibabel

    logging.getLogger("nibabel.global").setLevel(logging.CRITICAL)  # it prints each repair that it makes to a header
    with decoding("NIfTI"):
        image = nibabel.load(path, mmap=False)
        if not isinstance(image, nibabel.Nifti1Image):
            raise ValueError("it holds no plain image")
        header, shape = image.header, (*image.shape, 1, 1)[: max(3, image.ndim)]
        unit = {name: unit for unit, name in NIFTI_UNITS.items()}.get(header.get_xyzt_units()[0])
        if code := int(header["sform_code"]) or int(header["qform_code"]):
            transform = Transform(image.affine[:3, 3], image.affine[:3, :3].T[::-1], unit, space=("RAS", code))
        else:
            transform = Transform.from_spacing(header["pixdim"][3:0:-1], 3, unit)

    def load() -> np.ndarray:
        _require_room(path, shape, header.get_data_dtype().itemsize, _MOST_DEFLATED if suffix_of(path) != ".nii" else 1)
        values = np.asanyarray(image.dataobj)
        return values.astype(values.dtype.newbyteorder("="), copy=False).T

    if header.get_data_dtype().names:
        raise ValueError(_CHANNELS)
    return list(zip("XYZTCCC", shape, strict=False))[::-1], load, transform


def _nrrd(path: Path) -> Header:
    import nrrd

    with decoding("NRRD"):
        header = nrrd.read_header(str(path))
        shape = header["sizes"].tolist()
        kinds = [kind.lower() for kind in header.get("kinds", ["domain"] * len(shape))]
        spatial = [axis for axis, kind in enumerate(kinds) if kind in ("domain", "space", "???", "none")][:3]
        letters = [
            "XYZ"[spatial.index(axis)] if axis in spatial else "T" if kind == "time" else "C"
            for axis, kind in enumerate(kinds)
        ]
        unit = unit_name([*header.get("space units", header.get("units", [])), ""][0])
        if "space directions" in header:
            basis = np.array([header["space directions"][axis] for axis in spatial[::-1]], float)
            name = header.get("space", "").lower()
            axes = next((axes for axes, full in NRRD_SPACES.items() if name in (full, axes.lower())), None)
            origin = header.get("space origin", np.zeros(basis.shape[1]))
            transform = Transform(origin, basis, unit or ("mm" if axes else None), space=(axes, 1) if axes else None)
        else:
            sizes = np.nan_to_num(np.take(header.get("spacings", np.ones(len(shape))), spatial), nan=1)
            transform = Transform.from_spacing(sizes[::-1], len(spatial), unit)
    if header.keys() & {"data file", "datafile"}:
        raise ValueError("Its voxels lie in another file. Save it as one .nrrd file.")

    def load() -> np.ndarray:
        _require_room(path, shape, 1, np.inf if "bz" in header["encoding"] else _MOST_DEFLATED)
        values = nrrd.read(str(path), index_order="C")[0]
        return values.astype(values.dtype.newbyteorder("="), copy=False)

    return list(zip(letters, shape, strict=True))[::-1], load, transform


def _require_room(path: Path, shape: tuple[int, ...] | list[int], itemsize: int, packing: float) -> None:
    if math.prod(shape) * itemsize > packing * path.stat().st_size:
        raise ValueError("it is too short for the voxels that its header names")


_READERS = {".npy": _npy, ".nii": _nifti, ".nii.gz": _nifti, ".nrrd": _nrrd}
