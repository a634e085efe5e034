"""Work out, from a text file's first lines, where its coordinates are."""

import csv
import re
from collections import Counter
from dataclasses import dataclass, replace
from itertools import islice

_DELIMITERS = (";", "|", "\t", " ", ",")  # a tie goes to the first, so that "1,5 2,5" has decimal commas
_SAMPLE_ROWS = 12
_MISSING = r"nan|inf|infinity|#?n/a|na|#[a-z/0]+[!?]"  # with spreadsheets' errors: bad numbers, not names or comments
_COMMENT = re.compile(rf'(?:^\s*"?| )(?!{_MISSING})(?:#|//).*|^\s*%.*', re.IGNORECASE)
_NUMBER = re.compile(rf"[-+]?(?:(?:\d[\d.,]*|[.,]\d+)(?<!,)(?:e[-+]?\d+)?|{_MISSING})", re.IGNORECASE)
_THOUSANDS = re.compile(r"[-+]?[1-9]\d{0,2}(?:,\d{3})?")
_UNITS = re.compile(r"\s*[(\[].*?[)\]]")
_WORDS = re.compile(r"[A-Z]?[a-z]+|[A-Z]+(?![a-z])|\d+")
_AXIS_WORDS = (
    {"x", "easting", "east", "longitude", "lon", "lng", "column", "col"},
    {"y", "northing", "north", "latitude", "lat", "row"},
    {"z", "elevation", "elev", "altitude"},
)
_ID_WORDS = {"id", "index", "idx", "no", "nr", "number", "name", "label", "unnamed"}


@dataclass(frozen=True)
class Layout:
    """How a file's rows are written."""

    delimiter: str  # a space stands for any run of blanks
    width: int
    columns: tuple[int, ...]  # of x, y and perhaps z
    decimal_comma: bool = False
    first_row: int = 0  # the lines before it are titles, a header or a count
    named: bool = False


def split(line: str, delimiter: str) -> list[str]:
    """A line's fields, without any comment; none if it is blank."""
    line = _COMMENT.sub("", line)
    if delimiter == "\t" and "\t" not in line:
        delimiter = " "
    if '"' in line:
        line = " ".join(line.split()) if delimiter == " " else line
        fields = next(csv.reader([line], delimiter=delimiter, skipinitialspace=True), [])
    else:
        fields = line.split(None if delimiter == " " else delimiter)
    fields = [field.strip() for field in fields]
    return fields if any(fields) else []


def find_layout(lines: list[str]) -> Layout:
    """The layout of the typical row, so that a bad first row is found out like any other."""
    sample = list(islice(filter(_may_be_row, lines), _SAMPLE_ROWS))
    present = [delimiter for delimiter in _DELIMITERS if any(delimiter in line for line in sample)] or [" "]
    delimiter = max(present, key=lambda delimiter: _fitness(sample, delimiter))
    rows = _rows(sample, delimiter)
    if not rows:
        raise ValueError("Found no points: no line near the top holds both an x and a y.")
    # The widths of later rows win a tie: a title may hold numbers too.
    width = Counter(len(row) for row in (rows if len(rows) < 3 else rows[::-1])).most_common(1)[0][0]
    rows = [row for row in rows if len(row) == width]
    numeric = [column for column in range(width) if any(_NUMBER.fullmatch(row[column]) for row in rows)]
    layout = _read_header(lines, Layout(delimiter, width, tuple(numeric)))
    rows = _rows(lines[layout.first_row : layout.first_row + _SAMPLE_ROWS], delimiter) or rows
    values = [row[column] for row in rows if len(row) == width for column in layout.columns]
    return replace(layout, decimal_comma=_has_decimal_commas(values))


def _may_be_row(line: str) -> bool:
    return any(_rows([line], delimiter) for delimiter in _DELIMITERS[::-1])


def _rows(lines: list[str], delimiter: str) -> list[list[str]]:
    return [fields for line in lines if _count_numbers(fields := split(line, delimiter)) >= 2]


def _count_numbers(fields: list[str]) -> int:
    return sum(_NUMBER.fullmatch(field) is not None for field in fields)


