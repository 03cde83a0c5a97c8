"""Frames that list what a study holds: its photos, their outcomes, its attributes, providers and sources."""

from itertools import chain, islice
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd

from ageaudit.db import exclusions, imported, photos, reading, stages, steps
from ageaudit.db.study_file import connect
from ageaudit.engine.cases.frame import shown_ages
from ageaudit.engine.errors import unknown
from ageaudit.engine.reading.reader import View
from ageaudit.engine.sources import tables
from ageaudit.engine.sources.relocation import located_sources
from ageaudit.engine.text import printable

PERCENTILES = np.arange(101)
MOST_LEVELS = 50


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
                table[f"{stage.name}.estimate"] = np.where(shown, estimates, np.nan)
    for name, kind in snapshot.contents.kinds.items():
        values = snapshot.attribute(name, rows)
        table.setdefault(name, pd.array(values, dtype="boolean") if kind == "flag" else values)
    return pd.DataFrame(table, copy=False)


def outcomes(study: Path, stage: str | None, outcome: str | None, limit: int | None) -> pd.DataFrame:
    """The files that have an outcome in a stage, with reasons. By default, all that any stage left out."""
    with connect(study) as db:
        known = {one.name: one for one in stages.listed(db)}
        if stage is not None and stage not in known:
            raise unknown("stage", stage, known)
        rows = [
            (name, *row)
            for name in ([stage] if stage else known)
            for row in islice(chain.from_iterable(reading.with_outcome(db, known[name], outcome)), limit)
        ]
    return pd.DataFrame(rows, columns=["stage", "file", "outcome", "reason"])


def versions(study: Path) -> pd.DataFrame:
    with connect(study) as db:
        rows = [(one.name, one.spec, one.current, one.added, one.fingerprint) for one in steps.providers(db)]
    return pd.DataFrame(rows, columns=["name", "spec", "current", "added", "fingerprint"])


def exclusion_rows(study: Path) -> pd.DataFrame:
    with connect(study) as db:
        return pd.DataFrame(map(tuple, exclusions.listed(db)), columns=["file", "reason", "made"])


def source_rows(study: Path) -> pd.DataFrame:
    """Each folder and table: how many files or rows it brought, and whether it has changed on disk since."""
    with connect(study) as db:
        providers = [provider for provider in steps.providers(db) if provider.imported]
        rows = [
            {
                "kind": source.kind,
                "path": printable(source.path),
                "rows": photos.count(db, source.id) if source.kind == "folder" else len(source.rows),
                "providers": [one.name for one in providers if imported.feeds(db, source, one.id)],
                "status": source.status,
                "changed": source.status != "replaced" and tables.has_changed(source),
                "sha256": source.sha256,
            }
            for source in located_sources(db, study)
            if source.path
        ]
    return pd.DataFrame(rows, columns=["kind", "path", "rows", "providers", "status", "changed", "sha256"])


def attributes(view: View) -> pd.DataFrame:
    """Each attribute's meaning, and its distribution over the counted photos."""
    with view.connect() as db:
        declared = steps.declared(db)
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
