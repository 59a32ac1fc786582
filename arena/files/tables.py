"""Reads columns of numbers from a delimited text file, as people and spreadsheets save it."""

import collections
import csv
import io
import itertools
import re
from collections.abc import Iterator, Sequence
from pathlib import Path
from typing import Any

import numpy as np

from arena.files.text import read_text
from protocols.errors import ArenaError, shown, suggestion

MOST_BYTES = 2**30
#: The separator and the header are looked for in this many rows.
_HEAD = 100
_WORDS = {"true": "1", "false": "0"}
_SUMMARY = re.compile(r"((grand )?totals?|sum|mean|average)\s*(:|\(|$)")

#: A line number, and the cells on that line.
Row = tuple[int, list[str]]


def read_columns(path: Path, columns: Any = None) -> np.ndarray:
    """A row for each row of data. `columns` lists names, positions from 1, or ranges like "4-11".

    A single name or position gives a vector, and None gives every column.
    """
    text = read_text(path, MOST_BYTES)
    wanted = columns if isinstance(columns, list) or columns is None else [columns]
    try:
        rows = _rows(text, _separator(text))
        head = list(itertools.islice(rows, _HEAD))
        start, header, places = _layout(head, wanted)
        table = _numbers(itertools.chain(head[start:], rows), header, places)
    except (ArenaError, csv.Error) as error:
        raise ArenaError(f"{path}: {error}") from None
    return table[:, 0] if table.shape[1] == 1 and not isinstance(columns, list) else table


def _rows(text: str, separator: str) -> Iterator[Row]:
    lines: Any = io.StringIO(text, newline=None)
    if separator == " ":
        lines = map(str.strip, lines)
    reader = csv.reader(lines, delimiter=separator, skipinitialspace=True)
    for cells in reader:
        comment = re.match(r"#(\s+\w|#)|sep=.?$|```", cells[0]) if cells else None
        if "".join(cells).strip() and not (
            comment and (separator == " " or len(cells) == 1 or not any(map(_is_number, cells)))
        ):
            yield reader.line_num, cells


def _separator(text: str) -> str:
    """A comma is tried late, since it may be a decimal sign."""
    sample = text[: 2**20]
    for separator in "\t;|, ":
        widths = [len(cells) for _, cells in itertools.islice(_rows(sample, separator), _HEAD)]
        if widths and _usual(widths) > 1:
            return separator
    return "\t"


def _usual(widths: Sequence[int]) -> int:
    """The commonest width. A tie goes to the later rows, since titles come first."""
    return collections.Counter(reversed(widths)).most_common(1)[0][0]


def _layout(head: list[Row], wanted: list[Any] | None) -> tuple[int, list[str], list[int]]:
    """The index of the first row of data, the header if there is one, and the columns' places."""
    if not head:
        raise ArenaError("there are no rows. Give a file with a row for each round.")
    width = _usual([len(cells) for _, cells in head])
    names = [entry for entry in wanted or () if not _span(entry)]
    start = 1 + _header_row(head, names) if names else _first_data_row([c for _, c in head], width)
    header = head[start - 1][1] if start else []
    if not header and len(head) > 1:
        _refuse_doubtful_header(head[0], head[1][1], wanted)
    # A short row is a title, unless it may head one column of numbers with decimal commas.
    split_numbers = width == 2 and all(
        re.fullmatch(r"-?\d+(,\d+)?", ",".join(c)) for _, c in head[start:]
    )
    if not names and len(header) < width and not split_numbers:
        header = []
    if not wanted:
        width = max(
            i + 1 for _, cells in head[start:] or head for i, c in enumerate(cells) if c.strip()
        )
    return start, header, _places(wanted or [f"1-{width}"], header, max(width, len(header)))


def _first_data_row(rows: list[list[str]], width: int) -> int:
    """Above the data there may be short titles and one header. A faulty row counts as data."""
    numbers = [sum(map(_is_number, cells)) for cells in rows]
    wide = [count * (len(cells) >= width) for count, cells in zip(numbers, rows, strict=True)]
    if not any(wide):
        return 1
    usual = _usual([count for count in wide if count])
    start = next(i for i, count in enumerate(wide) if count >= usual or count == usual - 1 > 0)
    header = max((i for i in range(start) if not numbers[i] and len(rows[i]) > 1), default=start)
    while (
        start
        and numbers[start - 1]
        and (start > header + 1 or wide[start - 1] or _is_number(rows[start - 1][0]))
    ):
        start -= 1
    filled = [sum(bool(cell.strip()) for cell in cells) for cells in rows]
    full = [i for i in range(start) if filled[i] >= max(filled[start], 2)]
    if len(full) > 1:
        return full[1]
    return start + (not full and _counts_columns(rows[start:]))


