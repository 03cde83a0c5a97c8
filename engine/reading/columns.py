"""Turning the study's rows into one array for each column, with a place for every case."""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass, field
from functools import cache
from itertools import groupby
from operator import attrgetter
from typing import Any

import numpy as np
import orjson
import pandas as pd
from numpy.typing import NDArray

from ageaudit.db import cases, corrections, label_values, reading, steps, values
from ageaudit.db.connection import Connection
from ageaudit.engine.attributes import Kind, Value
from ageaudit.engine.reading.origins import origins
from ageaudit.engine.text import natural

Array = NDArray[Any]

Cells = Array | pd.Categorical

LABEL = "label."
LABEL_ROWS = "label_rows"


@dataclass
class Contents:
    """What the columns are, which is all that most callers need to read."""

    first_id: int | None
    """That of the first case. The others follow it without a gap."""
    kinds: dict[str, Kind] = field(default_factory=dict)
    levels: dict[str, list[str]] = field(default_factory=dict)
    """A category's array holds places in this list, or -1."""
    asked: list[str] = field(default_factory=list)
    """The providers that have been asked anything."""
    ageless: list[str] = field(default_factory=list)
    """Those of them that give attributes and never an age."""
    scales: dict[str, tuple[Any, float | None]] = field(default_factory=dict)
    """For each provider, the fields of its `Scale`."""
    sources: list[str] = field(default_factory=list)
    """The array `source` holds places in this list, or -1."""


def build(db: Connection) -> tuple[Contents, dict[str, Array]]:
    """Besides the attributes: id, subject, has_subject, age_low, age_high, usable and source.

    `label_rows` has a row for each rank of precedence: the id of each case's row in `labels`, or 0.
    `answers:NAME`, for each provider, has four rows: asked (0 or 1), answer, low and high. `subject_names`
    holds the bytes of a JSON list, in the order of the subjects' codes.

    The study is read in parts so that jobs are not held up. If a job makes the cases afresh meanwhile,
    reading starts again.
    """
    while True:
        first_id = cases.first_id(db)
        try:
            built = _build(db, Contents(first_id))
        except (IndexError, ValueError):  # Rows that were read apart may not fit together.
            if cases.first_id(db) == first_id:
                raise
        else:
            if cases.first_id(db) == first_id:
                return built


def _build(db: Connection, contents: Contents) -> tuple[Contents, dict[str, Array]]:
    arrays = _basics(db)
    size, first_id = len(arrays["id"]), contents.first_id or 0
    attributes = _Attributes(size)

    for measure in steps.measures(db).values():
        found = _numbers(reading.results(db, measure), 5)
        attributes.add(db, measure.id, "", found[0] - first_id, found[1])

    case_ids, ranks, label_ids = np.hstack(
        [np.empty((3, 0), np.intp), *(np.array(part, np.intp) for part in reading.case_labels(db))]
    )
    rows = arrays[LABEL_ROWS] = np.zeros((ranks.max(initial=0) + 1, size), dtype=np.intp)
    rows[ranks, case_ids - first_id] = label_ids
    attributes.add_labels(db, label_values.columns(db), rows)
    contents.sources, arrays["source"] = origins(db, rows[0])

    for provider in steps.providers(db):
        scale = contents.scales[provider.name] = reading.scale(db, provider)
        found = _numbers(reading.results(db, provider, *scale), 5)
        places = (found[0] - first_id).astype(int)
        answers = arrays[f"answers:{provider.name}"] = np.full((4, size), np.nan)
        answers[0, places], answers[1:, places] = 1, found[2:]
        before = len(attributes.columns)
        if provider.current:
            attributes.add(db, provider.id, f"{provider.name}.", places, found[1])
        if len(places):
            contents.asked.append(provider.name)
        if len(attributes.columns) > before and np.isnan(answers[1]).all():
            contents.ageless.append(provider.name)

    attributes.correct(corrections.attributes(db), first_id)

    declared = {name: place for place, name in enumerate(steps.declared(db))}
    for name in sorted(
        attributes.columns, key=lambda name: (declared.get(name, len(declared)), natural(name))
    ):
        contents.kinds[name], arrays[name], levels = attributes.columns[name].finish()
        if levels:
            contents.levels[name] = levels
    return contents, arrays


def label_array(db: Connection, name: str, label_rows: Array, first_id: int) -> Array:
    """One `label.` attribute, just as `build` gives it. That is quick enough to need no cache."""
    attributes = _Attributes(label_rows.shape[1])
    attributes.add_labels(
        db, [one for one in label_values.columns(db) if LABEL + one.name == name], label_rows
    )
    attributes.correct([row for row in corrections.attributes(db) if row[1] == name], first_id)
    return attributes.columns[name].finish()[1]


def _numbers(chunks: reading.Chunks, width: int) -> Array:
    """Rows of numbers as an array with a row for each column. NULL becomes NaN."""
    return np.concatenate([np.empty((0, width)), *(np.array(rows, dtype=float) for rows in chunks)]).T


