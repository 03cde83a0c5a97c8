"""Read a text table or a workbook into named columns, whatever surrounds the data."""

import csv
import re
import warnings
import zipfile
from collections.abc import Callable, Collection, Iterable, Iterator
from dataclasses import dataclass
from itertools import chain, islice
from pathlib import Path
from typing import TextIO

import pandas as pd
from python_calamine import CalamineError, CalamineSheet, CalamineWorkbook, SheetVisibleEnum

from ageaudit.engine.errors import AuditError
from ageaudit.engine.ingest import headers
from ageaudit.engine.ingest.cells import UNKNOWNS, cell_text, clean, decimal_mark, is_unknown, quoted
from ageaudit.engine.ingest.options import LabelOptions
from ageaudit.engine.ingest.paths import has_photo_suffix
from ageaudit.engine.text import printable

MAX_BYTES = 4 * 2**30
MAX_ROWS = 10_000_000
MAX_COLUMNS = 2_000
MAX_CELLS = 250_000_000
MAX_WORKBOOK_BYTES = 2**30  # unpacked
MAX_WORKBOOK_CELLS = 25_000_000
MAX_LINE = 2**20

WORKBOOKS = (".xlsx", ".xlsm", ".xls", ".xlsb", ".ods")
_HEAD_ROWS = 500
_TITLE_ROWS = 50
_SPLIT_HINT = "Remove the rows or columns that the audit does not need, or split the table."
_ENCODING_HINT = "Name its encoding with --encoding, such as cp1252 or utf-16, or save it as CSV UTF-8."


@dataclass(frozen=True)
class Table:
    """Columns of text, or of floats where that loses nothing, indexed by row as a spreadsheet counts."""

    columns: dict[str, pd.Series]
    decimal: str | None = None  # the decimal mark, where the table shows it
    sheet: str | None = None


def read_table(path: Path, options: LabelOptions, *, as_text: Collection[str] = ()) -> Table:
    """Read a table. The columns whose keys are in `as_text` keep their spelling."""
    file_keys = (headers.key(options.file_column),) if options.file_column else headers.FILE
    name = printable(path)
    try:
        if path.is_dir():
            raise AuditError(f"{name} is a folder, not a table.", "Give a CSV, TSV or xlsx file.")
        _limit(path.stat().st_size, MAX_BYTES, "bytes")
        if path.suffix.lower() in WORKBOOKS:
            return _read_workbook(path, options.sheet, file_keys)
        with _open_text(path, options.encoding) as stream:
            return _read_text(stream, file_keys, as_text)
    except OSError as error:
        raise AuditError(f"Cannot read {name}: {error.strerror or error}.", "Check the path.") from error
    except UnicodeError as error:
        encoding = printable(options.encoding or "UTF-8")
        raise AuditError(f"{name} is not {encoding} text.", _ENCODING_HINT) from error
    except (csv.Error, pd.errors.ParserError) as error:
        raise AuditError(
            f"{name} is not a well-formed table: {printable(str(error).split('C error: ')[-1].strip())}.",
            "Look for a quotation mark that is not closed, or a separator inside an unquoted cell.",
        ) from error
    except (CalamineError, zipfile.BadZipFile) as error:
        raise AuditError(
            f"{name} is not a workbook that can be read: {printable(error)}.",
            "Save it again as xlsx or CSV, without a password.",
        ) from error


def _limit(count: int, most: int, what: str, hint: str = _SPLIT_HINT) -> None:
    if count > most:
        raise AuditError(f"The table is too large: the limit is {most:,} {what}.", hint)


def _open_text(path: Path, encoding: str | None) -> TextIO:
    try:
        return path.open(encoding=encoding or "utf-8-sig")
    except LookupError as error:
        raise AuditError(f"There is no encoding {quoted(encoding or '')}.", _ENCODING_HINT) from error


def _lines(stream: TextIO) -> Iterator[str]:
    while line := stream.readline(MAX_LINE + 1):
        if "\0" in line:
            raise UnicodeError
        _limit(len(line), MAX_LINE, "characters in a line", "Check that it is a CSV or TSV file.")
        yield line


def _find_header(rows: Iterable[list[str]], file_keys: Collection[str]) -> tuple[tuple[bool, int], int]:
    """How much the best row looks like a header, and its place. Titles above it fill fewer cells."""
    best, place = (False, 0), 0
    for at, row in enumerate(islice(rows, _TITLE_ROWS)):
        cells = [cell for cell in map(clean, row) if cell]
        if len(cells) > 1 and any(has_photo_suffix(cell) for cell in cells) and best[0]:
            break
        words = [cell for cell in cells if not has_photo_suffix(cell) and re.search(r"[^\W\d]", cell)]
        score = (any(headers.key(cell) in file_keys for cell in cells), len(words))
        if score > best and not (best[0] and best[1] > 1 and not score[0]):
            best, place = score, at
    return best, place


