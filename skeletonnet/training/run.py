"""The run folder.

The checkpoint is the one source of truth. It is replaced in a single step, and the best model and the history are
written after it and can be written again from it, so a kill at any moment leaves a folder that resumes.
"""

import json
import zipfile
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from dataclasses import asdict
from os import PathLike
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd
from filelock import FileLock, Timeout

from skeletonnet.atomic import atomic_path
from skeletonnet.training.progress import Progress

FORMAT = 1


class Run:
    """A training run on disk, as `skeletonnet.train` returns it. It can be used wherever its path can.

    Parameters
    ----------
    folder : str or path

    Examples
    --------
    >>> Run("runs/mine").best.name
    'best.keras'
    """

    def __init__(self, folder: str | PathLike[str]) -> None:
        self.folder = Path(folder)
        self.best = self.folder / "best.keras"
        self.exported = self.folder / "best.onnx"
        self.checkpoint = self.folder / "checkpoint.npz"
        self._record = self.folder / "run.json"
        self._history = self.folder / "history.csv"

    def __fspath__(self) -> str:
        return str(self.folder)

    def __repr__(self) -> str:
        return f"Run({str(self.folder)!r})"

    @property
    def history(self) -> pd.DataFrame:
        """One row for each epoch."""
        return pd.read_csv(self._history, index_col="epoch")

    @property
    def has_record(self) -> bool:
        """Whether there is a run here that can resume."""
        return self._record.is_file() and self.checkpoint.is_file()

    @property
    def record(self) -> dict[str, Any]:
        """The run's ``settings``, the library ``versions``, and the ``best`` epoch with its score and threshold."""
        try:
            record = json.loads(self._record.read_text(encoding="utf-8"))
            version = record["format"]
        except (ValueError, KeyError, TypeError):
            raise ValueError(f"{self._record} is not the record of a run; choose another folder") from None
        if version > FORMAT:
            raise ValueError(f"{self.folder} was written by a later version of skeletonnet; upgrade to open it")
        return record

    @contextmanager
    def lock(self) -> Iterator[None]:
        """Keep other trainers out. The system lifts the lock if the process is killed."""
        if self.folder.exists() and not self.folder.is_dir():
            raise ValueError(f"{self.folder} is a file, but a run needs a folder")
        self.folder.mkdir(parents=True, exist_ok=True)
        try:
            held = FileLock(self.folder / ".run.lock").acquire(timeout=0)
        except Timeout:
            raise ValueError(f"another process is training in {self.folder}") from None
        with held:
            yield

    def stored_settings(self) -> dict[str, Any]:
        """The settings of the run to resume, if any. Refuses a folder in which a new run would replace files."""
        record = self.record if self._record.exists() else None
        if record and self.checkpoint.exists():
            return record["settings"]
        for path in (self.best, self.exported, self.checkpoint, self._history):
            if path.exists():
                raise ValueError(f"{path} exists, but not as part of a run that can resume; choose another folder")
        return {}

    def clear_leftovers(self) -> None:
        """Remove the half-written files of a trainer that was killed."""
        for suffix in ("keras", "onnx", "npz", "json", "csv"):
            for path in self.folder.glob(f".{'[0-9a-f]' * 16}.part.{suffix}"):
                path.unlink()

    def saved_epoch(self) -> int | None:
        """The epoch that ``best.keras`` is known to hold. The record is written after the model."""
        return self.record["best"]["epoch"] if self.best.exists() else None

    def write_record(self, settings: dict[str, Any], versions: dict[str, str], progress: Progress) -> None:
        """Write ``run.json``, and ``history.csv`` once there is a history."""
        best = {"epoch": progress.best_epoch, "score": progress.best_score, "threshold": progress.threshold}
        record = {"format": FORMAT, "settings": settings, "versions": versions, "best": best}
        with atomic_path(self._record) as path:
            path.write_text(json.dumps(record, indent=2) + "\n", encoding="utf-8")
        if progress.history:
            with atomic_path(self._history) as path:
                pd.DataFrame(progress.history).to_csv(path, index=False)

    def save_checkpoint(self, progress: Progress, variables: Sequence[Any]) -> None:
        """Store the progress and the values of the model's and the optimizer's variables."""
        with atomic_path(self.checkpoint) as path, path.open("wb") as file:
            np.savez(file, *(variable.numpy() for variable in variables), progress=json.dumps(asdict(progress)))

    def restore(self, variables: Sequence[Any]) -> Progress:
        """Set the variables to the checkpoint's values, if there is one, and return its progress."""
        if not self.checkpoint.exists():
            return Progress()
        try:
            with np.load(self.checkpoint) as stored:
                progress = Progress(**json.loads(str(stored["progress"])))
                values = [stored[f"arr_{index}"] for index in range(len(stored.files) - 1)]
        except (ValueError, KeyError, EOFError, zipfile.BadZipFile) as error:
            raise ValueError(f"{self.checkpoint} is damaged ({error}); fine-tune {self.best} in a new folder") from None
        if [value.shape for value in values] != [tuple(variable.shape) for variable in variables]:
            raise ValueError(f"{self.checkpoint} holds a model with other layers than this one")
        for variable, value in zip(variables, values, strict=True):
            variable.assign(value)
        return progress
