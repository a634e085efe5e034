"""One input, from reading to writing. A job may run in another process, or on another machine."""

from collections.abc import Collection
from dataclasses import dataclass, field
from pathlib import Path
from typing import TYPE_CHECKING

import numpy as np

import pointcloud
import skeletonnet
from pointcloud.io.files import POINT_SUFFIXES, write_seg
from skeletonnet.atomic import atomic_path
from skeletonnet.io import images
from skeletonnet.skeleton import export, plot
from skeletonnet.skeleton.export.raster import png_bytes
from skeletonnet.skeleton.export.tables import Row

from ..errors import describe
from .inputs import Kind
from .settings import Settings
from .tables import ROWS_OF

if TYPE_CHECKING:
    from skeletonnet import Skeleton

OVERLAY = ".overlay.png"


@dataclass(frozen=True)
class Job:
    source: Path
    kind: Kind
    outputs: dict[str, Path]  # by ending


@dataclass
class Result:
    error: str | None = None
    notes: list[str] = field(default_factory=list)
    rows: dict[str, list[Row]] = field(default_factory=dict)  # by table


def perform(job: Job, settings: Settings, tables: Collection[str]) -> Result:
    """Do a job. Whatever goes wrong is in the result, so that one file never stops the others."""
    result = Result()
    try:
        data = _read(job, settings, result.notes)
        skeleton = _find_skeleton(data, job.kind, settings)
        if not skeleton.image.any():
            result.notes.append("the skeleton is empty")
        for ending, path in job.outputs.items():
            result.notes += _write(path, ending.lower(), skeleton, data, job.kind)
        result.rows = {name: ROWS_OF[name](skeleton) for name in tables}
    except Exception as error:
        result.error = describe(error).removeprefix(f"{job.source}: ")
    return result


def rehearse(kind: Kind, settings: Settings) -> None:
    """Work on a small sample: a bad model or option fails once, and workers find the code compiled and loaded."""
    sample = np.pad(np.ones((12, 160), bool), 12)  # long enough to have its picture painted
    _find_skeleton(np.argwhere(sample) if kind == "cloud" else sample, kind, settings)


def _find_skeleton(data: np.ndarray, kind: Kind, settings: Settings) -> "Skeleton":
    if kind == "photo":
        skeleton = skeletonnet.detect(data, **settings.extraction(kind))
    else:
        skeleton = (pointcloud if kind == "cloud" else skeletonnet).extract(data, **settings.extraction(kind))
    if settings.prune is not None:
        skeleton = skeleton.prune(settings.prune)
    if settings.merge_junctions or settings.merge_distance is not None:
        skeleton = skeleton.merge_junctions(settings.merge_distance)
    if settings.main_axis:
        skeleton = skeleton.main_axis()
    return skeleton.extend_tips() if settings.extend_tips else skeleton


def _read(job: Job, settings: Settings, notes: list[str]) -> np.ndarray:
    if job.kind == "cloud":
        return pointcloud.read(job.source)
    if job.kind == "photo":
        return images.read_photo(job.source)
    if settings.labels:
        return images.read_labels(job.source)
    mask, dark = images.inspect_mask(job.source, dark=settings.foreground == "dark" if settings.foreground else None)
    if dark and not settings.foreground:
        notes.append("took the dark pixels as the shape (--foreground light takes the others)")
    return mask


def _write(path: Path, ending: str, skeleton: "Skeleton", data: np.ndarray, kind: Kind) -> list[str]:
    if ending == OVERLAY:
        with atomic_path(path) as temporary:
            temporary.write_bytes(png_bytes(plot.overlay(skeleton, data if kind == "photo" else None)))
    elif ending == ".seg":
        write_seg(path, pointcloud.point_labels(data, skeleton))
    elif ending in POINT_SUFFIXES and (kind == "cloud" or ending not in export.SKELETON_SUFFIXES):
        pointcloud.write(path, skeleton.to_world(np.argwhere(skeleton.image)))
    else:
        return export.write(skeleton, path)
    return []
