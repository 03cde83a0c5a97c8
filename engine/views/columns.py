"""Turning the study's rows into one array for each column, with a place for every photo."""

from collections.abc import Sequence
from dataclasses import dataclass, field
from typing import Any

import numpy as np
import orjson
import pandas as pd
from numpy.typing import NDArray

from ageaudit.db import providers, reading, sources
from ageaudit.db.connection import Connection
from ageaudit.engine.attributes import Kind
from ageaudit.engine.text import natural

Array = NDArray[Any]


@dataclass
class Contents:
    """What the columns are, which is all that most callers need to read."""

    kinds: dict[str, Kind] = field(default_factory=dict)
    levels: dict[str, list[str]] = field(default_factory=dict)
    """A category's array holds places in this list, or -1."""
    asked: list[str] = field(default_factory=list)
    """The providers that have been asked anything."""
    ageless: list[str] = field(default_factory=list)
    """Those of them that give attributes and never an age."""


def build(db: Connection) -> tuple[Contents, dict[str, Array]]:
    """Besides the attributes: id, subject, age_low, age_high, usable, and `answers:NAME` for each provider.

    That last has four rows: asked (0 or 1), estimate, low and high.
    """
    arrays = _photos(db)
    ids = pd.Index(arrays["id"])
    contents, gathered = Contents(), _Gathered(len(ids))

    def placed(rows: list[tuple[Any, ...]]) -> tuple[Array, list[tuple[Any, ...]]]:
        # A job may have added photos since they were listed.
        places = ids.get_indexer(pd.Index([row[0] for row in rows]))
        return places[places >= 0], [row for row, place in zip(rows, places, strict=True) if place >= 0]

    for places, rows in map(placed, reading.measures(db)):
        gathered.add("", places, rows)
    for source in [*sources.listed(db, "import"), *sources.listed(db, "folder")]:
        for places, rows in map(placed, reading.labels(db, source.id or 0)):
            gathered.add("label.", places, rows)
    for provider in providers.listed(db):
        answers = arrays[f"answers:{provider.name}"] = np.full((4, len(ids)), np.nan)
        before = len(gathered.columns)
        for places, rows in map(placed, reading.answers(db, provider)):
            answers[:, places] = np.array([(1, *row[2:]) for row in rows], dtype=float).reshape(-1, 4).T
            if provider.current:
                gathered.add(f"{provider.name}.", places, rows)
        if not np.isnan(answers[0]).all():
            contents.asked.append(provider.name)
        if len(gathered.columns) > before and np.isnan(answers[1]).all():
            contents.ageless.append(provider.name)
    declared = {name: place for place, name in enumerate(providers.declared(db))}
    for name in sorted(gathered.columns, key=lambda name: (declared.get(name, len(declared)), natural(name))):
        contents.kinds[name], arrays[name], levels = gathered.columns[name].finish()
        if levels:
            contents.levels[name] = levels
    return contents, arrays


def _photos(db: Connection) -> dict[str, Array]:
    names = ["id", "file", "subject", "age_low", "age_high", "usable"]
    photos = pd.DataFrame([row for rows in reading.photos(db) for row in rows], columns=names, dtype=object)
    # Codes follow the names, so that seeded analyses do not depend on the order of ingest.
    subjects, known = pd.factorize(photos["subject"], sort=True)
    alone = subjects < 0
    subjects[alone] = len(known) + pd.factorize(photos["file"][alone], sort=True)[0]
    return {
        "id": photos["id"].to_numpy(np.int64),
        "subject": subjects.astype(np.int64),
        "has_subject": ~alone,
        "age_low": photos["age_low"].to_numpy(float, na_value=np.nan),
        "age_high": photos["age_high"].to_numpy(float, na_value=np.nan),
        "usable": photos["usable"].to_numpy(bool),
    }


class _Column:
    """One attribute. It is a flag while every value is, and a category once any value is text."""

    def __init__(self, size: int) -> None:
        self._values = np.full(size, np.nan)
        self._is_flag = True
        self._codes: dict[str, int] = {}

    def put(self, places: Array, values: pd.Series) -> None:
        found = pd.api.types.infer_dtype(values)
        if found in ("boolean", "integer", "floating", "mixed-integer-float") and not self._codes:
            self._is_flag &= found == "boolean"
            self._values[places] = values.to_numpy(float)
            return
        if not self._codes:
            held = ~np.isnan(self._values)
            self._values[held] = self._coded(
                pd.Series(self._values[held].astype(bool if self._is_flag else float))
            )
        self._values[places] = self._coded(values)

    def finish(self) -> tuple[Kind, Array, list[str]]:
        if not self._codes:
            return "flag" if self._is_flag else "number", self._values, []
        levels = sorted(self._codes)
        places = np.append(pd.Index(levels).get_indexer(pd.Index(list(self._codes))), -1).astype(np.int32)
        return "category", places[np.nan_to_num(self._values, nan=-1).astype(int)], levels

    def _coded(self, values: pd.Series) -> Array:
        codes, distinct = pd.factorize(values)
        names = [_level(value) for value in distinct.tolist()]
        return np.array([self._codes.setdefault(name, len(self._codes)) for name in names])[codes]


def _level(value: object) -> str:
    if isinstance(value, bool):
        return "yes" if value else "no"
    return str(value).removesuffix(".0") if isinstance(value, float) else str(value)


class _Gathered:
    def __init__(self, size: int) -> None:
        self.columns: dict[str, _Column] = {}
        self._size = size

    def add(self, prefix: str, places: Array, rows: Sequence[tuple[Any, ...]]) -> None:
        """Each row holds its attributes as JSON in second place. A later value replaces an earlier one."""
        frame = pd.DataFrame(orjson.loads(f"[{','.join(row[1] for row in rows)}]"))
        for key, values in frame.items():
            held = values.notna().to_numpy()
            if held.any():
                name = f"{prefix}{key}"
                if name not in self.columns:
                    self.columns[name] = _Column(self._size)
                self.columns[name].put(places[held], values[held])
