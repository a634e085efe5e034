"""Read PCD files.

Given a file that is cut short, Open3D returns uninitialised memory, and it reads bad text as zeros.
So the header is held against the body first, and text bodies are read with NumPy.
"""

import re
import struct
from pathlib import Path
from typing import BinaryIO, NamedTuple

import numpy as np

from skeletonnet.io.errors import decoding

from ..open3d_io import read_positions
from ..points import check_count

_HEADER_BYTES = 1 << 16
_PCD_TYPES = {"F4", "F8", "I1", "I2", "I4", "I8", "U1", "U2", "U4", "U8"}
_LZF_MAX_RATIO = 100


class _Header(NamedTuple):
    encoding: str
    points: int
    columns: list[str]
    point_bytes: int
    is_grid: bool = False  # a depth camera's, where NaN marks a pixel with no return


def read_pcd(path: Path) -> np.ndarray:
    """The (N, 3) points of a PCD file."""
    with path.open("rb") as file:
        with decoding("PCD"):
            header = _header(file)
            if any(header.columns.count(axis) != 1 for axis in "xyz"):
                raise ValueError("its header does not name x, y and z")
        check_count(header.points)
        if header.points <= 0:
            return np.empty((0, 3))
        with decoding("PCD"):
            _check_length(file, header, path.stat().st_size - file.tell())
            text = _read_text(file, header) if header.encoding == "ascii" else None
    points = read_positions(path) if text is None else text
    if len(points) != header.points:
        raise ValueError(f"The header promises {header.points:,} points, but {len(points):,} could be read.")
    return points[np.isfinite(points).all(axis=1)] if header.is_grid else points


def _header(file: BinaryIO) -> _Header:
    start = file.read(_HEADER_BYTES)
    if not (end := re.search(rb"^DATA \w+[ \r]*\n", start, re.MULTILINE)):
        raise ValueError("its header has no end")
    file.seek(end.end())
    lines = (line.split() for line in start[: end.end()].decode("latin-1").split("\n"))
    entries = {words[0]: words[1:] for words in lines if words}
    counts = [int(count) for count in entries.get("COUNT", ["1"] * len(entries["FIELDS"]))]
    fields = list(zip(entries["FIELDS"], entries["TYPE"], entries["SIZE"], counts, strict=True))
    if any(kind + size not in _PCD_TYPES or not 0 < count < _HEADER_BYTES for _, kind, size, count in fields):
        raise ValueError("its header has an unknown type")
    (width,), (height,), (points,) = (map(int, entries[key]) for key in ("WIDTH", "HEIGHT", "POINTS"))
    if width * height != points:
        raise ValueError("its WIDTH and HEIGHT do not match its POINTS")
    columns = [name for name, _, _, count in fields for _ in range(count)]
    point_bytes = sum(int(size) * count for _, _, size, count in fields)
    return _Header(entries["DATA"][0], points, columns, point_bytes, is_grid=height > 1)


def _check_length(file: BinaryIO, header: _Header, available: int) -> None:
    needed = header.points * header.point_bytes
    if header.encoding == "ascii":
        needed = header.points * len(header.columns)
    elif header.encoding == "binary_compressed":
        packed, unpacked = struct.unpack("<II", file.read(8))
        needed = 8 + packed if unpacked == needed <= _LZF_MAX_RATIO * packed else available + 1
    elif header.encoding != "binary":
        raise ValueError(f"its encoding, {header.encoding}, is unknown")
    if available < needed:
        raise ValueError(f"it is too short for its {header.points:,} points")


def _read_text(file: BinaryIO, header: _Header) -> np.ndarray:
    table = np.loadtxt(file, max_rows=header.points, ndmin=2, encoding="latin-1")
    if table.shape[1] != len(header.columns):
        raise ValueError(f"its rows have {table.shape[1]} values for {len(header.columns)} fields")
    return table[:, [header.columns.index(axis) for axis in "xyz"]]
