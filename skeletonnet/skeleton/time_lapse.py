"""The skeletons of a stack of frames."""

import warnings
from collections.abc import Iterable, Sequence
from os import PathLike
from pathlib import Path
from typing import Any

import numpy as np

from skeletonnet.atomic import atomic_path, suffix_of

from .export.raster import pixel_values, write_stack
from .export.tables import numbered, rows_of, write_rows
from .measures import Table
from .skeleton import Skeleton

_EDITS = ("as_tree", "prune", "join_gaps", "merge_junctions", "main_axis", "extend_tips", "rooted")


class TimeLapse(Sequence[Skeleton]):
    """A `Skeleton` for each frame. It has their edits, which apply to every frame. Objects are not tracked.

    `extract` gives one for a stack in time.

    Parameters
    ----------
    frames : iterable of Skeleton

    Examples
    --------
    >>> growing = TimeLapse(Skeleton.from_image([[1] * size + [0] * (9 - size)]) for size in (4, 9))
    >>> table = growing.main_axis().table()
    >>> table["frame"].tolist(), table["length"].tolist()
    ([0, 1], [3.0, 8.0])
    """

    def __init__(self, frames: Iterable[Skeleton]) -> None:
        self.frames = tuple(frames)
        if not self.frames:
            raise ValueError("A time-lapse needs at least one frame.")

    def __len__(self) -> int:
        return len(self.frames)

    def __getitem__(self, index: Any) -> Any:
        return TimeLapse(self.frames[index]) if isinstance(index, slice) else self.frames[index]

    def __getattr__(self, name: str) -> Any:
        if name not in _EDITS:
            raise AttributeError(f"A time-lapse has no {name}. Take one of its frames, as in `skeletons[0].{name}`.")
        return lambda *args, **kwargs: TimeLapse(getattr(frame, name)(*args, **kwargs) for frame in self.frames)

    def __repr__(self) -> str:
        return f"TimeLapse({len(self)} frames, image {self.frames[0].shape})"

    @property
    def image(self) -> np.ndarray:
        """The frames' lines, as one boolean stack."""
        return np.stack([frame.image for frame in self.frames])

    def table(self) -> Table:
        """Every frame's `Skeleton.table`, after a column ``frame``."""
        return stacked([frame.table() for frame in self.frames])

    def objects(self) -> Table:
        """Every frame's `Skeleton.objects`, after a column ``frame``."""
        return stacked([frame.objects() for frame in self.frames])

    def sections(self) -> Table:
        """Every frame's `Skeleton.sections`, after a column ``frame``."""
        return stacked([frame.sections() for frame in self.frames])

    def save(self, path: str | PathLike[str]) -> None:
        """Write a TIFF or .npy stack, or the branch table as CSV."""
        with atomic_path(path) as temporary:
            for loss in self.write(temporary):
                warnings.warn(loss, stacklevel=2)

    def write(self, path: Path) -> list[str]:
        """As `save`, but straight to the file. Says what its format could not hold."""
        suffix = suffix_of(path)
        if suffix in (".tif", ".tiff"):
            return write_stack(np.stack([pixel_values(frame) for frame in self.frames]), self.frames[0].transform, path)
        if suffix == ".csv":
            table = stacked([numbered(frame.table()) for frame in self.frames])
            write_rows(path, list(table), rows_of(table))
        elif suffix == ".npy":
            ids = np.stack([frame.label_image for frame in self.frames])
            np.save(path, ids if ids.dtype == np.int32 else ids != 0)
        else:
            raise ValueError(f"A time-lapse is saved as TIFF, .npy or CSV, not {suffix}. Its frames have every format.")
        return []


def stacked(tables: Sequence[Table]) -> Table:
    """A table for each frame, as one."""
    frames = np.repeat(np.arange(len(tables)), [len(next(iter(table.values()))) for table in tables])
    return {"frame": frames} | {name: np.concatenate([table[name] for table in tables]) for name in tables[0]}
