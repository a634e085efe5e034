"""Measurements as rows, and rows as CSV."""

import csv
import math
from collections.abc import Iterable, Sequence
from pathlib import Path
from typing import Any

import numpy as np

from ..measures import branch_table
from ..parts import Parts

Row = dict[str, Any]


def branch_columns(skeleton: Parts) -> list[str]:
    """The keys of `branch_rows`."""
    return ["branch", *branch_table(skeleton.paths, skeleton.transform)]


def branch_rows(skeleton: Parts) -> list[Row]:
    """The branch table as plain values, with None for what cannot be measured."""
    table = branch_table(skeleton.paths, skeleton.transform)
    table["unit"] = np.full(len(skeleton.paths), as_text(skeleton.transform.unit_name))  # a file may have named it
    rows = zip(*(column.tolist() for column in table.values()), strict=True)
    return [{"branch": index, **dict(zip(table, map(_known, row), strict=True))} for index, row in enumerate(rows)]


def write_branches(skeleton: Parts, path: Path) -> None:
    write_rows(path, branch_columns(skeleton), branch_rows(skeleton))


def write_rows(path: Path, columns: Sequence[str], rows: Iterable[Row]) -> None:
    """Write a CSV file, with empty cells for None."""
    with path.open("w", encoding="utf-8", errors="surrogateescape", newline="") as file:
        writer = csv.DictWriter(file, columns)
        writer.writeheader()
        writer.writerows(rows)


def as_text(text: str) -> str:
    """The text, spelled so that a spreadsheet does not run it as a formula."""
    return f"'{text}" if text.lstrip().startswith(("=", "+", "-", "@")) else text


def _known(value: Any) -> Any:
    return None if isinstance(value, float) and math.isnan(value) else value