def _refuse_doubtful_header(first: Row, second: list[str], wanted: list[Any] | None) -> None:
    chosen = {
        i - 1
        for entry in wanted or ()
        if (span := _span(entry))
        for i in range(span[0], min(span[1], len(second)) + 1)
    }
    for i, (cell, below) in enumerate(zip(first[1], second, strict=False)):
        word = cell.strip().isalpha() and _key(cell) not in ("na", "nan", "null", "none")
        if word and not _is_number(cell) and _is_number(below) and wanted and i not in chosen:
            raise ArenaError(
                f"line {first[0]} may be a header or a round. Ask for the columns by name."
            )


def _counts_columns(rows: list[list[str]]) -> bool:
    """Whether the first row is the header 0, 1, 2, ... that pandas gives to unnamed columns."""
    indexed = rows[0][0] == ""
    counting = rows[0][indexed:] == [str(i) for i in range(len(rows[0]) - indexed)]
    fractions = len(rows) > 1 and all("." in cell for cell in rows[1][indexed:])
    return counting and (indexed or fractions)


def _header_row(head: list[Row], names: list[str]) -> int:
    found = [len({_key(cell) for cell in cells} & set(map(_key, names))) for _, cells in head]
    if max(found):
        return found.index(max(found))
    wordy = [sum(bool(c.strip()) and not _is_number(c) for c in cells) for _, cells in head]
    if not max(wordy):
        raise ArenaError(
            f"there is no header to find '{names[0]}' in. Give positions, as in [1, 2]."
        )
    return wordy.index(max(wordy))


def _places(wanted: list[Any], header: list[str], width: int) -> list[int]:
    places: list[int] = []
    keys = [_key(cell) for cell in header]
    for entry in wanted:
        if span := _span(entry):
            if not 1 <= span[0] <= span[1] <= width:
                raise ArenaError(
                    f"there is no column {entry}. They are numbered from 1 to {width}."
                )
            places += range(span[0] - 1, span[1])
        elif keys.count(_key(entry)) > 1:
            raise ArenaError(f"several columns are named '{entry}'. Give the position instead.")
        elif _key(entry) in keys:
            places.append(keys.index(_key(entry)))
        else:
            raise ArenaError(
                f"there is no column '{entry}'. {suggestion(entry, filter(None, header))}"
            )
    return places


def _span(entry: Any) -> tuple[int, int] | None:
    if type(entry) is int:
        return entry, entry
    if not isinstance(entry, str):
        raise ArenaError(
            f'a column is a name, a position or a range like "4-11", not {shown(entry)}.'
        )
    found = re.fullmatch(r"\s*(\d+)\s*-\s*(\d+)\s*", entry)
    return (int(found[1]), int(found[2])) if found else None


def _key(name: str) -> str:
    return re.sub(r"[\s_]+", " ", name.lstrip("#")).strip().casefold()


def _numbers(rows: Iterator[Row], header: list[str], places: list[int]) -> np.ndarray:
    lines, picked, cells, reach = [], [], [""], max(places) + 1
    for line, cells in rows:
        if header and len(cells) > len(header) and "".join(cells[len(header) :]).strip():
            raise ArenaError(
                f"line {line} has {len(cells)} cells, but the header has {len(header)}. "
                "If a comma is a decimal sign here, write a point instead."
            )
        cells += [""] * (reach - len(cells))
        lines.append(line)
        picked += [cells[place] for place in places]
    if not lines:
        raise ArenaError("there are no rows below the header. Give a row for each round.")
    if _SUMMARY.match(_key(cells[0])):
        raise ArenaError(
            f"line {lines[-1]} is a summary ({shown(cells[0])}), not a round. Remove it."
        )
    table = np.empty((len(lines), len(places)))
    for k, place in enumerate(places):
        name = f"'{header[place].strip()}'" if place < len(header) else str(place + 1)
        table[:, k] = _column(picked[k :: len(places)], lines, name)
    return table


def _column(cells: list[str], lines: list[int], name: str) -> np.ndarray:
    try:
        values = np.array(cells, dtype=float)
    except ValueError:
        commas = [i for i, cell in enumerate(cells) if "," in cell]
        thousands = all(re.fullmatch(r"-?[1-9]\d{0,2},\d{3}", cells[i].strip()) for i in commas)
        if commas and (thousands or any("." in cell for cell in cells)):
            raise ArenaError(
                f"line {lines[commas[0]]}, column {name}: the comma in {shown(cells[commas[0]])} "
                "may mark decimals or thousands. Use a decimal point and no commas."
            ) from None
        values = np.array([_number(cell) for cell in cells])
    for row in np.flatnonzero(~np.isfinite(values)):
        found = (
            f"{shown(cells[row])} is not a finite number"
            if cells[row].strip()
            else "the cell is empty"
        )
        raise ArenaError(f"line {lines[row]}, column {name}: {found}. Mend it, or remove the row.")
    return values


def _number(cell: str) -> float:
    try:
        return float(_WORDS.get(_key(cell)) or cell.replace("−", "-").replace(",", "."))
    except ValueError:
        return np.nan


def _is_number(cell: str) -> bool:
    return not np.isnan(_number(cell))
