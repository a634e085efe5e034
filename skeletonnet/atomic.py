"""Writes that leave either the whole file or no trace."""

import os
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path


def suffix_of(path: str | os.PathLike[str]) -> str:
    """A file's extension in lower case. That of NIfTI may have two parts."""
    path = path if isinstance(path, Path) else Path(path)
    return ".nii.gz" if path.name.lower().endswith(".nii.gz") else path.suffix.lower()


@contextmanager
def atomic_path(path: str | os.PathLike[str]) -> Iterator[Path]:
    """Give a temporary path to write to, which becomes `path` only if the block ends well.

    The temporary file is hidden, lies in the same folder, which is made if need be, and has the same extension.
    """
    path = Path(path)
    if path.is_dir():
        raise IsADirectoryError(f"{path} is a folder; give the name of a file.")
    path.parent.mkdir(parents=True, exist_ok=True)
    temporary = path.with_name(f".{os.urandom(8).hex()}.part{suffix_of(path)}")
    try:
        yield temporary
        temporary.replace(path)
    finally:
        temporary.unlink(missing_ok=True)
