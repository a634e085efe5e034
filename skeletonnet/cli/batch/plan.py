"""Name every output before any work starts, so that none is an input and no two are the same."""

import os
import unicodedata
from collections import Counter
from collections.abc import Iterable
from itertools import count
from pathlib import Path

from pointcloud.io.files import WRITTEN_SUFFIXES
from skeletonnet.atomic import suffix_of
from skeletonnet.io.geotiff import is_georeferenced
from skeletonnet.io.images import IMAGE_SUFFIXES
from skeletonnet.skeleton.export import SKELETON_SUFFIXES

from .inputs import Found, Input, stem_of
from .job import OVERLAY, Job
from .record import Records, digest, seen_from

_FORMATS = tuple(dict.fromkeys([*SKELETON_SUFFIXES, *WRITTEN_SUFFIXES, ".seg", ".ids"]))
_LOOK_LIKE_FILES = (
    *_FORMATS,
    *IMAGE_SUFFIXES,
    ".json",
    ".pdf",
    ".eps",
    ".xlsx",
    ".dxf",
    ".shp",
    ".obj",
    ".las",
    ".laz",
    ".vtp",
)


def plan(found: Found, out: str, formats: list[str], *, overlay: bool, tables: dict[str, Path]) -> list[Job]:
    """A job for each input."""
    chosen = ["." + name.strip(". ").lower() for text in formats for name in text.split(",")]
    target = Path(out)
    is_file = suffix_of(target) in _LOOK_LIKE_FILES and not target.is_dir() and not out.endswith(("/", os.sep))
    if is_file and not found.single_file:
        raise ValueError(f"{out} is the name of a file, but a folder or several inputs need a folder as --out.")
    if not is_file and target.exists() and not target.is_dir():
        raise ValueError(f"{out} is a file, and its extension is not one of {', '.join(_FORMATS)}.")
    if is_file:
        chosen = [
            target.name.removeprefix(stem_of(target)),
            *(suffix for suffix in chosen if suffix != suffix_of(target)),
        ]
    _check_formats(chosen, found.inputs)

    endings = [[*dict.fromkeys(chosen or [_default_format(one)]), *[OVERLAY] * overlay] for one in found.inputs]
    stems = (
        [target.with_name(stem_of(target))] if is_file else [target / stem for stem in _distinct(found.inputs, endings)]
    )
    jobs = [
        Job(one.path, one.kind, {ending: _ending_in(stem, ending) for ending in its_endings})
        for one, stem, its_endings in zip(found.inputs, stems, endings, strict=True)
    ]
    _protect(jobs, list(tables.values()))
    return jobs


def _check_formats(suffixes: list[str], inputs: list[Input]) -> None:
    for suffix in suffixes:
        if suffix.lower() not in _FORMATS:
            raise ValueError(f"Cannot write {suffix} files; the formats are {', '.join(_FORMATS)}.")
        if suffix.lower() in (".seg", ".ids") and any(one.kind != "points" for one in inputs):
            raise ValueError(f"A {suffix} file labels the points of a cloud, and not every input is a cloud.")


def _default_format(one: Input) -> str:
    """One that keeps the input's place in the world."""
    suffix = suffix_of(one.path)
    if one.kind == "polygons" or suffix in (".las", ".laz"):
        return ".geojson" if suffix.endswith("json") else ".gpkg" if one.kind == "polygons" else ".ply"
    return suffix if one.kind in ("points", "stacks") or is_georeferenced(one.path) else ".png"


def _distinct(inputs: list[Input], endings: list[list[str]]) -> list[Path]:
    """Each input's stem; where that clashes, with its folder, then its extension, then a number."""

    def names(stem: Path, index: int) -> list[str]:
        return [_folded(_ending_in(stem, ending)) for ending in endings[index]]

    def clashing() -> list[int]:
        uses = Counter(name for index, stem in enumerate(stems) for name in names(stem, index))
        return [index for index, stem in enumerate(stems) if any(uses[name] > 1 for name in names(stem, index))]

    stems = [one.subfolder / stem_of(one.path) for one in inputs]
    folders = {index: inputs[index].path.parent.resolve() for index in clashing()}
    if not folders:
        return stems
    common = os.path.commonpath(list(folders.values()))
    for index, folder in folders.items():
        stems[index] = folder.relative_to(common) / stem_of(inputs[index].path)
    for index in clashing():
        stems[index] = stems[index].with_name(inputs[index].path.name)
    left = clashing()
    taken = {name for index, stem in enumerate(stems) for name in names(stem, index)}
    for index in left:
        numbered = (_ending_in(stems[index], f"-{number}") for number in count(1))
        stems[index] = next(stem for stem in numbered if taken.isdisjoint(names(stem, index)))
        taken.update(names(stems[index], index))
    return stems


def _protect(jobs: list[Job], tables: list[Path]) -> None:
    outputs = [path for job in jobs for path in job.outputs.values()]
    sources = _identities(job.source for job in jobs)
    for path in [*outputs, *tables]:
        if _identities([path]) & sources:
            raise ValueError(f"{path} is an input, and would be overwritten. Choose another place for the output.")
    for index, table in enumerate(tables):
        if table.suffix.lower() != ".csv" or table.is_dir():
            raise ValueError(f"Tables are CSV files, so {table} must end in .csv and not be a folder.")
        namesakes = [path for path in [*outputs, *tables[:index]] if _folded(path.name) == _folded(table.name)]
        if any(path.parent.resolve() == table.parent.resolve() for path in namesakes):
            raise ValueError(f"Two outputs would both be {table}. Choose another name for the table.")


def refuse_to_replace(jobs: list[Job], tables: list[Path], records: Records, named: bool) -> None:
    """A run replaces only its own earlier results: for the same input, unless the file was `named` as the output."""
    advice = "Choose another place for the output, or add --overwrite."
    owners: dict[Path, Job | None] = {path: job for job in jobs for path in job.outputs.values()}
    for path, job in (owners | dict.fromkeys(tables)).items():
        if not path.exists() or path.is_dir():
            continue
        if (origin := records.origin(path)) is None:
            raise ValueError(f"{path} is not an earlier result, or was changed, and would be overwritten. {advice}")
        is_other = job and not named and origin.get("input") != seen_from(path, job.source)
        if job and is_other and origin.get("input_digest") != digest(job.source):
            raise ValueError(
                f"{path} came from another input, {origin.get('input')}, and would be overwritten. {advice}"
            )


def _identities(paths: Iterable[Path]) -> set[tuple[int, int]]:
    """What is the same for every name of a file: through links, and where names ignore case."""
    stats = (path.stat() for path in paths if path.exists())
    return {(stat.st_dev, stat.st_ino) for stat in stats}


def _folded(path: Path | str) -> str:
    """Names that differ only in case or in how accents are coded are one file on macOS and Windows."""
    return unicodedata.normalize("NFC", str(path)).casefold()


def _ending_in(stem: Path, ending: str) -> Path:
    return stem.with_name(stem.name + ending)
