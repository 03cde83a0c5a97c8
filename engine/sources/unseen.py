"""Files that have changed since the last run. An import's names mean what the files hold now."""

import os
from collections.abc import Sequence
from concurrent.futures import ThreadPoolExecutor
from contextlib import suppress
from dataclasses import replace
from pathlib import Path

import pandas as pd

from ageaudit.db import images, photos, sources
from ageaudit.db.connection import Connection, transaction
from ageaudit.engine.paths import is_readable_file, sha256_of
from ageaudit.engine.sources.hashing import READERS
from ageaudit.engine.sources.importing import study_names
from ageaudit.engine.sources.names import Names
from ageaudit.engine.sources.tables import Table


def changed_images(db: Connection, tables: Sequence[Table]) -> pd.DataFrame:
    """For each new or changed file: its `image_id`, and the `file` that the study calls that image."""
    touched = _touched(db) | _arrived(db, tables)
    with ThreadPoolExecutor(READERS) as readers:
        hashes = dict(zip(touched, readers.map(_sha256, touched.values()), strict=True))
    rows = {}
    with transaction(db):
        for name, sha256 in hashes.items():
            holders = [row["file"] for row in photos.holding(db, sha256)]
            if sha256 and name not in holders:
                rows[name] = images.id_of(db, sha256), holders[0] if holders else name
    return pd.DataFrame(list(rows.values()), list(rows), ["image_id", "file"])


def rebound(table: Table, changed: pd.DataFrame) -> Table:
    """The table with each row bound to the image that its file holds now."""
    if changed.empty or "image_id" not in table.rows:
        return table
    rows, names = table.rows, study_names(table)
    now = changed.reindex(names).set_axis(rows.index)
    files = now["file"].astype(object).fillna(names)
    return replace(
        table,
        rows=rows.assign(
            image_id=now["image_id"].fillna(rows["image_id"]), joined_file=files.mask(files == rows["file"])
        ),
    )


def _touched(db: Connection) -> dict[str, Path]:
    """The files whose size or times are not those that were stored. Format 1 stored no `ctime_ns`."""
    touched = {}
    for source in sources.listed(db, "folder"):
        folder = os.fsencode(source.folder) + b"/"
        for name, inside, size, mtime_ns, ctime_ns in photos.located(db, source.id):
            path = folder + os.fsencode(inside)
            with suppress(OSError):
                now = os.stat(path)  # noqa: PTH116  (a Path for each file would double the time)
                if (now.st_size, now.st_mtime_ns) != (size, mtime_ns) or ctime_ns not in (
                    None,
                    now.st_ctime_ns,
                ):
                    touched[name] = Path(os.fsdecode(path))
    return touched


def _arrived(db: Connection, tables: Sequence[Table]) -> dict[str, Path]:
    """The files that these tables name, which are in a folder now and were not at the last run."""
    arrived = {}
    for source in sources.listed(db, "folder"):
        present = photos.stamps(db, source.id)
        for name in (name for table in tables for name in study_names(table).tolist()):
            path = f"{source.folder}/{name.removeprefix(source.prefix)}"
            if name not in present and name.startswith(source.prefix) and is_readable_file(path):
                arrived[name] = Path(path)
    return arrived


def take_back_reused_names(names: Names) -> None:
    """A renamed photo's old name leads to it only while no other file has taken that name."""
    for name, now in names.current.items():
        if name != now and (path := names.path_of(name)) and is_readable_file(path):
            names.current[name] = name


def _sha256(path: Path) -> str | None:
    try:
        return sha256_of(path)
    except OSError:
        return None