def _basics(db: Connection) -> dict[str, Array]:
    names = ["id", "subject", "age_low", "age_high", "usable"]
    frame = pd.DataFrame([row for rows in reading.basics(db) for row in rows], columns=names, dtype=object)
    # Codes follow the names, as the cases do, so that seeded analyses do not depend on the order of ingest.
    subjects, known = pd.factorize(frame["subject"], sort=True)
    alone = subjects < 0
    subjects[alone] = len(known) + np.arange(alone.sum())
    return {
        "id": frame["id"].to_numpy(np.int64),
        "subject": subjects.astype(np.int64),
        "subject_names": np.frombuffer(orjson.dumps(known.tolist()), dtype=np.uint8),
        "has_subject": ~alone,
        "age_low": frame["age_low"].to_numpy(float, na_value=np.nan),
        "age_high": frame["age_high"].to_numpy(float, na_value=np.nan),
        "usable": frame["usable"].to_numpy(bool),
    }


class _Column:
    """One attribute. It is a flag while every value is, and a category once any value is text."""

    def __init__(self, size: int) -> None:
        self._values = np.full(size, np.nan)
        self._is_flag = True
        self._codes: dict[str, int] = {}

    def put(self, places: Array, found: Cells, kind: str) -> None:
        if kind != "category" and not self._codes:
            self._is_flag &= kind == "flag"
            self._values[places] = found
            return
        if not self._codes:
            held = ~np.isnan(self._values)
            self._values[held] = self._coded(self._values[held], "flag" if self._is_flag else "number")
        self._values[places] = self._coded(found, kind)

    def finish(self) -> tuple[Kind, Array, list[str]]:
        if not self._codes:
            return "flag" if self._is_flag else "number", self._values, []
        levels = sorted(self._codes)
        places = np.append(pd.Index(levels).get_indexer(pd.Index(list(self._codes))), -1).astype(np.int32)
        return "category", places[np.nan_to_num(self._values, nan=-1).astype(int)], levels

    def _coded(self, found: Cells, kind: str) -> Array:
        codes, distinct = pd.factorize(found)
        names = [_level(value, kind) for value in distinct.tolist()]
        return np.array([self._codes.setdefault(name, len(self._codes)) for name in names])[codes]


def _level(value: object, kind: str) -> str:
    if kind == "flag":
        return "yes" if value else "no"
    return str(value).removesuffix(".0") if kind == "number" else str(value)


class _Attributes:
    def __init__(self, size: int) -> None:
        self.columns: dict[str, _Column] = {}
        self._size = size

    def add(self, db: Connection, step_id: int, prefix: str, places: Array, result_ids: Array) -> None:
        """Read a step's values, given some cases' places and the id of the step's result for each."""
        for stored in values.by_table(values.columns(db, step_id)).values():
            ids, found = _read(db, stored)
            rows = ids.get_indexer(pd.Index(result_ids.astype(int)))
            with_values, rows = places[rows >= 0].astype(int), rows[rows >= 0]
            for column in stored:
                self.put(prefix + column.name, with_values, found.pop(column)[rows], column.kind)

    def add_labels(self, db: Connection, stored: Sequence[label_values.Column], label_rows: Array) -> None:
        """Where a case has several rows with a value, the first in precedence counts, so it is put last."""

        @cache
        def cases_of(rank: int, first_row: int, count: int) -> tuple[Array, Array]:
            """The places of the cases whose row of this rank is a source's, and which of its rows each is."""
            rows = label_rows[rank] - first_row
            places = np.flatnonzero((rows >= 0) & (rows < count))
            return places, rows[places]

        for name, same_name in groupby(sorted(stored, key=attrgetter("name")), attrgetter("name")):
            found = {column: label_values.read(db, column) for column in same_name}
            for rank in reversed(range(len(label_rows))):
                for column, cells in found.items():
                    places, rows = cases_of(rank, column.first_row, len(cells))
                    self.put(LABEL + name, places, cells[rows], column.kind)

    def correct(self, corrected: Iterable[tuple[int, str, Value]], first_id: int) -> None:
        for case_id, name, value in corrected:
            self.put(name, np.array([case_id - first_id]), np.array([value]), values.kind_of(value))

    def put(self, name: str, places: Array, cells: Cells, kind: str) -> None:
        held = pd.notna(cells)
        if held.any():
            if name not in self.columns:
                self.columns[name] = _Column(self._size)
            self.columns[name].put(places[held], cells[held], kind)


def _read(db: Connection, stored: list[values.Column]) -> tuple[pd.Index, dict[values.Column, Array]]:
    """One table of values: its rows' ids, and an array for each column."""
    ids: list[Array] = [np.empty(0, dtype=int)]
    parts: dict[values.Column, list[Array]] = {column: [np.empty(0)] for column in stored}
    for rows in values.read(db, stored):
        cells = np.array(rows, dtype=object)
        ids.append(cells[:, 0].astype(int))
        for place, column in enumerate(stored, 1):
            parts[column].append(cells[:, place].astype(object if column.kind == "category" else float))
    return pd.Index(np.concatenate(ids)), {column: np.concatenate(parts.pop(column)) for column in stored}
