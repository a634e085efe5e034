"""Read and write point files."""

from __future__ import annotations

import os
from contextlib import suppress
from pathlib import Path
from typing import Any

import fastnumbers
import numpy as np
from numpy.typing import ArrayLike

from skeletonnet.atomic import atomic_path
from skeletonnet.io.errors import reading
from skeletonnet.io.npy import map_npy

from ..open3d_io import in_3d, write_positions
from ..points import as_points
from .las import LAS_SUFFIXES, read_las, read_las_crs
from .pcd import read_pcd
from .ply import read_ply
from .text import read_text

_DELIMITERS = {".pts": " ", ".xyz": " ", ".txt": " ", ".csv": ",", ".tsv": "\t"}
_BINARY = {".ply": read_ply, ".pcd": read_pcd} | dict.fromkeys(LAS_SUFFIXES, read_las)
_ROWS_AT_ONCE = 50_000
_PCD_PRECISION = 1e-6  # of the cloud's extent
_PCD_HEADER = (
    "VERSION 0.7\nFIELDS x y z\nSIZE 8 8 8\nTYPE F F F\nCOUNT 1 1 1\nWIDTH {count}\nHEIGHT 1\n"
    "VIEWPOINT 0 0 0 1 0 0 0\nPOINTS {count}\nDATA ascii\n"
)

POINT_SUFFIXES = (*_DELIMITERS, *_BINARY, ".npy")
WRITTEN_SUFFIXES = tuple(suffix for suffix in POINT_SUFFIXES if suffix not in LAS_SUFFIXES)


def is_cloud(path: Path) -> bool:
    """Whether a file holds points: by its extension, or for .npy, by having over three rows of two or three numbers."""
    if path.suffix.lower() != ".npy":
        return path.suffix.lower() in POINT_SUFFIXES
    with suppress(ValueError):  # its reader names the cause
        array = map_npy(path)
        return array.dtype != bool and array.ndim == 2 and array.shape[1] in (2, 3) and len(array) > 3
    return False


def read(path: str | os.PathLike[str]) -> np.ndarray:
    """Read a point file as an (N, 2) or (N, 3) float array of (x, y) or (x, y, z).

    .npy, .ply, .pcd, .las and .laz go by their extension, and anything else is read as text: one point a line, with or
    without a header, comments and count lines. A header's x, y and z pick the columns; without one,
    they are the first two or three numbers of a row.

    Parameters
    ----------
    path : str or path

    Returns
    -------
    (N, 2) or (N, 3) float ndarray

    Raises
    ------
    ValueError
        For a bad row, a wrong count, NaN or a file with no points. It names the file, and in text the line.
    ImportError
        For a binary .pcd file, if Open3D is missing.

    Examples
    --------
    >>> write("two.csv", [[1, 2], [3, 4]])
    >>> read("two.csv").tolist()
    [[1.0, 2.0], [3.0, 4.0]]
    """
    with reading(path) as file:
        suffix = file.suffix.lower()
        if suffix == ".npy":
            array = map_npy(file)
            if array.dtype == bool:
                raise ValueError("The array holds booleans, not coordinates.")
            points = np.array(as_points(array))
        else:
            points = as_points(_BINARY[suffix](file)) if suffix in _BINARY else _read_as_text(file)
        if not len(points):
            raise ValueError("The file holds no points.")
        return points


def read_crs(path: str | os.PathLike[str]) -> Any:
    """The coordinate reference system that a point file states, as only LAS and LAZ can; or None."""
    with reading(path) as file:
        return read_las_crs(file) if file.suffix.lower() in LAS_SUFFIXES else None


