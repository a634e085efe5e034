"""Read LAS and LAZ files, through laspy."""

from pathlib import Path
from typing import Any

import numpy as np

from skeletonnet.io.errors import decoding

from ..points import check_count

LAS_SUFFIXES = (".las", ".laz")

_AT_ONCE = 1_000_000


def read_las(path: Path) -> np.ndarray:
    """The (N, 3) points, scaled as the header says. Those that it marks as withheld are left out."""
    import laspy

    with decoding("LAS"):
        _require_room(path)
        reader = laspy.open(path, read_evlrs=False, laz_backend=laspy.LazBackend.Lazrs)
    with reader:
        check_count(count := reader.header.point_count)
        with decoding("LAS"):
            if reader.header.are_points_compressed:
                _require_chunks(path, reader.header.offset_to_point_data)
            parts = [
                (np.column_stack([part.x, part.y, part.z]), np.asarray(part.withheld, bool))
                for part in reader.chunk_iterator(_AT_ONCE)
            ]
            if (found := sum(len(points) for points, _ in parts)) != count:
                raise ValueError(f"its header promises {count:,} points, but {found:,} could be read")
    return np.concatenate([np.empty((0, 3)), *(points[~withheld] for points, withheld in parts)])


def read_las_crs(path: Path) -> Any:
    """The coordinate reference system that the file states, or None."""
    import laspy

    with decoding("LAS"):
        _require_room(path)
        with laspy.open(path) as reader:
            return reader.header.parse_crs()


def _require_room(path: Path) -> None:
    """laspy would try to read as many records as a damaged header names."""
    with path.open("rb") as file:
        header, size = file.read(247).ljust(247, b"\0"), path.stat().st_size
    records = int.from_bytes(header[100:104], "little") + int.from_bytes(header[243:247], "little") * (header[25] >= 4)
    if header[:4] != b"LASF" or 54 * records > size or int.from_bytes(header[96:100], "little") > size:
        raise ValueError("its header does not fit it")


def _require_chunks(path: Path, start: int) -> None:
    """lazrs ends the process if it finds no memory for as many chunks as a damaged table names."""
    with path.open("rb") as file:
        size, _ = path.stat().st_size, file.seek(start)
        table = int.from_bytes(file.read(8), "little", signed=True)
        if table <= start:  # a writer that could not seek put the table's place last
            file.seek(-8, 2)
            table = int.from_bytes(file.read(8), "little", signed=True)
        file.seek(min(max(table, 0), size) + 4)
        if int.from_bytes(file.read(4), "little") > size:
            raise ValueError("its table of chunks does not fit it")
