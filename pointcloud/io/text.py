"""Read points from text, a chunk at a time: at once where every line is a plain row, else line by line."""

import math
import re
from collections.abc import Iterator
from itertools import chain
from pathlib import Path
from typing import TextIO

import fastnumbers
import numpy as np

from ..points import check_count
from .text_layout import Layout, find_layout, split

_CHUNK = 60_000  # characters; a line may be as long
_COUNT = re.compile(r"\s*(?:n_points\s*:\s*)?(\d{1,18})[\s,;]*")
_MARKS = re.compile(r"[-+]?\d[\d.,\s]+")
_TOTALS = re.compile(
    r"""^[\s,;|"]*(grand total|totals?|sum|mean|average):?"?\s*[-\s,;|][-\s,;|"]*[\d.]""", re.IGNORECASE
)
_SWAP_MARKS = str.maketrans(",.", ".,")
_ROW_END = "\0"


def read_text(path: Path) -> np.ndarray:
    """The (N, 2) or (N, 3) points of a text file."""
    with path.open(encoding="utf-8-sig", errors="replace") as file:
        chunks = _chunks(file)
        end = head = next(chunks, "")
        lines = head.split("\n")
        reader = _Reader(find_layout(lines))
        preamble = lines[: reader.layout.first_row]
        reader.read_preamble(preamble)
        for chunk in chain([head[sum(len(line) + 1 for line in preamble) :]], chunks):
            reader.read(chunk)
            end = chunk.rstrip("\n \t,;") or end
    points = reader.finish()
    is_sum = len(points) > 5 and points[-1].all() and np.allclose(points[:-1].sum(axis=0), points[-1], 1e-4, 0)
    if _TOTALS.search(end.rpartition("\n")[2]) or (is_sum and np.abs(points[-1]).max() > 2 * np.abs(points[:-1]).max()):
        raise ValueError("The last row holds totals or means, not a point. Remove it.")
    return points


def _chunks(file: TextIO) -> Iterator[str]:
    """Runs of whole lines."""
    while chunk := file.read(_CHUNK):
        rest = file.readline(_CHUNK)
        if "\0" in chunk or "\0" in rest:
            raise ValueError("This is not UTF-8 text. Save it as UTF-8 (not as UTF-16 or “Unicode”).")
        if len(rest) == _CHUNK:
            raise ValueError(f"A line is longer than {_CHUNK:,} characters. Write one point a line.")
        yield (chunk + rest).replace("−", "-").removesuffix("\n") + "\n"


class _Reader:
    def __init__(self, layout: Layout) -> None:
        self.layout = layout
        self.width = layout.width
        self.parts: list[np.ndarray] = []
        self.line = 0
        self.total = 0
        self.block: tuple[int, int, int] | None = None  # a count, its line, and the points read before it

    def read_preamble(self, lines: list[str]) -> None:
        for line in lines:
            self.line += 1
            if count := _COUNT.fullmatch(line):
                self._open_block(int(count[1]))

    def read(self, chunk: str) -> None:
        points = self._plain_rows(chunk)
        if points is None:  # where quotes mattered, the rows come out too wide without them
            points = self._plain_rows(chunk.replace('"', "").replace("\n\n", "\n").lstrip("\n"))
        if points is None:
            points = np.array(list(self._any_lines(chunk))).reshape(-1, len(self.layout.columns))
        else:
            self.line += chunk.count("\n")
            self.total += len(points)
        self.parts.append(points)
        check_count(self.total)

    def finish(self) -> np.ndarray:
        self._close_block()
        return np.concatenate(self.parts)

    def _plain_rows(self, chunk: str) -> np.ndarray | None:
        if any(mark in chunk for mark in '#%"') or ("/" in chunk and "//" in chunk):  # one character is found faster
            return None
        delimiter, stride = self.layout.delimiter, self.width + 1
        text = chunk.replace("\n", delimiter + _ROW_END + delimiter)
        if self.layout.decimal_comma:
            if delimiter == "," or "." in text:
                return None
            text = text.replace(",", ".")
        fields = text.split() if delimiter == " " else text.split(delimiter)[:-1]
        rows = (len(text) - len(chunk)) // 2
        if len(fields) != rows * stride or fields[self.width :: stride].count(_ROW_END) != rows:
            return None
        columns = [fastnumbers.try_array(fields[column::stride], on_fail=np.nan) for column in self.layout.columns]
        points = np.column_stack(columns)
        return points if np.isfinite(points).all() else None

    def _any_lines(self, chunk: str) -> Iterator[list[float]]:
        for line in chunk.split("\n")[:-1]:
            self.line += 1
            fields = split(line, self.layout.delimiter)
            if not fields or line.strip() in ("{", "}"):
                continue
            if self.block and (count := _COUNT.fullmatch(line)):
                self._open_block(int(count[1]))
                continue
            if self.block and self.block[2] == self.total and self.layout.columns == (0, 1, 2) and len(fields) > 2:
                self.width = len(fields)  # scans of one file may differ in their intensity and colour columns
            if len(fields) != self.width and self.width != len(fields := self._fit(fields)):
                raise ValueError(f"Line {self.line} has {len(fields)} values where the other rows have {self.width}.")
            yield [self._number(fields[column]) for column in self.layout.columns]
            self.total += 1

    def _fit(self, fields: list[str]) -> list[str]:
        """Allow for stray delimiters at the end of a row, and for named columns there left out."""
        if self.layout.named and max(self.layout.columns) < len(fields) < self.width:
            return fields + [""] * (self.width - len(fields))
        return fields if any(fields[self.width :]) else fields[: self.width]

    def _number(self, field: str) -> float:
        value = fastnumbers.try_float(
            field.translate(_SWAP_MARKS) if self.layout.decimal_comma else field, on_fail=math.nan
        )
        if not math.isfinite(value):
            mark = "comma" if self.layout.decimal_comma else "point"
            hint = f" Write it with a decimal {mark} and no other separator." if _MARKS.fullmatch(field) else ""
            raise ValueError(f"Line {self.line} has {field[:40]!r} where a finite number belongs.{hint}")
        return value

    def _open_block(self, count: int) -> None:
        self._close_block()
        check_count(self.total + count)
        self.block = (count, self.line, self.total)

    def _close_block(self) -> None:
        if self.block:
            count, line, before = self.block
            if self.total - before != count:
                raise ValueError(f"Line {line} promises {count:,} points, but {self.total - before:,} follow.")