def _read_text(stream: TextIO, file_keys: Collection[str], as_text: Collection[str]) -> Table:
    head = list(islice(_lines(stream), _HEAD_ROWS))

    def split(lines: Iterable[str], separator: str) -> Iterator[list[str]]:
        return csv.reader(lines, delimiter=separator, skipinitialspace=True)

    found = {mark: _find_header(split(head, mark), file_keys) for mark in ",;\t|"}
    separator = max(found, key=lambda mark: found[mark][0])
    place = found[separator][1]
    header, *sample = list(split(head, separator))[place:] or [[]]
    names = _column_names(header)
    width = max(map(len, [header, *sample])) + 1  # the spare column catches cells that overflow
    _limit(width - 1, MAX_COLUMNS, "columns")
    decimal = decimal_mark(list(chain.from_iterable(sample[:100])))
    plain = _plain_number(decimal or ".")
    numeric = [
        at
        for at, name in names.items()
        if headers.key(name) not in as_text
        and _all_numbers([row[at] for row in sample if at < len(row)], plain)
    ]

    stream.seek(0)
    rows = sum(block.count("\n") for block in iter(lambda: stream.read(2**20), ""))
    _limit(rows - place - 1, MAX_ROWS, "rows")
    _limit(rows * (width - 1), MAX_CELLS, "cells")
    stream.seek(0)
    list(islice(split(_lines(stream), separator), place + 1))
    unknowns = [spell(word) for word in UNKNOWNS for spell in (str.lower, str.upper, str.title)]
    with warnings.catch_warnings(action="ignore", category=pd.errors.DtypeWarning):
        frame = pd.read_csv(
            stream,
            sep=separator,
            names=range(width),
            dtype={at: object for at in range(width) if at not in numeric},
            decimal=decimal or ".",
            keep_default_na=False,
            na_values=dict.fromkeys(numeric, [*unknowns, "NaN"]),  # type: ignore[arg-type]
            skip_blank_lines=False,
            skipinitialspace=True,
        )
    frame.index += place + 2
    for at in range(len(header), width):
        extra = frame[at][frame[at] != ""].dropna()
        if spilt := [(row, cell) for row, cell in extra.items() if cell.strip()]:
            raise AuditError(
                f"Row {spilt[0][0]} has more cells than the header: {quoted(spilt[0][1])} is left over.",
                f"Put quotation marks around cells that hold {separator!r}, or name every column.",
            )
    return Table({name: frame[at].rename(name) for at, name in names.items()}, decimal)


def _plain_number(decimal: str) -> Callable[[str], object]:
    # A leading zero marks a code, which must keep its spelling.
    return re.compile(rf"\s*-?(?:0|[1-9]\d*)(?:[{decimal}]\d+)?(?:[eE][+-]?\d+)?\s*").fullmatch


def _all_numbers(cells: list[str], plain: Callable[[str], object]) -> bool:
    others = [cell for cell in cells if not plain(cell)]
    return len(others) < len(cells) and all(map(is_unknown, others))


def _column_names(header: list[str]) -> dict[int, str]:
    """The name at each place. A column with no name is a row counter or a margin."""
    names: dict[int, str] = {}
    for at, name in enumerate(map(clean, header)):
        if headers.key(name):
            while name in names.values():
                name += "'"
            names[at] = name
    if not names:
        raise AuditError("The table is empty.", "It needs a header row, and a row for each photo.")
    return names


def _read_workbook(path: Path, wanted: str | None, file_keys: Collection[str]) -> Table:
    _limit_workbook(path)
    with CalamineWorkbook.from_path(path) as book:
        if wanted:
            names = [headers.named(book.sheet_names, wanted, "--sheet", noun="sheet")]
        else:
            names = [meta.name for meta in book.sheets_metadata if meta.visible == SheetVisibleEnum.Visible]
        sheets = [sheet for sheet in map(book.get_sheet_by_name, names) if sheet.height]
        several = len(book.sheet_names) > 1
    sheets = [sheet for sheet in sheets if _find_header(_rows(sheet), file_keys)[0][0]] or sheets[:1]
    if len(sheets) > 1:
        raise AuditError(
            f"Several sheets list photos: {headers.listed([sheet.name for sheet in sheets])}.",
            "Choose one with --sheet.",
        )
    rows = list(_rows(sheets[0])) if sheets else [[]]
    _limit(len(rows[0]), MAX_COLUMNS, "columns")
    place = _find_header(rows, file_keys)[1]
    body = rows[place + 1 :]
    index = pd.RangeIndex(place + 2, len(rows) + 1)
    columns = {
        name: pd.Series([row[at] for row in body], index=index, name=name, dtype=object)
        for at, name in _column_names(rows[place]).items()
    }
    # Numbers that the workbook holds as numbers are spelled with a point.
    return Table(columns, ".", sheets[0].name if several else None)


def _rows(sheet: CalamineSheet) -> Iterator[list[str]]:
    return ([cell_text(cell) for cell in row] for row in sheet.iter_rows())


def _limit_workbook(path: Path) -> None:
    """A sheet is loaded whole, as the rectangle around its cells, so it is sized up beforehand."""
    hint = "Delete any stray cells far from the data, or save the sheet as CSV, which may be larger."
    if not zipfile.is_zipfile(path):
        return
    with zipfile.ZipFile(path) as archive:
        _limit(sum(part.file_size for part in archive.infolist()), MAX_WORKBOOK_BYTES, "bytes unpacked", hint)
        for part in archive.namelist():
            if part.startswith("xl/worksheets/"):
                with archive.open(part) as stream:
                    corner = re.search(rb'dimension ref="\w+:([A-Z]{1,3})(\d{1,9})"', stream.read(4096))
                if corner:
                    width = sum((letter - 64) * 26**at for at, letter in enumerate(reversed(corner[1])))
                    _limit(width * int(corner[2]), MAX_WORKBOOK_CELLS, "cells in a sheet", hint)
