"""Read the sheet of a workbook that holds the labels."""

import fnmatch
import re
import zipfile
from collections.abc import Iterable, Iterator
from functools import reduce
from pathlib import Path

import pandas as pd
from python_calamine import CalamineError, CalamineSheet, CalamineWorkbook, SheetVisibleEnum

from ageaudit.engine.errors import AuditError
from ageaudit.engine.ingest import headers
from ageaudit.engine.ingest.cells import cell_text
from ageaudit.engine.ingest.options import LabelOptions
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

WORKBOOKS = (".xlsx", ".xlsm", ".xls", ".ods")
MAX_WORKBOOK_BYTES = 2**30  # unpacked
MAX_WORKBOOK_CELLS = 20_000_000
_FILLED_CELL = re.compile(rb'[<:]c [^<>]*?\br="([A-Z]{1,3})([0-9]{1,7})"[^<>]*(?<!/)>(?!</)')


def read_workbook(path: Path, options: LabelOptions) -> Table:
    try:
        return _read(path, options)
    except (CalamineError, zipfile.BadZipFile) as error:
        raise AuditError(
            f"{printable(path)} is not a workbook that can be read: {printable(error)}.",
            "Save it again as xlsx or CSV, with no password and no stray cells far from the data.",
        ) from error


def _read(path: Path, options: LabelOptions) -> Table:
    hint = "Delete any stray cells far from the data, or save the sheet as CSV, which may be larger."
    limit(path.stat().st_size, MAX_WORKBOOK_BYTES, "bytes in a workbook", hint)
    if zipfile.is_zipfile(path):
        with zipfile.ZipFile(path) as archive:
            unpacked = sum(part.file_size for part in archive.infolist())
            limit(unpacked, MAX_WORKBOOK_BYTES, "bytes when unpacked", hint)
            # The reader makes room for a sheet's whole rectangle at once, so this cannot wait until it has.
            for name in fnmatch.filter(archive.namelist(), "xl/worksheets/*.xml"):
                limit(_cells_spanned(archive, name), MAX_WORKBOOK_CELLS, "cells in a sheet", hint)
    with CalamineWorkbook.from_path(path) as book:
        if options.sheet:
            names = [headers.named(book.sheet_names, options.sheet, "--sheet", noun="sheet")]
        else:
            names = [meta.name for meta in book.sheets_metadata if meta.visible == SheetVisibleEnum.Visible]
        merges = path.suffix.lower() != ".ods"  # the reader has none for that format
        sheet = _sheet_of_labels(
            (book.get_sheet_by_name(name, load_merged_cells=merges) for name in names), options
        )
        several = len(book.sheet_names) > 1
    limit(sheet.width, MAX_COLUMNS, "columns", hint)
    limit(sheet.width * sheet.height, MAX_WORKBOOK_CELLS, "cells in a sheet", hint)
    rows = list(_rows(sheet))
    above = find_header(rows, options)[1] + 1
    if merges:
        _fill_merged(rows, sheet, above)
    body = rows[above:]
    index = pd.RangeIndex(above + 1, len(rows) + 1)
    columns = {
        name: pd.Series(cells_at(body, at), index=index, name=name, dtype=object)
        for at, name in column_names(rows[above - 1], body[:HEAD_ROWS]).items()
    }
    # Numbers that the workbook holds as numbers are spelled with a point.
    return Table(columns, ".", sheet.name if several else None)


def _cells_spanned(archive: zipfile.ZipFile, name: str) -> int:
    """The size of the rectangle from A1 to the filled cells. A sheet's own figure counts formatted ones."""
    columns, height, tail = {b"A"}, 0, b""
    with archive.open(name) as sheet:
        while block := sheet.read(2**20):
            if cells := _FILLED_CELL.findall(tail + block):
                columns.update(column for column, _ in cells)
                height = max(height, int(cells[-1][1]))
            tail = block[-200:]
    last = max(columns, key=lambda column: (len(column), column))
    return height * reduce(lambda width, letter: 26 * width + letter - ord("@"), last, 0)


def _fill_merged(rows: list[list[str]], sheet: CalamineSheet, above: int) -> None:
    """A subject or an age that is merged down several rows belongs to each of them."""
    margin = sheet.start[1] if sheet.start else 0
    for (top, left), (bottom, _) in sheet.merged_cell_ranges:
        if top >= above and 0 <= (at := left - margin) < sheet.width:
            for row in rows[top + 1 : bottom + 1]:
                row[at] = rows[top][at]


def _sheet_of_labels(sheets: Iterable[CalamineSheet], options: LabelOptions) -> CalamineSheet:
    roles = [(find_header(_rows(sheet), options)[0][0], sheet) for sheet in sheets if sheet.height]
    if not roles:
        raise AuditError("The workbook is empty.", "It needs a header row, and a row for each photo.")
    most = max(count for count, _ in roles)
    best = [sheet for count, sheet in roles if count == most]
    if len(best) > 1:
        raise AuditError(
            f"Several sheets could hold the labels: {headers.listed([sheet.name for sheet in best])}.",
            "Choose one with --sheet.",
        )
    return best[0]


def _rows(sheet: CalamineSheet) -> Iterator[list[str]]:
    return ([cell_text(cell) for cell in row] for row in sheet.iter_rows())
