"""One piece of a skeleton, between two nodes."""

from dataclasses import dataclass
from typing import Literal

import numpy as np

Kind = Literal["line", "limb", "link", "loop", "dot"]


@dataclass(frozen=True, eq=False)
class Branch:
    """An ordered polyline from node `start` to node `end`.

    Attributes
    ----------
    points : (K, 2) ndarray
        Sub-pixel (row, column) positions, about a pixel apart. A loop ends on its first point.
    radii : (K,) ndarray or None
        The distance to the outline, in pixels. A photo's skeleton has none.
    start, end : int
        Indices into `Skeleton.nodes`.
    label : int
        The id of its object in a label image; otherwise 1.
    length : float
        In the units of `Skeleton.spacing`.
    kind : str
        ``"line"`` (end to end), ``"limb"`` (junction to end), ``"link"`` (junction to junction), ``"loop"`` or
        ``"dot"`` (one point).
    """

    points: np.ndarray
    radii: np.ndarray | None
    start: int
    end: int
    label: int
    length: float
    kind: Kind

    def __repr__(self) -> str:
        return f"Branch({self.kind}, nodes {self.start}-{self.end}, length {self.length:.4g}, label {self.label})"
