"""Read a table with the reader that its format needs."""

import stat
from collections.abc import Callable
from pathlib import Path

import pandas as pd

from ageaudit.engine.errors import AuditError
from ageaudit.engine.ingest.delimited import read_delimited
from ageaudit.engine.ingest.frames import read_frame
from ageaudit.engine.ingest.json_table import JSON_SUFFIXES, read_json
from ageaudit.engine.ingest.options import LabelOptions
from ageaudit.engine.ingest.parquet import PARQUET_SUFFIXES, read_parquet
from ageaudit.engine.ingest.table import Table
from ageaudit.engine.ingest.workbook import WORKBOOK_SUFFIXES, read_workbook
from ageaudit.engine.text import printable

TableInput = Path | pd.DataFrame


def title(source: TableInput) -> str:
    """What messages call the table."""
    return printable(source.name) if isinstance(source, Path) else "the data frame"


def read_table(source: TableInput, options: LabelOptions, keeps_spelling: Callable[[str], bool]) -> Table:
    """`keeps_spelling` tells from a header whether the column must stay text, even if it holds numbers."""
    if isinstance(source, pd.DataFrame):
        return read_frame(source, keeps_spelling)
    try:
        return _read_file(source, options, keeps_spelling)
    except OSError as error:
        cause = error.strerror or printable(error)
        raise AuditError(f"Cannot read {printable(source)}: {cause}.", "Check the path.") from error


def _read_file(path: Path, options: LabelOptions, keeps_spelling: Callable[[str], bool]) -> Table:
    if not stat.S_ISREG(path.stat().st_mode):
        raise AuditError(
            f"{printable(path)} is a folder or a pipe, not a table.",
            "Give a CSV, xlsx, JSON or Parquet file.",
        )
    suffix = path.suffix.lower()
    if suffix in WORKBOOK_SUFFIXES:
        return read_workbook(path, options)
    if suffix in JSON_SUFFIXES:
        return read_frame(read_json(path, options.encoding), keeps_spelling, first_row=1)
    if suffix in PARQUET_SUFFIXES:
        return read_frame(read_parquet(path), keeps_spelling, first_row=1)
    return read_delimited(path, options, keeps_spelling)
