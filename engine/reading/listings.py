"""Frames that name a study's photos, which the cases frame knows only by id."""

from collections.abc import Callable, Iterator
from functools import partial
from operator import itemgetter
from typing import Any

import numpy as np
import pandas as pd

from ageaudit.db import cases, reading, stages
from ageaudit.engine.cases.answers import ANSWER_COLUMNS
from ageaudit.engine.cases.frame import shown_ages
from ageaudit.engine.errors import AuditError
from ageaudit.engine.reading.columns import Array
from ageaudit.engine.reading.reader import View
from ageaudit.engine.reading.spill import spilling

PART_ROWS = 20_000


def _fetched(chunks: reading.Chunks, index: pd.Index, *names: str) -> dict[str, Any]:
    """Rows that start with a case's id, as columns of text in the order of `index`."""
    rows = [row for chunk in chunks for row in chunk]
    places = pd.Index([row[0] for row in rows], dtype=int).get_indexer(index)
    # A case with no row has the place -1, which picks the None at the end.
    return {
        name: pd.array(np.array([*map(itemgetter(at), rows), None], dtype=object)[places], dtype="str")
        for at, name in enumerate(names, 1)
    }


def names(view: View, index: pd.Index) -> dict[str, Any]:
    """The `file` and `subject` of these cases, and the label's `box` if any of them has one."""
    with view.connect() as db:
        found = _fetched(reading.names(db, index.unique().tolist()), index, "file", "subject", "box")
    if pd.isna(found["box"]).all():
        del found["box"]
    return found


def with_files(view: View, table: pd.DataFrame) -> pd.DataFrame:
    """Replace the `photo` column of case ids with `names`."""
    place = list(table.columns).index("photo")
    named = pd.DataFrame(names(view, pd.Index(table["photo"])), table.index)
    return pd.concat([table.iloc[:, :place], named, table.iloc[:, place + 1 :]], axis=1)


def photo_rows(view: View, chosen: pd.Index | None, limit: int | None = None) -> pd.DataFrame:
    """The chosen cases, or all, in the order of their files.

    An estimate that has an age beside it shows only where it enters the analyses, so this reproduces them.
    """
    rows = _places(view, chosen)[:limit]
    table = _listed(view, rows, lambda name: view.snapshot.array(name)[rows])
    return table if table["box"].notna().any() else table.drop(columns="box")


def photo_parts(view: View, chosen: pd.Index | None) -> Iterator[pd.DataFrame]:
    """`photo_rows` in parts. The attributes are set aside on disk first, one at a time."""
    rows = _places(view, chosen)
    if len(rows) <= PART_ROWS:
        yield photo_rows(view, chosen)
        return
    with view.connect() as db:
        has_boxes = np.isin(cases.ids_with_boxes(db), view.snapshot.array("id")[rows]).any()
    with spilling() as spill:
        for name in view.snapshot.contents.kinds:
            spill.put(name, view.snapshot.array(name, keep=False)[rows])
        for start in range(0, len(rows), PART_ROWS):
            part = range(len(rows))[start : start + PART_ROWS]
            table = _listed(view, rows[part], partial(spill.get, rows=part))
            if table["file"].isna().any():
                raise AuditError("A job changed the study during the export.", "Export again when it ends.")
            yield table if has_boxes else table.drop(columns="box")


def _places(view: View, chosen: pd.Index | None) -> Array:
    ids = pd.Index(view.snapshot.array("id"))
    return np.arange(len(ids)) if chosen is None else ids.get_indexer(chosen)


def _listed(view: View, rows: Array, attribute_array: Callable[[str], Array]) -> pd.DataFrame:
    snapshot = view.snapshot
    index = pd.Index(snapshot.array("id")[rows])
    among = index.tolist() if len(index) < len(snapshot.array("id")) else None
    low, high = (pd.Series(snapshot.array(name)[rows]) for name in ("age_low", "age_high"))
    with view.connect() as db:
        table = _fetched(reading.names(db, among), index, "file", "subject", "box")
        ingest, *later = stages.listed(db)
        table["age"] = shown_ages(low, high)
        table |= _fetched(reading.outcomes(db, ingest, among), index, "outcome", "reason")
        table |= _fetched(reading.hashes(db, among), index, "sha256")
        counted = snapshot.counted(view.edits)[rows]
        unlabelled = np.asarray(table["outcome"] == "unlabelled")
        providers = {provider.name: provider for provider in view.stored}
        for stage in later:
            table |= _fetched(reading.outcomes(db, stage, among), index, f"{stage.name}.outcome")
            if stage.name in providers:
                shown = counted if providers[stage.name].imported else counted | unlabelled
                estimates = snapshot.array(f"answers:{stage.name}")[1, rows]
                table[f"{stage.name}.{ANSWER_COLUMNS[snapshot.scale(stage.name).gives]}"] = np.where(
                    shown, estimates, np.nan
                )
    for name, kind in snapshot.contents.kinds.items():
        values = snapshot.decoded(name, attribute_array(name))
        table.setdefault(name, pd.array(values, dtype="boolean") if kind == "flag" else values)
    return pd.DataFrame(table, copy=False)
