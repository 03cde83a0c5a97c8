"""Putting a source's labels into the study."""

import hashlib
from collections.abc import Iterator
from typing import Any

import orjson
import pandas as pd

from ageaudit.db import labels as stored
from ageaudit.db.connection import Connection, dump
from ageaudit.engine.ingest.labels import Labels
from ageaudit.engine.text import counted

CHUNK = 20_000
_FIELDS = ["file", "subject", "age_low", "age_high", "outcome", "reason"]


def digest(labels: Labels | None, *more: object) -> str:
    """The same for the same labels, so that a second job can skip storing them."""
    total = hashlib.sha256(orjson.dumps(more))
    for frame in (labels.rows, labels.attributes) if labels else ():
        total.update(repr(frame.dtypes.to_dict()).encode())
        if len(frame.columns):
            total.update(pd.util.hash_pandas_object(frame).to_numpy().tobytes())
    return total.hexdigest()


def store(db: Connection, source_id: int, labels: Labels, files: list[str]) -> None:
    """`files` are the study's names for the rows."""
    stored.add(db, source_id, _rows(labels.rows.assign(file=files), labels.attributes))


def disagreement(db: Connection) -> list[str]:
    count = stored.disagreements(db)
    note = (
        f"The sources give different ages for {counted(count, 'photo')}. "
        "A folder's own labels count first, then the latest import."
    )
    return [note] if count else []


def _rows(rows: pd.DataFrame, attributes: pd.DataFrame) -> Iterator[tuple[Any, ...]]:
    names = [name.removeprefix("label.") for name in attributes.columns]
    for start in range(0, len(rows), CHUNK):
        part = slice(start, start + CHUNK)
        fields = _plain(rows.iloc[part][_FIELDS])
        for row, values in zip(fields, _plain(attributes.iloc[part]), strict=True):
            yield *row, dump(dict(zip(names, values, strict=True)))


def _plain(frame: pd.DataFrame) -> list[list[Any]]:
    values: list[list[Any]] = frame.to_numpy(dtype=object, na_value=None).tolist()
    return values
