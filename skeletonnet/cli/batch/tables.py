"""The tables that gather measurements from every input."""

import csv
from collections import Counter, defaultdict
from pathlib import Path
from typing import TYPE_CHECKING

import numpy as np

from skeletonnet.atomic import atomic_path
from skeletonnet.skeleton.export.tables import Row, branch_rows, write_rows

if TYPE_CHECKING:
    from skeletonnet import Skeleton


def summary_rows(skeleton: "Skeleton") -> list[Row]:
    """A row for each label; one for a plain mask, even an empty one."""
    by_label = defaultdict(list)
    for row in branch_rows(skeleton):
        by_label[row["label"]].append(row)
    return [_summarize(label, by_label[label]) for label in sorted(by_label)] or [_summarize(None, [])]


ROWS_OF = {"summary": summary_rows, "branches": branch_rows}


class Table:
    """Rows by input, written in the inputs' order."""

    def __init__(self, path: Path, sources: list[Path]) -> None:
        self.path = path
        self._rows: dict[str, list[Row]] = {_as_text(source): [] for source in sources}

    def load(self) -> None:
        """Take over the rows that an earlier run wrote for these inputs."""
        if self.path.is_file():
            with self.path.open(encoding="utf-8-sig", errors="surrogateescape", newline="") as file:
                for row in csv.DictReader(file):
                    self._rows.get(row.get("input", ""), []).append(row)

    def has(self, source: Path) -> bool:
        return bool(self._rows[_as_text(source)])

    def set(self, source: Path, rows: list[Row]) -> None:
        self._rows[_as_text(source)] = [{"input": _as_text(source)} | row for row in rows]

    def save(self) -> None:
        rows = [row for group in self._rows.values() for row in group]
        with atomic_path(self.path) as temporary:
            write_rows(temporary, list(dict.fromkeys(name for row in rows for name in row)) or ["input"], rows)


def _summarize(label: int | None, rows: list[Row]) -> Row:
    degrees = Counter(row[end] for row in rows if row["kind"] != "dot" for end in ("start", "end")).values()
    lengths = [row["length"] for row in rows]
    has_widths = bool(rows) and rows[0]["mean_width"] is not None
    weights = lengths if any(lengths) else None
    return {
        "label": label,
        "branches": len(rows),
        "ends": sum(degree == 1 for degree in degrees),
        "junctions": sum(degree > 2 for degree in degrees),
        "length": sum(lengths),
        "mean_width": float(np.average([row["mean_width"] for row in rows], weights=weights)) if has_widths else None,
        "max_width": max(row["max_width"] for row in rows) if has_widths else None,
    }


def _as_text(source: Path) -> str:
    """The same path, spelled so that a spreadsheet does not run it as a formula."""
    name = source.as_posix()
    return f"./{name}" if name.lstrip().startswith(("=", "+", "-", "@")) else name
