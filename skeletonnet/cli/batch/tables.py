"""The tables that gather measurements from every input."""

import csv
from pathlib import Path
from typing import Any

from skeletonnet.skeleton.export.tables import Row, as_text, write_rows

from .record import Records, recorded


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


def _as_text(source: Path) -> str:
    """The same path, spelled so that a spreadsheet does not run it as a formula."""
    name = source.as_posix()
    return f"./{name}" if as_text(name) != name else name
