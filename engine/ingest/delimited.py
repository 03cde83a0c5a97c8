"""Read a comma, semicolon, tab or bar separated table."""

import csv
import re
from collections import Counter
from collections.abc import Callable, Iterable, Iterator
from itertools import chain, islice
from pathlib import Path
from typing import TextIO

import numpy as np
import pandas as pd

from ageaudit.engine.errors import AuditError
from ageaudit.engine.ingest.blocks import Parser, count_lines
from ageaudit.engine.ingest.cells import (
    Floats,
    decimal_mark,
    distinct,
    holds_numbers,
    is_unknown,
    number,
    quoted,
    words_note,
)
from ageaudit.engine.ingest.options import LabelOptions
from ageaudit.engine.ingest.paths import has_photo_suffix
from ageaudit.engine.ingest.table import (
    HEAD_ROWS,
    MAX_CELLS,
    MAX_COLUMNS,
    MAX_ROWS,
    Table,
    cells_at,
    column_names,
    find_header,
    limit,
    open_text,
)
from ageaudit.engine.text import printable
from ageaudit.engine.threads import side_by_side

MAX_BYTES = 4 * 2**30
MAX_LINE = 2**20

_SWAP_MARKS = str.maketrans(",.", ".,")


def read_delimited(path: Path, options: LabelOptions, keeps_spelling: Callable[[str], bool]) -> Table:
    limit(path.stat().st_size, MAX_BYTES, "bytes")
    try:
        with open_text(path, options.encoding) as stream:
            return _read_text(path, stream, options, keeps_spelling)
    except csv.Error as error:
        raise _malformed(str(error)) from error


def _malformed(cause: str) -> AuditError:
    return AuditError(
        f"The table is not well formed: {printable(cause)}.",
        "Look for a quotation mark that is not closed, or a separator inside a cell that has none.",
    )


def _lines(stream: TextIO) -> Iterator[str]:
    while line := stream.readline(MAX_LINE + 1):
        if "\0" in line:  # as in UTF-16 that is read as UTF-8
            raise UnicodeError
        limit(len(line), MAX_LINE, "characters in a line", "Check that it is a CSV or TSV file.")
        yield line


def _split(lines: Iterable[str], separator: str) -> Iterator[list[str]]:
    return csv.reader(lines, delimiter=separator, skipinitialspace=True)


def _read_text(
    path: Path, stream: TextIO, options: LabelOptions, keeps_spelling: Callable[[str], bool]
) -> Table:
    """Work out the table's shape from its first rows, check its size, and then read it in blocks."""
    head = list(islice(_lines(stream), HEAD_ROWS))
    found = {mark: find_header(_split(head, mark), options) for mark in ",;\t|"}
    separator = max(found, key=lambda mark: found[mark].score)
    header_rows = found[separator].row + 1
    header, *sample = list(_split(head, separator))[header_rows - 1 :] or [[]]
    width = max(map(len, [header, *sample]))
    limit(width, MAX_COLUMNS, "columns")
    lines = count_lines(path)
    limit(lines - header_rows, MAX_ROWS, "rows")
    limit(lines * width, MAX_CELLS, "cells")

    names = column_names(header, sample)
    decimal = decimal_mark(list(chain.from_iterable(sample[:100])))
    numeric = [
        at
        for at, name in names.items()
        if not keeps_spelling(name) and _plain_numbers(cells_at(sample, at), decimal or ".")
    ]
    stream.seek(0)
    list(islice(_split(_lines(stream), separator), header_rows))
    parts: dict[int, list[np.ndarray]] = {
        at: [np.empty(0, float if at in numeric else object)] for at in names
    }
    words: dict[int, Counter[str]] = {at: Counter() for at in numeric}
    parser = Parser(separator, width + 1, numeric, decimal or ".")  # The spare column catches overflow.
    try:
        for rows, has_row_of_several_lines in parser.blocks(stream, header_rows + 1):
            for at in range(len(header), width + 1):
                _refuse_overflow(rows[at])
            for at, part in parts.items():
                part.append(
                    _numbers(rows[at], parser.decimal, words[at]) if at in words else rows[at].to_numpy()
                )
                if has_row_of_several_lines and at not in words:
                    _refuse_swallowed_rows(rows[at], separator)
    except pd.errors.ParserError as error:
        raise _malformed(
            _broken_row(stream, separator, width + 1, header_rows) or str(error).strip()
        ) from error
    columns = {}
    for name, values in zip(names.values(), side_by_side(np.concatenate, map(parts.pop, names)), strict=True):
        index = pd.RangeIndex(header_rows + 1, header_rows + 1 + len(values))
        columns[name] = pd.Series(values, index, values.dtype, name, copy=False)
    notes = [note for at in numeric for note in words_note(names[at], words[at])]
    return Table(columns, decimal, notes=tuple(notes))


def _broken_row(stream: TextIO, separator: str, width: int, header_rows: int) -> str | None:
    """Read the table again, row by row, to say where it is broken."""
    stream.seek(0)
    # A last line of our own comes out as a row only if every quotation before it has ended.
    rows = _split(chain(_lines(stream), ["\n", "end"]), separator)
    count, cells = 0, [""]
    try:
        for count, cells in enumerate(rows, 1):
            if count > header_rows and len(cells) > width:
                return f"row {count} has more cells than the header"
    except csv.Error:  # a cell is longer than the parser allows
        return f"a quotation in row {count + 1} never ends"
    return None if cells == ["end"] else f"a quotation in row {count} never ends"


def _refuse_overflow(column: pd.Series) -> None:
    """Stop if a column past the header's last one holds anything."""
    filled = column[column != ""].dropna()
    for row, cell in filled.items():
        if cell.strip():
            raise _malformed(f"row {row} has more cells than the header, {quoted(cell)} being left over")


def _refuse_swallowed_rows(column: pd.Series, separator: str) -> None:
    """Two stray quotation marks make one cell of all the rows between them."""
    for row, cell in column.items():
        if isinstance(cell, str) and "\n" in cell:
            below = cell.partition("\n")[2]
            if separator in below and any(
                map(has_photo_suffix, below.replace("\n", separator).split(separator))
            ):
                raise _malformed(f"a quotation in row {row} runs on into the rows below")


def _numbers(column: pd.Series, decimal: str, words: Counter[str]) -> Floats:
    """Part of a column of numbers. Its other cells are counted in `words`."""
    if column.dtype.kind in "iuf":
        return column.to_numpy(np.float64)
    cells = column.astype("str")
    pointed = cells.str.translate(_SWAP_MARKS) if decimal == "," else cells
    values = np.array(pd.to_numeric(pointed, errors="coerce"), dtype=np.float64)
    odd = np.isnan(values) & cells.notna().to_numpy()
    codes, read = distinct(cells[odd], lambda cell: number(cell, decimal))
    values[odd] = np.array(read)[codes]
    left = cells[odd & np.isnan(values)].value_counts()
    words.update({cell: count for cell, count in zip(left.index, left, strict=True) if not is_unknown(cell)})
    return values


def _plain_numbers(cells: list[str], decimal: str) -> bool:
    """Whether pandas can read a column as numbers, judging by these cells."""
    # A leading zero marks a code, which must keep its spelling.
    plain = re.compile(rf"\s*-?(?:0|[1-9]\d*)(?:[{decimal}]\d+)?(?:[eE][+-]?\d+)?\s*", re.ASCII)
    numbers = Counter(filter(plain.fullmatch, cells))
    words = Counter(cell for cell in cells if cell not in numbers and not is_unknown(cell))
    return holds_numbers(numbers, words) and not any(re.search(r"\d", cell) for cell in words)
