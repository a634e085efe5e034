"""Measurements as rows, and rows as CSV."""

import csv
import math
from collections.abc import Iterable, Sequence
from functools import partial
from pathlib import Path
from typing import Any

import numpy as np

from ..parts import Parts

Row = dict[str, Any]


def rows_of(table: dict[str, np.ndarray], escape: bool = True) -> list[Row]:
    """A table as plain values, with None for what is unknown. With `escape`, a spreadsheet takes texts as such."""
    plain = partial(_plain, escape=escape)
    columns = [
        column.tolist()
        if column.dtype.kind in "biu"
        else [*map(plain, (column.astype(str) if column.dtype.kind in "mM" else column).tolist())]
        for column in table.values()
    ]
    names = [plain(name) for name in table]
    return [dict(zip(names, row, strict=True)) for row in zip(*columns, strict=True)]


def numbered(table: dict[str, np.ndarray]) -> dict[str, np.ndarray]:
    """A branch table with each row's number first."""
    return {"branch": np.arange(len(table["length"]))} | table


def write_branches(skeleton: Parts, path: Path) -> None:
    write_rows(path, [*map(as_text, table := numbered(skeleton.table()))], rows_of(table))


def write_rows(path: Path, columns: Sequence[str], rows: Iterable[Row]) -> None:
    """Write a CSV file, with empty cells for None."""
    with path.open("w", encoding="utf-8", errors="surrogateescape", newline="") as file:
        writer = csv.DictWriter(file, columns)
        writer.writeheader()
        writer.writerows(rows)


def as_text(text: str) -> str:
    """The text, spelled so that a spreadsheet does not run it as a formula."""
    return f"'{text}" if text.lstrip().startswith(("=", "+", "-", "@")) else text


def _plain(value: Any, escape: bool) -> Any:
    if isinstance(value, str):
        return as_text(value) if escape else value
    return None if isinstance(value, float) and not math.isfinite(value) else value
