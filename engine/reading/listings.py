"""Frames that name a study's photos, which the cases frame knows only by id."""

from typing import Any

import numpy as np
import pandas as pd

from ageaudit.db import reading, stages
from ageaudit.engine.cases.answers import ANSWER_COLUMNS
from ageaudit.engine.cases.frame import shown_ages
from ageaudit.engine.reading.reader import View


def _fetched(chunks: reading.Chunks, index: pd.Index, *names: str) -> dict[str, Any]:
    """Rows that start with a case's id, as columns of text in the order of `index`."""
    kept = [row[: len(names) + 1] for chunk in chunks for row in chunk]
    frame = pd.DataFrame(kept, columns=["id", *names]).set_index("id").reindex(index)
    return {name: frame[name].astype("str").array for name in names}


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
    snapshot = view.snapshot
    ids = pd.Index(snapshot.array("id"))
    rows = (np.arange(len(ids)) if chosen is None else ids.get_indexer(chosen))[:limit]
    index = ids[rows]
    among = index.tolist() if len(index) < len(ids) else None
    low, high = (pd.Series(snapshot.array(name)[rows]) for name in ("age_low", "age_high"))
    table = names(view, index)
    with view.connect() as db:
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
        values = snapshot.attribute(name, rows)
        table.setdefault(name, pd.array(values, dtype="boolean") if kind == "flag" else values)
    return pd.DataFrame(table, copy=False)
