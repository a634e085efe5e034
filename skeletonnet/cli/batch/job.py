"""One input, from reading to writing. A job may run in another process, or on another machine."""

import traceback
from collections.abc import Collection
from dataclasses import dataclass, field, replace
from pathlib import Path
from typing import Any

import numpy as np

import pointcloud
from pointcloud.io.files import POINT_SUFFIXES, write_seg
from pointcloud.skeleton import as_cloud
from skeletonnet.inference.masks import as_transform
from skeletonnet.skeleton import export, plot
from skeletonnet.skeleton.export.raster import png_bytes
from skeletonnet.skeleton.export.tables import Row
from skeletonnet.skeleton.skeleton import Skeleton
from skeletonnet.skeleton.time_lapse import TimeLapse
from skeletonnet.skeleton.transform import Transform

from ..errors import USER_ERRORS, describe
from ..kinds import KINDS, Kind, Read
from .measures import Wanted, table_rows
from .record import digest, recorded, seen_from
from .settings import Settings

OVERLAY = ".overlay.png"
_FRAMES_SHOWN = 4
_ROUTES = {"longest": "length", "shortest": "length", "widest": "width"}


@dataclass(frozen=True)
class Job:
    source: Path
    kind: str
    outputs: dict[str, Path]  # by ending


@dataclass
class Result:
    error: str | None = None
    notes: list[str] = field(default_factory=list)
    rows: dict[str, list[Row]] = field(default_factory=dict)  # by table
    source_digest: str = ""
    filled_holes: int = 0


def perform(job: Job, settings: Settings, methods: dict[str, Any], tables: Collection[str]) -> Result:
    """Do a job. Whatever goes wrong is in the result, so that one file never stops the others.

    `methods` says for each kind how its outputs are made, as the record stores it.
    """
    result, kind = Result(), KINDS[job.kind]
    try:
        result.source_digest = digest(job.source)
        read = kind.read(job.source, **settings.among(kind.reading))
        skeleton, notes = _find_skeleton(read, kind, settings)
        frames = skeleton if isinstance(skeleton, TimeLapse) else [skeleton]
        result.notes = [
            *read.notes,
            *notes,
            *["the skeleton is empty"] * all(map(_is_empty, frames)),
        ]
        result.filled_holes = sum(frame.filled_holes for frame in frames)
        wanted = Wanted(settings.given, job.source, read)
        result.rows = {name: table_rows(name, skeleton, wanted) for name in tables}
        origin = {"input_digest": result.source_digest, "method": methods[job.kind]}
        for ending, path in job.outputs.items():
            with recorded(path, input=seen_from(path, job.source), **origin) as temporary:
                result.notes += _write(temporary, ending.lower(), skeleton, read.data, kind, settings)
    except USER_ERRORS as error:
        result.error = describe(error).removeprefix(f"{job.source}: ")
    except Exception:
        result.error = f"This is a bug in skeletonnet.\n{traceback.format_exc()}"
    return result


def rehearse(kind: Kind, settings: Settings, traces: bool) -> None:
    """Work on a small sample: a bad model or option fails once, and workers find the code compiled and loaded."""
    if kind.name == "polygons":
        return
    sample = np.pad(np.ones((24, 160), bool), 12)  # long enough to have its picture painted
    sample[3, 12:40] = sample[:7, 26] = kind.name == "masks"  # and a stroke
    if kind.name == "stacks" and (
        np.size(settings.given.get("spacing", 1)) == 3 or settings.given.get("stack") == "depth"
    ):
        sample = np.stack([sample] * 5)
    stated = Transform.from_spacing(1, sample.ndim, settings.given.get("unit"))
    read = Read(np.argwhere(sample) if kind.name == "points" else sample, stated, ndim=sample.ndim)
    anywhere = replace(settings, given=settings.among(settings.given.keys() - {"root", "between"}))
    skeleton = _find_skeleton(read, kind, anywhere)[0]
    len(skeleton.paths) if traces else _is_empty(skeleton)


def _find_skeleton(read: Read, kind: Kind, settings: Settings) -> tuple[Any, list[str]]:
    """A `Skeleton`, or a `TimeLapse` of them, and notes for the user."""
    options, given = settings.among(kind.extraction), settings.among(kind.edits)
    if "spacing" in kind.extraction:
        options["spacing"] = as_transform(
            options.get("spacing"), options.pop("unit", None), read.calibration, read.ndim
        )
    found = kind.extract(read.data, model=settings.model_for(kind), **options, **read.options)
    skeleton, notes = found if isinstance(found, tuple) else (found, [])
    if "join_gaps" in given:
        skeleton = skeleton.join_gaps(given["join_gaps"])
    if "as_tree" in given:
        skeleton = skeleton.as_tree()
    if "prune" in given:
        skeleton = skeleton.prune(given["prune"])
    if "merge_junctions" in given or "merge_distance" in given:
        skeleton = skeleton.merge_junctions(given.get("merge_distance"))
    if given.keys() & {"main_axis", "route", "between"}:
        skeleton = skeleton.main_axis(_ROUTES.get(given.get("route", "")), given.get("between"))
    if "extend_tips" in given:
        skeleton = skeleton.extend_tips()
    return skeleton.rooted(given.get("root")) if given.keys() & {"rooted", "root"} else skeleton, notes


def _is_empty(skeleton: Skeleton) -> bool:
    """A mask's pixels tell, without the time that tracing them takes."""
    return not (len(skeleton.paths) if skeleton.mask is None else skeleton.image.any())


def _write(path: Path, ending: str, skeleton: Any, data: np.ndarray, kind: Kind, settings: Settings) -> list[str]:
    if ending == OVERLAY:
        path.write_bytes(_overlay(skeleton, kind.backdrop(data), settings.given.get("color_by")))
    elif isinstance(skeleton, TimeLapse):
        return skeleton.write(path)
    elif ending == ".seg":
        write_seg(path, pointcloud.point_labels(data, skeleton))
    elif ending == ".ids":
        write_seg(path, pointcloud.point_branches(data, skeleton))
    elif _holds_points(ending, skeleton, kind):
        pointcloud.write(path, as_cloud(skeleton))
    else:
        return export.WRITERS[ending](skeleton, path) or []
    return []


def _holds_points(ending: str, skeleton: Skeleton, kind: Kind) -> bool:
    """Some formats could hold either the skeleton or its points. PLY has edges where there is depth."""
    if ending == ".ply":
        return len(skeleton.shape) == 2
    if ending in (".csv", ".npy") and kind.name == "points":
        return len(skeleton.shape) == 2 or ending == ".npy"
    return ending in POINT_SUFFIXES and ending not in export.SKELETON_SUFFIXES


def _overlay(skeleton: Skeleton | TimeLapse, backdrop: Any, color: str | None) -> bytes:
    """A time-lapse shows a few of its frames, one above another."""
    frames = [skeleton] if isinstance(skeleton, Skeleton) else skeleton[:: -(-len(skeleton) // _FRAMES_SHOWN)]
    if color:
        return plot.coloured_png(frames, backdrop, color)
    return png_bytes(np.vstack([plot.overlay(frame, backdrop) for frame in frames]))
