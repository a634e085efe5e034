"""One piece of a skeleton, between two nodes."""

from dataclasses import dataclass
from typing import Literal

import numpy as np

Kind = Literal["line", "limb", "link", "loop", "dot"]


@dataclass(frozen=True, eq=False)
class Branch:
    """An ordered polyline from node `start` to node `end`.

    Parameters
    ----------
    points : (K, D) ndarray
        Sub-pixel positions in the array's index order, about a pixel apart. A loop ends on its first point.
    radii : (K,) ndarray or None
        Half the width, in pixels; where those are not square, counted in their shortest side.
        A photo's skeleton has none.
    start, end : int
        Indices into `Skeleton.nodes`.
    label : int
        The id of its object in a label image; otherwise 1.
    length : float
        In physical units.
    kind : str
        ``"line"`` (end to end), ``"limb"`` (junction to end), ``"link"`` (junction to junction), ``"loop"`` or
        ``"dot"`` (one point).

    Examples
    --------
    >>> skeletonnet.Skeleton.from_image(np.ones((1, 9))).branches
    [Branch(line, nodes 0-1, length 8, label 1)]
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
