"""Measurements as rows, and rows as CSV."""

import csv
import math
from collections.abc import Iterable, Sequence
from pathlib import Path
from typing import TYPE_CHECKING, Any

if TYPE_CHECKING:
    from ...geometry.skeleton import Skeleton

Row = dict[str, Any]


def branch_columns(skeleton: "Skeleton") -> list[str]:
    """The keys of `branch_rows`."""
    return ["branch", *skeleton.table()]


def branch_rows(skeleton: "Skeleton") -> list[Row]:
    """The branch table as plain values, with None for what cannot be measured."""
    table = skeleton.table()
    rows = zip(*(column.tolist() for column in table.values()), strict=True)
    return [{"branch": index, **dict(zip(table, map(_known, row), strict=True))} for index, row in enumerate(rows)]


def write_branches(skeleton: "Skeleton", path: Path) -> None:
    write_rows(path, branch_columns(skeleton), branch_rows(skeleton))


def write_rows(path: Path, columns: Sequence[str], rows: Iterable[Row]) -> None:
    """Write a CSV file, with empty cells for None."""
    with path.open("w", encoding="utf-8", errors="surrogateescape", newline="") as file:
        writer = csv.DictWriter(file, columns)
        writer.writeheader()
        writer.writerows(rows)


def _known(value: Any) -> Any:
    return None if isinstance(value, float) and math.isnan(value) else value