def _fitness(lines: list[str], delimiter: str) -> tuple[int, int]:
    """How many numbers it gives, and how even the rows are. Between tabs, blanks belong to a name such as "post 0"."""
    rows = _rows(lines, delimiter)
    names = [words for line in lines if "\t" in line for field in line.split("\t") if len(words := field.split()) > 1]
    within_names = sum(_count_numbers(words) for words in names if _count_numbers(words) < len(words))
    return sum(map(_count_numbers, rows)) - within_names * (delimiter == " "), -len(set(map(len, rows)))


def _read_header(lines: list[str], layout: Layout) -> Layout:
    """Narrow the layout's numeric columns down to the coordinates, and find its first row."""
    names: list[str] = []
    first_row = None
    for index, line in enumerate(lines):
        fields = split(line, layout.delimiter)
        if _is_row(fields, layout):
            first_row = index if first_row is None else first_row
            if len(fields) == layout.width and _count_numbers(fields) >= len(layout.columns):
                break
            continue
        words = split(_UNITS.sub("", line).lstrip("#/% "), layout.delimiter)
        words = words if len(words) > 1 else _UNITS.sub("", line).lstrip("#/% ").replace(",", " ").split()
        axes = _named_columns(words)
        if axes and len(words) <= layout.width and (len(words) == layout.width or set(layout.columns) <= set(axes)):
            names, first_row = words, None
        elif axes and fields and axes[:2] == (0, 1):
            raise ValueError(f"Line {index + 1} names {len(words)} columns, but the rows have {layout.width}.")
        elif len(fields) == layout.width and all(fields[column] for column in layout.columns[1:]):
            names = names if _named_columns(names) else fields
    columns = _named_columns(names) or _unnamed_columns(names, layout.columns)
    return replace(layout, columns=columns, first_row=first_row or 0, named=bool(names))


def _is_row(fields: list[str], layout: Layout) -> bool:
    """A row, good or bad; not a title, a header or a count."""
    if fields in (["", "0", "1"], ["", "0", "1", "2"]):  # the header that pandas gives to a plain array
        return False
    if not fields or fields[0].endswith(":"):  # "version: 1"
        return False
    if len(fields) == layout.width:
        return _count_numbers([fields[column] for column in layout.columns]) > 0 and not _is_count(fields)
    return _count_numbers(fields[:1]) > 0 and not _is_count(fields) and 2 * _count_numbers(fields) >= len(fields)


def _is_count(fields: list[str]) -> bool:
    return fields[0].isdecimal() and not any(fields[1:])


def _named_columns(names: list[str]) -> tuple[int, ...]:
    words = [{word.lower() for word in _WORDS.findall(name)} for name in names]
    columns: list[int] = []
    for axis in _AXIS_WORDS:
        # "x" before "normal_x", and before "row" or "col", which may be a table's own.
        matches = [column for column in range(len(names)) if words[column] & axis and column not in columns]
        if not matches:
            break
        columns.append(min(matches, key=lambda column: (not words[column] & set("xyz"), len(words[column]))))
    return tuple(columns) if len(columns) >= 2 else ()


def _unnamed_columns(names: list[str], numeric: tuple[int, ...]) -> tuple[int, ...]:
    if not names:
        return numeric[:3]
    ids = [not name or bool(_ID_WORDS & {word.lower() for word in _WORDS.findall(name)}) for name in names]
    columns = tuple(column for column in numeric if not ids[column])
    if len(columns) not in (2, 3):
        raise ValueError(f"Cannot tell the coordinates among the columns {', '.join(names)}. Name them x, y and z.")
    return columns


def _has_decimal_commas(values: list[str]) -> bool:
    with_comma = [value for value in values if "," in value]
    if 0 < len(with_comma) < len(values) and all(_THOUSANDS.fullmatch(value) for value in values):
        raise ValueError(f"The comma in {with_comma[0]} may mark decimals or thousands. Save it with a decimal point.")
    return len(with_comma) > sum("." in value for value in values)
