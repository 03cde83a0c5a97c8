"""Find the column of file names, and the rows that name a file."""

import hashlib
import re
from dataclasses import replace
from pathlib import Path

import numpy as np
import pandas as pd

from ageaudit.engine.errors import AuditError
from ageaudit.engine.ingest import headers
from ageaudit.engine.ingest.cells import cell_text, is_unknown, quoted
from ageaudit.engine.ingest.formats import TableInput
from ageaudit.engine.ingest.paths import has_photo_suffix, mostly_photos, tidy
from ageaudit.engine.ingest.table import Table
from ageaudit.engine.text import counted

ROW_NUMBERS = "#"

_NOT_A_FILE = re.compile(
    r"#.*|(grand |sub)?(totals?|sum|mean|average|median|count)([ :][^/]*)?|\W*", re.IGNORECASE
)


def file_column(table: Table, wanted: str | None) -> str:
    names = list(table.columns)
    if wanted:
        return headers.named(names, wanted, "--file-column")
    if photo := next(filter(has_photo_suffix, names), None):
        raise AuditError(
            f"The table has no header row: its first row already names a photo, {quoted(photo)}.",
            "Add a first row that names the columns, such as: file,age",
        )
    usual = headers.usual(names, headers.FILE)
    photos = [name for name in names if mostly_photos(map(cell_text, table.columns[name].iloc[:200]))]
    if found := [name for name in usual if name in photos] or (photos if len(photos) == 1 else usual):
        return table.first_of(found)
    raise AuditError(
        "The table has no column of file names.",
        f"Give --file-column one of: {headers.listed(names)}. "
        f"To import rows that name no file, give --file-column '{ROW_NUMBERS}'.",
    )


def with_row_numbers(table: Table, source: TableInput) -> Table:
    """Name each row after its place, for an anonymised table. Another table's rows never join these."""
    if isinstance(source, Path):
        title = source.name
    else:
        content = pd.util.hash_pandas_object(pd.DataFrame(table.columns)).to_numpy().tobytes()
        title = f"frame-{hashlib.sha256(content).hexdigest()[:8]}"
    filled = pd.DataFrame({name: cells.notna() & (cells != "") for name, cells in table.columns.items()})
    names = [f"{title}#{row}" if is_filled else "" for row, is_filled in filled.any(axis=1).items()]
    column = pd.Series(names, filled.index, object, ROW_NUMBERS)
    return replace(table, columns=table.columns | {ROW_NUMBERS: column})


def rows_with_files(table: Table, file: str) -> tuple[Table, list[str]]:
    """The table without blank rows, totals, comments and repeated headers; and each row's tidy file name."""
    column = table.columns[file]
    names = [tidy(cell if isinstance(cell, str) else cell_text(cell)) for cell in column.to_numpy()]
    without_suffix = [at for at, name in enumerate(names) if not has_photo_suffix(name)]
    cells = [values.to_numpy() for values in table.columns.values()]
    places, counts = np.array(without_suffix, dtype=int), np.zeros(len(without_suffix), dtype=int)
    for values in cells:
        counts += pd.notna(values[places]) & (values[places] != "")
    filled_cells = dict(zip(without_suffix, counts.tolist(), strict=True))

    def is_remark(at: int) -> bool:
        name = names[at]
        if is_unknown(name) or name == file or _NOT_A_FILE.fullmatch(name):
            return True
        # A sentence alone in its row, among rows that name photos.
        return len(without_suffix) < len(names) / 2 and " " in name and filled_cells[at] == 1

    dropped = list(filter(is_remark, without_suffix))
    if len(dropped) == len(names):
        raise AuditError(
            f"The table names no file in column {quoted(file)}.", "It needs a row for each photo."
        )
    if not dropped:
        return table, names
    notes = table.notes
    if not_blank := [at for at in dropped if filled_cells[at]]:
        first = column.index[not_blank[0]]
        notes = (f"Skipped {counted(len(not_blank), 'row')} naming no file, from row {first}.", *notes)
    keep = np.delete(np.arange(len(names)), dropped)
    index = column.index[keep]
    columns = {
        name: pd.Series(values[keep], index, values.dtype, name, copy=False)
        for name, values in zip(table.columns, cells, strict=True)
    }
    return replace(table, columns=columns, notes=notes), [names[at] for at in keep]
