"""Which files to work on, and what each one is."""

import os
from collections.abc import Iterator
from dataclasses import dataclass, field
from pathlib import Path
from typing import NamedTuple

from pointcloud.io.files import POINT_SUFFIXES, is_cloud
from skeletonnet.atomic import suffix_of
from skeletonnet.io.images import IMAGE_SUFFIXES
from skeletonnet.io.stacks import SCAN_SUFFIXES, is_stack
from skeletonnet.io.vectors import VECTOR_SUFFIXES

_GENERIC_SUFFIXES = (".txt", ".csv", ".tsv", ".json")  # beside other inputs, these are notes and tables
_SIDECARS = (".shx", ".dbf", ".prj", ".cpg", ".tfw", ".msk")


class Input(NamedTuple):
    path: Path
    kind: str  # a key of `KINDS`
    subfolder: Path  # within the folder that was named


@dataclass
class Found:
    """What the command's arguments stand for."""

    inputs: list[Input] = field(default_factory=list)
    passed_over: list[Path] = field(default_factory=list)
    problems: list[str] = field(default_factory=list)
    single_file: bool = False


def find_inputs(paths: list[Path], *, image_kind: str, recursive: bool, exclude: Path, stack: bool = False) -> Found:
    """Each file once. `exclude`, the output folder, is not searched unless it is named.

    With `stack`, the user has said that files of three or four planes are no colour pictures.
    """
    found = Found(single_file=len(paths) == 1 and not paths[0].is_dir())
    seen = set()
    for path in paths:
        files = []
        if path.is_dir():
            for listing in _listings(path, recursive, exclude.resolve(), found.problems):
                taken = _worth_taking(listing)
                files += [(file, file.parent.relative_to(path)) for file in taken]
                found.passed_over += sorted({file for file in listing if suffix_of(file) not in _SIDECARS} - set(taken))
            if not files:
                hint = "" if recursive else " To search its subfolders, add --recursive."
                found.problems.append(f"{path}: The folder holds no images, volumes, polygons or point files.{hint}")
        elif path.exists():
            files = [(path, Path())]
        else:
            found.problems.append(f"{path}: No such file or folder.")
        for file, subfolder in files:
            if (place := os.path.abspath(file)) not in seen:  # noqa: PTH100 (a link with its own name counts)
                seen.add(place)
                found.inputs.append(Input(file, _kind(file, image_kind, stack), subfolder))
    if not found.inputs:
        raise FileNotFoundError(" ".join(found.problems))
    return found


def stem_of(path: Path) -> str:
    """A file's name without its extension."""
    return path.name[: len(path.name) - len(suffix_of(path))]


def _listings(top: Path, recursive: bool, exclude: Path, problems: list[str]) -> Iterator[list[Path]]:
    for folder, subfolders, names in os.walk(top, onerror=lambda error: problems.append(str(error))):
        yield [Path(folder, name) for name in sorted(names) if not name.startswith(".")]
        visible = (name for name in sorted(subfolders) if recursive and not name.startswith("."))
        subfolders[:] = [name for name in visible if Path(folder, name).resolve() != exclude]


def _worth_taking(files: list[Path]) -> list[Path]:
    known = [
        file for file in files if suffix_of(file) in IMAGE_SUFFIXES + SCAN_SUFFIXES + POINT_SUFFIXES + VECTOR_SUFFIXES
    ]
    known = [file for file in known if file.suffix.lower() not in _GENERIC_SUFFIXES] or known
    # In the Point SkelNetOn layout, each cloud's truth lies beside it.
    truths = {file.name.replace("-full.", "-skel.") for file in known if "-full." in file.name}
    return [file for file in known if file.name not in truths]


def _kind(path: Path, image_kind: str, stack: bool) -> str:
    if suffix_of(path) in VECTOR_SUFFIXES:
        return "polygons"
    if is_cloud(path):
        return "points"
    return "stacks" if image_kind == "masks" and is_stack(path, stack) else image_kind