def write(path: str | os.PathLike[str], points: Any) -> None:
    """Write points in the format that the extension names.

    .pts, .xyz and .txt hold bare rows; .csv and .tsv have a header; .ply and .pcd need Open3D and are always 3D.
    All keep every digit but .pcd, which is right to a millionth of the cloud's extent.

    Parameters
    ----------
    path : str or path
    points : (N, 2) or (N, 3) array_like, or an Open3D PointCloud

    Examples
    --------
    >>> write("two.pts", [[1, 2], [3, 4]])
    """
    points, suffix = as_points(points), Path(path).suffix.lower()
    if suffix not in WRITTEN_SUFFIXES:
        raise ValueError(f"Cannot write points to {path}: the extension must be one of {', '.join(WRITTEN_SUFFIXES)}.")
    with atomic_path(path) as temporary:
        if suffix == ".ply":
            write_positions(temporary, in_3d(points))
        elif suffix == ".pcd":
            _write_pcd(temporary, in_3d(points))
        elif suffix == ".npy":
            with temporary.open("wb") as file:
                np.save(file, points)
        else:
            delimiter = _DELIMITERS[suffix]
            header = "" if delimiter == " " else delimiter.join("xyz"[: points.shape[1]]) + "\n"
            _write_text(temporary, points, delimiter, header)


def read_seg(path: str | os.PathLike[str]) -> np.ndarray:
    """Read a .seg file, one whole number for each point (1 shape, 2 skeleton), as an (N,) int array.

    Parameters
    ----------
    path : str or path

    Returns
    -------
    (N,) int ndarray

    Examples
    --------
    >>> write_seg("labels.seg", [1, 2, 1])
    >>> read_seg("labels.seg").tolist()
    [1, 2, 1]
    """
    with reading(path) as file, file.open(encoding="utf-8-sig", errors="replace") as lines:
        labels = []
        for number, line in enumerate(lines, 1):
            if line.strip():
                label = fastnumbers.try_real(line, on_fail=None)  # np.savetxt writes 1 as 1.000e+00
                if not isinstance(label, int) or abs(label) >= 2**31:
                    raise ValueError(f"Line {number} has {line.strip()[:40]!r} where a whole number belongs.")
                labels.append(label)
        return np.array(labels, dtype=int)


def write_seg(path: str | os.PathLike[str], labels: ArrayLike) -> None:
    """Write one whole number for each point, a line each.

    Parameters
    ----------
    path : str or path
    labels : (N,) int array_like

    Examples
    --------
    >>> write_seg("labels.seg", [1, 2, 1])
    """
    labels = np.asarray(labels)
    if labels.ndim != 1 or labels.dtype.kind not in "iu":
        raise ValueError(f"Point labels are a 1D array of integers, not {labels.dtype} of shape {labels.shape}.")
    with atomic_path(path) as temporary:
        _write_text(temporary, labels[:, None])


def _read_as_text(path: Path) -> np.ndarray:
    try:
        return read_text(path)
    except ValueError as error:
        if path.suffix.lower() in _DELIMITERS:
            raise
        raise ValueError(
            f"This type of file cannot be read. Point files are {', '.join(POINT_SUFFIXES)}. As text: {error}"
        ) from None


def _write_pcd(path: Path, points: np.ndarray) -> None:
    """PCD readers expect single precision. Where that is too coarse, text is the only other form they all take."""
    with np.errstate(over="ignore"):
        single = points.astype(np.float32)
    if len(points) and np.abs(single - points).max() <= _PCD_PRECISION * np.ptp(points, axis=0).max():
        write_positions(path, single)
    else:
        _write_text(path, points, header=_PCD_HEADER.format(count=len(points)))


def _write_text(path: Path, rows: np.ndarray, delimiter: str = " ", header: str = "") -> None:
    row_format = delimiter.join(["%r"] * rows.shape[1]) + "\n"
    with path.open("w", encoding="utf-8", newline="\n") as file:
        file.write(header)
        for start in range(0, len(rows), _ROWS_AT_ONCE):  # np.savetxt formats row by row, which is slower
            part = rows[start : start + _ROWS_AT_ONCE]
            file.write(row_format * len(part) % tuple(part.ravel().tolist()))
