"""Putting a source's labels into the study."""

import hashlib
from collections.abc import Iterator
from typing import Any

import orjson
import pandas as pd

from ageaudit.db import labels as stored
from ageaudit.db.connection import Connection, dump
from ageaudit.engine.export import records
from ageaudit.engine.ingest.labels import Labels
from ageaudit.engine.text import counted

_FIELDS = ["file", "subject", "age_low", "age_high", "outcome", "reason"]


def digest(labels: Labels | None, *more: object) -> str:
    """The same for the same labels, so that a second job can skip storing them."""
    total = hashlib.sha256(orjson.dumps(more))
    for frame in (labels.rows, labels.attributes) if labels else ():
        total.update(repr(frame.dtypes.to_dict()).encode())
        if len(frame.columns):
            total.update(pd.util.hash_pandas_object(frame).to_numpy().tobytes())
    return total.hexdigest()


def disagreement(db: Connection) -> list[str]:
    count = stored.disagreements(db)
    note = (
        f"The sources give different ages for {counted(count, 'photo')}. "
        "A folder's own labels count first, then the latest import."
    )
    return [note] if count else []


def rows(labels: Labels, files: list[str]) -> Iterator[tuple[Any, ...]]:
    """The labels as the study stores them. `files` are its names for the rows."""
    facts = labels.rows.assign(file=files)[_FIELDS]
    attributes = labels.attributes.rename(columns=lambda name: name.removeprefix("label."))
    for row, values in zip(records(facts), records(attributes), strict=True):
        yield *row.values(), dump(values)
