"""Tables that list what a study holds: its photos and its attributes."""

from collections.abc import Sequence
from typing import Any

import numpy as np
import pandas as pd

from ageaudit.db import providers, reading, stages
from ageaudit.db.connection import Connection
from ageaudit.engine.analysis.cases import shown_ages
from ageaudit.engine.views.reader import View

PERCENTILES = np.arange(101)
MOST_LEVELS = 50


def photos(db: Connection, view: View, chosen: pd.Index | None) -> pd.DataFrame:
    """An estimate shows only where it enters the analyses, so this table reproduces them."""
    snapshot = view.snapshot
    ids = pd.Index(snapshot.array("id"))
    rows = np.arange(len(ids)) if chosen is None else ids.get_indexer(chosen)
    rows = rows[rows >= 0]  # A job may have added photos since the snapshot.
    index = ids[rows]
    among = None if chosen is None else index.tolist()

    def fetched(chunks: reading.Chunks, *names: str) -> dict[str, Any]:
        kept = [row[: len(names) + 1] for chunk in chunks for row in chunk]
        frame = pd.DataFrame(kept, columns=["id", *names]).set_index("id").reindex(index)
        return {name: frame[name].astype("str").array for name in names}

    ingest, *later = stages.listed(db)
    low, high = (pd.Series(snapshot.array(name)[rows]) for name in ("age_low", "age_high"))
    table = {
        **fetched(reading.photos(db, among), "file", "subject"),
        "age": shown_ages(low, high),
        **fetched(reading.outcomes(db, ingest, among), "outcome", "reason"),
        **fetched(reading.hashes(db, among), "sha256"),
    }
    counted = snapshot.counted(view.edits)[rows]
    for stage in later:
        table |= fetched(reading.outcomes(db, stage, among), f"{stage.name}.outcome")
        if stage.name != "measure":
            estimates = snapshot.array(f"answers:{stage.name}")[1, rows]
            table[f"{stage.name}.estimate"] = np.where(counted, estimates, np.nan)
    for name, kind in snapshot.contents.kinds.items():
        values = snapshot.attribute(name, rows)
        table.setdefault(name, pd.array(values, dtype="boolean") if kind == "flag" else values)
    return pd.DataFrame(table, copy=False).sort_values("file", ignore_index=True)


def with_files(db: Connection, table: pd.DataFrame) -> pd.DataFrame:
    """Replace the `photo` column of ids with `file` and `subject`."""
    ids: Sequence[int] = table["photo"].tolist()
    names = reading.names(db, ids)
    place = list(table.columns).index("photo")
    table = table.drop(columns="photo")
    for offset, column in enumerate(("file", "subject")):
        values = [names.get(photo, (None, None))[offset] for photo in ids]
        table.insert(place + offset, column, pd.Series(values, table.index, dtype="str"))
    return table


def attributes(db: Connection, view: View) -> pd.DataFrame:
    """Each attribute's meaning, and its distribution over the counted photos."""
    declared = providers.declared(db)
    counted = view.snapshot.counted(view.edits)
    rows = []
    for name, kind in view.snapshot.contents.kinds.items():
        values = pd.Series(view.snapshot.attribute(name, counted)).dropna()
        origin = "From the labels." if name.startswith("label.") else "Reported by the provider."
        unit, meaning = declared.get(name, ("", origin))
        row: dict[str, Any] = {"attribute": name, "kind": kind, "unit": unit, "meaning": meaning}
        row |= {"n": len(values), "missing": int(counted.sum()) - len(values)}
        if kind == "number" and len(values):
            spread = np.percentile(np.sort(values.to_numpy()), PERCENTILES).tolist()
            row |= {"lowest": spread[0], "median": spread[50], "highest": spread[100], "percentiles": spread}
        elif kind != "number":
            named = values.map({0: "no", 1: "yes"}) if kind == "flag" else values
            row["levels"] = {str(k): int(n) for k, n in named.value_counts().head(MOST_LEVELS).items() if n}
        rows.append(row)
    columns = "attribute kind unit n missing lowest median highest levels percentiles meaning"
    return pd.DataFrame(rows, columns=columns.split())
