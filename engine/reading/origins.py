"""Which source each case came from, for splitting a table by `source`."""

from collections import Counter
from pathlib import Path
from typing import Any

import numpy as np
from numpy.typing import NDArray

from ageaudit.db import sources
from ageaudit.db.connection import Connection
from ageaudit.engine.text import printable


def origins(db: Connection, label_ids: NDArray[Any]) -> tuple[list[str], NDArray[np.int32]]:
    """The sources' names and, for each row of `labels`, its source's place among them or -1.

    A table is named by its file. Labels that are the only ones of their folder are named by the folder.
    """
    listed = sources.listed(db)
    folders = {source.id: source.path for source in listed}
    tables = [source for source in listed if source.rows]
    tables_of_folder = Counter(table.folder_id for table in tables)
    paths = []
    for table in tables:
        is_folders_own = table.folder_id is not None and tables_of_folder[table.folder_id] == 1
        path = table.path if table.path and not is_folders_own else folders[table.folder_id or 0]
        sheet = None if is_folders_own else table.options.get("sheet")
        paths.append(Path(f"{path} ({sheet})" if sheet else str(path)))

    distinct = sorted(set(paths))
    places = np.full(len(label_ids), -1, dtype=np.int32)
    for table, path in zip(tables, paths, strict=True):
        places[(label_ids >= table.rows.start) & (label_ids < table.rows.stop)] = distinct.index(path)
    return [_shortest_name(path, distinct) for path in distinct], places


def _shortest_name(path: Path, paths: list[Path]) -> str:
    """As little of the path's end as tells it from the others."""
    length = 1
    while any(other != path and other.parts[-length:] == path.parts[-length:] for other in paths):
        length += 1
    return printable(Path(*path.parts[-length:]).as_posix())
