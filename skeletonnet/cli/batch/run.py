"""Run the planned jobs, and tell the user how it goes."""

import json
import os
import signal
import sys
from collections import Counter
from collections.abc import Iterable
from contextlib import closing
from dataclasses import replace
from functools import partial
from pathlib import Path
from typing import Any

import typer
from tqdm import tqdm

from skeletonnet import presets
from skeletonnet.inference.network import model_file
from skeletonnet.version import __version__

from ..kernels import explained
from ..kinds import KINDS, Kind
from . import workers
from .inputs import Found
from .job import Job, perform, rehearse
from .plan import refuse_to_replace
from .record import Records, digest
from .settings import Settings
from .tables import Table

_NAMED_PER_NOTE = 10
_INTERRUPTED = 130
_IMAGES = {".png", ".tif", ".tiff", ".npy", ".nii", ".nii.gz", ".nrrd"}


@explained()
def run(
    found: Found,
    jobs: list[Job],
    settings: Settings,
    table_paths: dict[str, Path],
    *,
    skip_existing: bool,
    overwrite: bool,
    named: bool,
    cores: int | None,
    scheduler: str | None,
) -> bool:
    """Do the jobs and write the tables. Return whether every input went well."""
    settings.check(kinds := sorted({job.kind for job in jobs}))
    records, methods = Records(), {kind: _method(KINDS[kind], settings) for kind in kinds}
    if not overwrite:
        refuse_to_replace(jobs, list(table_paths.values()), records, named)
    tables = {name: Table(path, [job.source for job in jobs], {name: methods}) for name, path in table_paths.items()}
    if skip_existing:
        for table in tables.values():
            table.load(records)
    to_do = [job for job in jobs if not (skip_existing and _is_done(job, methods, records, tables.values()))]
    for kind in sorted({job.kind for job in to_do}) if len(to_do) > 1 else ():
        rehearse(KINDS[kind], settings, traces=bool(tables or to_do[0].outputs.keys() - _IMAGES))

    for problem in found.problems:
        _say(f"Error: {problem}")
    if found.passed_over:
        _say(f"Passed over {len(found.passed_over):,} other files, such as {found.passed_over[0]}. Name one to use it.")
    if scheduler and settings.model and settings.model not in presets.NAMES and Path(settings.model).exists():
        settings = replace(settings, model=str(Path(settings.model).absolute()))
    work = partial(perform, settings=settings, methods=methods, tables=tuple(tables))
    results = workers.on_cluster(work, to_do, scheduler) if scheduler else workers.locally(work, to_do, cores)
    failed = _follow(results, len(to_do), tables)

    if found.single_file and to_do and not failed:
        typer.echo(f"Wrote {', '.join(map(str, [*jobs[0].outputs.values(), *table_paths.values()]))}")
    elif not (found.single_file and failed):
        counts = {
            "done": len(to_do) - failed,
            "skipped": len(jobs) - len(to_do),
            "failed": failed + len(found.problems),
        }
        typer.echo(", ".join(f"{count:,} {word}" for word, count in counts.items() if count))
    return not failed and not found.problems


def _follow(results: workers.Results, total: int, tables: dict[str, Table]) -> int:
    """Show the results as they come, and count the failures."""
    outcomes: Counter[bool] = Counter()
    notes: Counter[str] = Counter()
    holes: list[int] = []
    on_terminate = signal.signal(signal.SIGTERM, signal.default_int_handler)  # as schedulers stop a job
    try:
        with closing(results):
            for job, result in tqdm(results, total=total, unit="file", disable=total < 2 or None):
                outcomes[result.error is None] += 1
                notes.update(result.notes)
                holes += [result.filled_holes] * bool(result.filled_holes)
                if result.filled_holes and len(holes) <= _NAMED_PER_NOTE:
                    _say(f"{job.source}: {_filled(result.filled_holes)}")
                for note in result.notes:
                    if notes[note] <= _NAMED_PER_NOTE:
                        _say(f"{job.source}: {note}")
                if result.error is not None:
                    _say(f"Error: {job.source}: {result.error}")
                for name, table in tables.items():
                    table.set(
                        job.source,
                        "" if result.error or name == "profiles" else result.source_digest,
                        result.rows.get(name, []),
                    )
    except KeyboardInterrupt:
        _say("Stopped. To go on from here, add --skip-existing.")
        raise typer.Exit(_INTERRUPTED) from None
    finally:
        signal.signal(signal.SIGTERM, on_terminate)
        for table in tables.values() if outcomes[True] else ():
            table.save()
    for note, count in notes.items():
        if count > _NAMED_PER_NOTE:
            _say(f"{count - _NAMED_PER_NOTE:,} more files: {note}")
    if len(holes) > _NAMED_PER_NOTE:
        _say(f"{len(holes) - _NAMED_PER_NOTE:,} more files: {_filled(sum(holes[_NAMED_PER_NOTE:]))}")
    return outcomes[False]


def _filled(count: int) -> str:
    return f"filled {count:,} {'hole' if count == 1 else 'holes'} (--fill-holes 0 keeps every hole)"


def _method(kind: Kind, settings: Settings) -> dict[str, Any]:
    """All that shapes this kind's outputs, as JSON gives it back."""
    model = settings.model_for(kind)
    options = settings.among([*kind.reading, *kind.extraction, *kind.edits])
    method = {"version": __version__, "kind": kind.name, "model": model and digest(model_file(model)), **options}
    return json.loads(json.dumps(method))


def _is_done(job: Job, methods: dict[str, Any], records: Records, tables: Iterable[Table]) -> bool:
    """Whether its outputs and rows were made from the input as it is now, and in the same way."""
    origins = [records.origin(path) or {} for path in job.outputs.values()]
    if not all(origin.get("method") == methods[job.kind] for origin in origins) or not os.access(job.source, os.R_OK):
        return False
    current = digest(job.source)
    return all(one["input_digest"] == current for one in origins) and all(
        one.has(job.source, current) for one in tables
    )


def _say(message: str) -> None:
    tqdm.write(message, file=sys.stderr)
