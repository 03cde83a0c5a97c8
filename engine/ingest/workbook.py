"""Read the sheet of a workbook that holds the labels."""

import struct
import zipfile
import zlib
from collections.abc import Iterable, Iterator
from pathlib import Path
from xml.etree.ElementTree import ParseError
from xml.parsers.expat import ExpatError

import pandas as pd
from python_calamine import CalamineError, CalamineSheet, CalamineWorkbook, CellError, SheetVisibleEnum

from ageaudit.engine.errors import AuditError
from ageaudit.engine.ingest import headers
from ageaudit.engine.ingest.cells import cell_text
from ageaudit.engine.ingest.options import LabelOptions
from ageaudit.engine.ingest.sheet_survey import Place, Survey, survey_ods, survey_xls, survey_xlsx
from ageaudit.engine.ingest.table import (
    HEAD_ROWS,
    MAX_COLUMNS,
    Table,
    cells_at,
    column_names,
    find_header,
    limit,
)
from ageaudit.engine.text import printable

WORKBOOK_SUFFIXES = (".xlsx", ".xlsm", ".xls", ".ods")
MAX_WORKBOOK_BYTES = 2**30  # unpacked
MAX_WORKBOOK_CELLS = 20_000_000

_SIZE_HINT = "Delete any stray cells far from the data, or save the sheet as CSV, which may be larger."
_DAMAGE = (
    zipfile.BadZipFile,
    zlib.error,
    ParseError,
    ExpatError,
    struct.error,
    KeyError,
    ValueError,
    OSError,
)


def read_workbook(path: Path, options: LabelOptions) -> Table:
    limit(path.stat().st_size, MAX_WORKBOOK_BYTES, "bytes in a workbook", _SIZE_HINT)
    try:
        surveys = _survey_within_limits(path)
    except _DAMAGE as error:
        raise _unreadable(path, error) from error
    try:
        return _read(path, surveys, options)
    except CalamineError as error:
        raise _unreadable(path, error) from error


def _unreadable(path: Path, error: Exception) -> AuditError:
    return AuditError(
        f"{printable(path)} is not a workbook that can be read: {printable(error)}.",
        "Save it again as xlsx or CSV, with no password and no stray cells far from the data.",
    )


def _survey_within_limits(path: Path) -> dict[str, Survey]:
    suffix = path.suffix.lower()
    if suffix == ".xls":
        surveys = survey_xls(path)
    else:
        with zipfile.ZipFile(path) as archive:
            unpacked = sum(part.file_size for part in archive.infolist())
            limit(unpacked, MAX_WORKBOOK_BYTES, "bytes when unpacked", _SIZE_HINT)
            surveys = survey_ods(archive) if suffix == ".ods" else survey_xlsx(archive)
    sizes = [survey.height * survey.width for survey in surveys.values()]
    if suffix in (".xls", ".ods"):  # the reader loads all their sheets at once
        limit(sum(sizes), MAX_WORKBOOK_CELLS, "cells in all sheets", _SIZE_HINT)
    else:
        limit(max(sizes, default=0), MAX_WORKBOOK_CELLS, "cells in a sheet", _SIZE_HINT)
    return surveys


def _read(path: Path, surveys: dict[str, Survey], options: LabelOptions) -> Table:
    is_ods = path.suffix.lower() == ".ods"
    with CalamineWorkbook.from_path(path) as book:
        if options.sheet:
            names = [headers.named(book.sheet_names, options.sheet, "--sheet", noun="sheet")]
        else:
            names = [meta.name for meta in book.sheets_metadata if meta.visible == SheetVisibleEnum.Visible]
        sheet = _sheet_of_labels(
            (book.get_sheet_by_name(name, load_merged_cells=not is_ods) for name in names), options
        )
        has_several_sheets = len(book.sheet_names) > 1
    limit(sheet.width, MAX_COLUMNS, "columns", _SIZE_HINT)
    limit(sheet.width * sheet.height, MAX_WORKBOOK_CELLS, "cells in a sheet", _SIZE_HINT)
    survey = surveys.get(sheet.name, Survey())
    rows = list(_rows(sheet))
    margin = sheet.start[1] if sheet.start else 0  # the rows leave out the empty columns on the left
    for (row, column), shown in survey.errors.items():
        if row < len(rows) and 0 <= column - margin < sheet.width:
            rows[row][column - margin] = shown
    header_rows = find_header(rows, options).row + 1
    _fill_merged(rows, survey.merged if is_ods else sheet.merged_cell_ranges, header_rows, margin)
    body = rows[header_rows:]
    index = pd.RangeIndex(header_rows + 1, len(rows) + 1)
    titles = column_names(rows[header_rows - 1], body[:HEAD_ROWS])
    columns = {
        name: pd.Series(cells_at(body, at), index=index, name=name, dtype=object)
        for at, name in titles.items()
    }
    uncalculated = [
        (row + 1, titles[column - margin]) for row, column in survey.uncalculated if column - margin in titles
    ]
    # Numbers that the workbook holds as numbers are spelled with a point.
    return Table(columns, ".", sheet.name if has_several_sheets else None, uncalculated=tuple(uncalculated))


def _fill_merged(
    rows: list[list[str]], merged: Iterable[tuple[Place, Place]], header_rows: int, margin: int
) -> None:
    """A subject or an age that is merged down several rows belongs to each of them."""
    for (top, left), (bottom, _) in merged:
        if top >= header_rows and 0 <= (at := left - margin) < len(rows[0]):
            for row in rows[top + 1 : bottom + 1]:
                row[at] = rows[top][at]


def _sheet_of_labels(sheets: Iterable[CalamineSheet], options: LabelOptions) -> CalamineSheet:
    """The one sheet whose header names the most roles. Only the best so far stays in memory."""
    roles: dict[str, int] = {}
    best = None
    for sheet in sheets:
        if sheet.height:
            roles[sheet.name] = find_header(_rows(sheet), options).roles
            if best is None or roles[sheet.name] > roles[best.name]:
                best = sheet
    if best is None:
        raise AuditError("The workbook is empty.", "It needs a header row, and a row for each photo.")
    rivals = [name for name, count in roles.items() if count == roles[best.name]]
    if len(rivals) > 1:
        raise AuditError(
            f"Several sheets could hold the labels: {headers.listed(rivals)}.", "Choose one with --sheet."
        )
    return best


def _rows(sheet: CalamineSheet) -> Iterator[list[str]]:
    """The cells as a CSV file would spell them, with an error as `#VALUE!` or the like."""
    for row in sheet.iter_rows(preserve_errors=True):
        yield [cell.value if isinstance(cell, CellError) else cell_text(cell) for cell in row]
