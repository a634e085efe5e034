"""One input, from reading to writing. A job may run in another process, or on another machine."""

import traceback
from collections.abc import Collection
from dataclasses import dataclass, field
from pathlib import Path
from typing import TYPE_CHECKING, Any

import numpy as np

import pointcloud
from pointcloud.io.files import POINT_SUFFIXES, write_seg
from skeletonnet.skeleton import export, plot
from skeletonnet.skeleton.export.raster import png_bytes
from skeletonnet.skeleton.export.tables import Row

from ..errors import USER_ERRORS, describe
from ..kinds import KINDS, Kind
from .record import digest, recorded, seen_from
from .settings import Settings
from .tables import ROWS_OF

if TYPE_CHECKING:
    from skeletonnet.skeleton.skeleton import Skeleton

OVERLAY = ".overlay.png"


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
        data, stated, result.notes = kind.read(job.source, **settings.among(kind.reading))
        skeleton = _find_skeleton(data, kind, settings, stated)
        result.notes += [] if len(skeleton.paths) else ["the skeleton is empty"]
        result.filled_holes = skeleton.filled_holes
        origin = {"input_digest": result.source_digest, "method": methods[job.kind]}
        for ending, path in job.outputs.items():
            with recorded(path, input=seen_from(path, job.source), **origin) as temporary:
                result.notes += _write(temporary, ending.lower(), skeleton, data, kind)
        result.rows = {name: ROWS_OF[name](skeleton) for name in tables}
    except USER_ERRORS as error:
        result.error = describe(error).removeprefix(f"{job.source}: ")
    except Exception:
        result.error = f"This is a bug in skeletonnet.\n{traceback.format_exc()}"
    return result


def rehearse(kind: Kind, settings: Settings) -> None:
    """Work on a small sample: a bad model or option fails once, and workers find the code compiled and loaded."""
    sample = np.pad(np.ones((12, 160), bool), 12)  # long enough to have its picture painted
    stated = {"spacing": 1, **unit} if (unit := settings.among({"unit"} & {*kind.extraction})) else {}
    _find_skeleton(np.argwhere(sample) if kind.name == "points" else sample, kind, settings, stated)


def _find_skeleton(data: np.ndarray, kind: Kind, settings: Settings, stated: dict[str, Any]) -> "Skeleton":
    options, given = settings.among(kind.extraction), settings.among(kind.edits)
    if "spacing" not in options and options.get("unit") in (None, stated.get("unit")):
        options |= stated
    skeleton = kind.extract(data, model=settings.model_for(kind), **options)
    if "prune" in given:
        skeleton = skeleton.prune(given["prune"])
    if "merge_junctions" in given or "merge_distance" in given:
        skeleton = skeleton.merge_junctions(given.get("merge_distance"))
    if "main_axis" in given:
        skeleton = skeleton.main_axis()
    return skeleton.extend_tips() if "extend_tips" in given else skeleton


def _write(path: Path, ending: str, skeleton: "Skeleton", data: np.ndarray, kind: Kind) -> list[str]:
    if ending == OVERLAY:
        path.write_bytes(png_bytes(plot.overlay(skeleton, kind.backdrop(data))))
    elif ending == ".seg":
        write_seg(path, pointcloud.point_labels(data, skeleton))
    elif ending in POINT_SUFFIXES and (kind.name == "points" or ending not in export.SKELETON_SUFFIXES):
        pointcloud.write(path, skeleton.to_world(np.argwhere(skeleton.image)))
    else:
        return export.WRITERS[ending](skeleton, path) or []
    return []
