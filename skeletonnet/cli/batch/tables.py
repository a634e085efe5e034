"""The tables that gather measurements from every input."""

import csv
from collections import Counter, defaultdict
from pathlib import Path
from typing import TYPE_CHECKING, Any

import numpy as np

from skeletonnet.skeleton.export.tables import Row, as_text, branch_rows, write_rows

from .record import Records, recorded

if TYPE_CHECKING:
    from skeletonnet.skeleton.skeleton import Skeleton


def summary_rows(skeleton: "Skeleton") -> list[Row]:
    """A row for each label; one for a plain mask, even an empty one."""
    by_label = defaultdict(list)
    for row in branch_rows(skeleton):
        by_label[row["label"]].append(row)
    rows = [_summarize(label, by_label[label]) for label in sorted(by_label)] or [_summarize(None, [])]
    return [row | {"unit": as_text(skeleton.transform.unit_name)} for row in rows]


ROWS_OF = {"summary": summary_rows, "branches": branch_rows}


class Table:
    """Rows by input, written in the inputs' order. Its record says which contents of each input they are of."""

    def __init__(self, path: Path, sources: list[Path], methods: dict[str, Any]) -> None:
        self.path, self._methods = path, methods
        self._rows: dict[str, list[Row]] = {_as_text(source): [] for source in sources}
        self._digests: dict[str, str] = {}

    def load(self, records: Records) -> None:
        """Take over the rows that an earlier run made in the same way."""
        origin = records.origin(self.path)
        if origin and origin.get("methods") == self._methods:
            self._digests = origin["inputs"]
            with self.path.open(encoding="utf-8", errors="surrogateescape", newline="") as file:
                for row in csv.DictReader(file):
                    self._rows.get(row.get("input", ""), []).append(row)

    def has(self, source: Path, digest: str) -> bool:
        return self._digests.get(_as_text(source)) == digest

    def set(self, source: Path, digest: str, rows: list[Row]) -> None:
        name = _as_text(source)
        self._rows[name], self._digests[name] = [{"input": name} | row for row in rows], digest

    def save(self) -> None:
        rows = [row for group in self._rows.values() for row in group]
        inputs = {name: digest for name, digest in self._digests.items() if digest and name in self._rows}
        with recorded(self.path, methods=self._methods, inputs=inputs) as temporary:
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
    return f"./{name}" if as_text(name) != name else name
