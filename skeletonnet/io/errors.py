"""Errors that name the file at fault."""

import os
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

from skeletonnet.errors import UnclearForeground


@contextmanager
def reading(path: str | os.PathLike[str]) -> Iterator[Path]:
    """Check that `path` is a file, and put its name before any complaint about its contents."""
    path = Path(path)
    if not path.is_file():
        raise FileNotFoundError(f"{path}: {'This is not a file' if path.exists() else 'No such file'}.")
    try:
        yield path
    except ValueError as error:
        kind = UnclearForeground if isinstance(error, UnclearForeground) else ValueError
        raise kind(f"{path}: {error}") from error


@contextmanager
def decoding(kind: str) -> Iterator[None]:
    """Report whatever a decoder raises as a damaged file: on bad bytes, they raise nearly every type."""
    try:
        yield
    except (KeyboardInterrupt, SystemExit):
        raise
    except BaseException as error:  # a panic in Rust is no Exception
        raise ValueError(f"This {kind} file is damaged or cut short ({error or type(error).__name__}).") from error
