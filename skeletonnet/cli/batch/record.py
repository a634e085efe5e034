"""What a folder remembers of the outputs in it: from which input each came, and with which options and model.

The record is a hidden file with a line of JSON for each output that was ever written. A line is added just before
its file appears, so a run that is killed leaves no output unaccounted for. Files are known by their contents.
"""

import hashlib
import json
import os
from collections import defaultdict
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from functools import lru_cache
from pathlib import Path
from typing import Any

from skeletonnet.atomic import atomic_path

NAME = ".skeletonnet.jsonl"
Entry = dict[str, Any]


def digest(path: Path) -> str:
    """Stands for a file's contents."""
    with path.open("rb") as file:
        return hashlib.file_digest(file, "sha256").hexdigest()[:32]


def seen_from(output: Path, source: Path) -> str:
    """An input's name in the record: relative, so that a project's folder can move."""
    return f"{_way_between(output.parent.absolute(), source.parent.absolute())}/{source.name}"


@lru_cache(maxsize=64)
def _way_between(start: Path, end: Path) -> str:
    try:
        return Path(os.path.relpath(end.resolve(), start.resolve())).as_posix()
    except ValueError:  # on another drive
        return end.resolve().as_posix()


@contextmanager
def recorded(path: Path, **origin: Any) -> Iterator[Path]:
    """As `atomic_path`, and note the file and its origin in its folder's record."""
    with atomic_path(path) as temporary:
        yield temporary
        line = json.dumps({"output": path.name, "digest": digest(temporary), **origin})
        with path.with_name(NAME).open("ab", buffering=0) as record:  # one write, so that processes' lines stay whole
            record.write(f"\n{line}".encode())


class Records:
    """Looks outputs up. Each folder's record is read once."""

    def __init__(self) -> None:
        self._folders: dict[Path, dict[tuple[str, str], list[Entry]]] = {}
        self._found: dict[Path, Entry | None] = {}

    def origin(self, path: Path) -> Entry | None:
        """How the file now at `path` was last made; None if there is none, or it is not as a run left it."""
        if path not in self._found:
            entries = self._entries(path.parent)[path.name, digest(path)] if path.is_file() else []
            self._found[path] = entries[-1] if entries else None
        return self._found[path]

    def _entries(self, folder: Path) -> dict[tuple[str, str], list[Entry]]:
        if folder not in self._folders:
            entries = self._folders[folder] = defaultdict(list)
            for line in (folder / NAME).read_bytes().splitlines() if (folder / NAME).is_file() else ():
                with suppress(ValueError, KeyError, TypeError):  # a damaged line vouches for nothing
                    entry = json.loads(line)
                    entries[entry["output"], entry["digest"]].append(entry)
        return self._folders[folder]
