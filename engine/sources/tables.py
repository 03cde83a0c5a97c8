"""A table that has been read and not yet stored, and how the study tells one table from another."""

from __future__ import annotations

import hashlib
from dataclasses import dataclass
from pathlib import Path
from typing import TYPE_CHECKING

import orjson
import pandas as pd

from ageaudit.db.sources import Source
from ageaudit.engine.paths import is_readable_file, sha256_of
from ageaudit.engine.text import printable

if TYPE_CHECKING:
    from ageaudit.engine.ingest.labels import Labels, TableInput


@dataclass(frozen=True)
class Table:
    source: Source
    rows: pd.DataFrame
    """Columns of the study's `labels`."""
    attributes: pd.DataFrame


def as_table(labels: Labels, given: TableInput | None, *, kind: str, frame_name: str = "labels") -> Table:
    """`given` is None for labels that come from the photos' paths."""
    # An imported file is stored again whether or not it changed, so its hash is enough.
    is_imported_file = kind == "import" and not isinstance(given, pd.DataFrame)
    contents = None if is_imported_file else digest(labels.rows, labels.attributes, labels.estimates)
    if isinstance(given, pd.DataFrame):
        source = Source(
            kind=kind, path=Path(f"<data frame of {frame_name}>"), sha256=contents, digest=contents
        )
    else:
        source = Source(kind=kind, path=given, sha256=sha256_of(given) if given else None, digest=contents)
    return Table(source, labels.rows, labels.attributes)


def digest(*contents: object) -> str:
    """The same for the same frames and plain values."""
    total = hashlib.sha256()
    for content in contents:
        if not isinstance(content, pd.DataFrame):
            total.update(orjson.dumps(content))
        elif len(content.columns):
            total.update(repr(content.dtypes.to_dict()).encode())
            total.update(pd.util.hash_pandas_object(content, categorize=False).to_numpy().tobytes())
    return total.hexdigest()


def is_file(source: Source) -> bool:
    """Whether the source is on disk, unlike a data frame or the ages in a folder's paths."""
    return source.path is not None and source.path.is_absolute()


def has_changed(source: Source) -> bool:
    """Whether the source's file is still there, and differs from what was read."""
    if not (source.path and source.sha256 and is_file(source) and is_readable_file(source.path)):
        return False
    return sha256_of(source.path) != source.sha256


def title(source: Source) -> str:
    return printable(source.path.name) if source.path else "the photos' paths"
