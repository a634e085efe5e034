"""Read PLY files, through trimesh."""

import re
from pathlib import Path

import numpy as np

from skeletonnet.io.errors import decoding

from ..points import check_count

_HEADER_BYTES = 1 << 16


def read_ply(path: Path) -> np.ndarray:
    """The (N, 3) vertices of a text or binary PLY file."""
    from trimesh.exchange.ply import load_ply

    with path.open("rb") as file:
        # The count comes first: for the size limit, and since trimesh takes a text body that is cut short.
        stated = re.search(rb"^element\s+vertex\s+(\d{1,18})\s", file.read(_HEADER_BYTES), re.MULTILINE)
        check_count(count := int(stated[1]) if stated else 0)
        file.seek(0)
        with decoding("PLY"):
            if not stated:
                raise ValueError("its header names no vertices")
            loaded = load_ply(file, skip_materials=True, fix_texture=False) if count else {}
            points = np.asarray(loaded.get("vertices", np.empty((0, 3))), float)
            if points.shape != (count, 3):
                raise ValueError(f"its header promises {count:,} points, but {len(points):,} could be read")
    return points
