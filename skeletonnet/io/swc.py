"""Read traced trees."""

import os

import numpy as np

from skeletonnet.graph import Graph

from .errors import reading


def read_swc(path: str | os.PathLike[str]) -> Graph:
    """An SWC file's samples as (x, y, z) with their radii, each joined to its parent."""
    with reading(path) as file:
        lines = [
            line.partition("#")[0].replace(",", " ") for line in file.read_text("utf-8-sig", "replace").splitlines()
        ]
        if not "".join(lines).strip():
            raise ValueError("The file holds no samples.")
        try:
            rows = np.loadtxt(lines, ndmin=2)
        except ValueError as error:
            raise ValueError(f"Each line of SWC holds seven numbers, or starts with #: {error}") from None
        if rows.shape[1] != 7 or not np.isfinite(rows).all():
            raise ValueError("Each line of SWC holds seven numbers: id, type, x, y, z, radius and parent.")
        order, children = np.argsort(rows[:, 0]), np.flatnonzero(rows[:, 6] >= 0)
        parents = order[np.searchsorted(rows[order, 0], rows[children, 6]).clip(max=len(rows) - 1)]
        if (rows[parents, 0] != rows[children, 6]).any() or (np.diff(rows[order, 0]) == 0).any():
            raise ValueError("Each sample needs an id of its own, and a parent that is in the file, or -1.")
        edges = np.column_stack([children, parents]).astype(np.int32)
        return Graph(rows[:, 2:5], rows[:, 5], np.ones(len(rows), np.int32), edges)
