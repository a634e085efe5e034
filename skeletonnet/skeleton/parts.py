"""What writers and pictures need of a skeleton."""

from typing import Protocol

import numpy as np

from .paths import Paths
from .polygons import Polygons
from .rooting import Tree
from .transform import Transform


class Parts(Protocol):
    """A `Skeleton` has these, so the code that takes them need not know of it."""

    shape: tuple[int, ...]
    transform: Transform
    polygons: Polygons | None

    @property
    def paths(self) -> Paths: ...

    @property
    def label_image(self) -> np.ndarray: ...

    @property
    def mask(self) -> np.ndarray | None: ...

    @property
    def tree(self) -> Tree: ...

    def table(self) -> dict[str, np.ndarray]: ...

    def objects(self) -> dict[str, np.ndarray]: ...


def split(paths: Paths, values: np.ndarray) -> list[np.ndarray]:
    """One value for each point, as an array for each branch."""
    return [values[start:stop] for start, stop in zip(paths.offsets[:-1], paths.offsets[1:], strict=True)]
