"""Brings the stored cases, and all that follows from them, in line with the sources."""

from collections.abc import Container, Mapping
from dataclasses import replace

import pandas as pd

from ageaudit.db import (
    cases,
    corrections,
    counters,
    exclusions,
    images,
    imported,
    labels,
    photo_facts,
    photos,
    sources,
    state,
    steps,
)
from ageaudit.db.connection import Connection
from ageaudit.db.sources import Source
from ageaudit.engine.sources import storing
from ageaudit.engine.sources.cases import Cases, make_cases
from ageaudit.engine.text import counted

_NUMBERS = {"id": int, "image_id": float, "age_low": float, "age_high": float}


def settle(db: Connection, just_written: Mapping[int, pd.DataFrame] | None = None) -> list[str]:
    """Make the cases again, inside the caller's transaction. Returns what the user should be told.

    `just_written` has the rows of any new source, by its id, which saves reading them back.
    """
    excluded_before = exclusions.covered_files(db)
    _review_imports(db)
    images.link_edits(db)
    labels.follow_renames(db)
    corrections.bind(db)
    made = make_cases(_photos(db), _rows(db, just_written or {}), corrections.ages(db))
    _store(db, made)
    exclusions.apply(db)
    if all(folder.digest for folder in sources.listed(db, "folder")):
        counters.finish_ingest(db)
    steps_changed(db)

    notes = []
    if made.disagreements:
        notes.append(
            f"The sources give different ages for {counted(made.disagreements, 'photo')}. "
            "A folder's own labels count first, then the latest import."
        )
    if lapsed := corrections.lapsed(db):
        notes.append(
            f"The corrections of {counted(len(lapsed), 'photo')}, such as {lapsed[0]}, no longer apply: "
            "the file or its box has changed. Correct it again if they still hold."
        )
    return notes + newly_covered(db, excluded_before)


def newly_covered(db: Connection, before: Container[str]) -> list[str]:
    """A note, if exclusions cover any file that is not among these."""
    covered = [file for file in exclusions.covered_files(db) if file not in before]
    count = counted(len(covered), "renamed, copied or edited photo")
    return [f"Exclusions now also cover {count}, such as {covered[0]}."] if covered else []


def steps_changed(db: Connection) -> None:
    """Count again and have readers start afresh, as they must when a step is added, retired or redone."""
    counters.recount(db)
    photo_facts.refresh(db)
    state.mark_changed(db)


def _review_imports(db: Connection) -> None:
    """An import stays while some provider has estimates from it, and ranks by whether that is current."""
    providers = [provider for provider in steps.providers(db) if provider.imported]
    for source in sources.listed(db, "import"):
        fed = [provider for provider in providers if imported.feeds(db, source, provider.id)]
        if not fed:
            storing.remove(db, source)
        elif source.status == "current" and not any(provider.current for provider in fed):
            sources.save(db, replace(source, status="retired"))


def _rank(source: Source) -> tuple[int, int]:
    """A folder's own labels count first, then the latest import. Tables read together rank equally."""
    if source.folder_id is not None:
        return 0, 0
    return 1 + ["current", "retired", "reimported"].index(source.status), -source.turn


def _photos(db: Connection) -> pd.DataFrame:
    frame = pd.DataFrame(
        photos.listed(db), columns=["id", "file", "image_id", "fault", "fault_reason"], dtype=object
    )
    return frame.astype({"id": float, "image_id": float}).set_index("file")


def _rows(db: Connection, just_written: Mapping[int, pd.DataFrame]) -> pd.DataFrame:
    tables = sources.listed(db, "labels", "import")
    ranks = sorted(set(map(_rank, tables)))
    frames = [
        _rows_of(db, source, just_written.get(source.id)).assign(
            source_id=source.id,
            rank=ranks.index(_rank(source)) if tables else 0,
            in_folder=source.folder_id is not None,
            is_response=source.options == sources.RESPONSES,
        )
        for source in tables or [Source(kind="labels", path=None)]
    ]
    rows = pd.concat(frames, ignore_index=True)
    return rows.assign(superseded=_superseded(db, rows, tables))


def _rows_of(db: Connection, source: Source, written: pd.DataFrame | None) -> pd.DataFrame:
    # Rows that were joined to the study's files may have been renamed since, so those are read back.
    if written is None or "image_id" in written:
        rows = pd.DataFrame(labels.of_source(db, source), columns=list(labels.FIELDS), dtype=object)
    else:
        rows = written.assign(id=source.rows).reindex(columns=labels.FIELDS)
    return rows.astype(dict.fromkeys(labels.FIELDS, object) | _NUMBERS)


def _superseded(db: Connection, rows: pd.DataFrame, tables: list[Source]) -> pd.Series:
    """A table's new reading takes the place of its earlier rows.

    A row that it no longer has stays only while a provider that was not imported again has an estimate there.
    """
    superseded = pd.Series(False, rows.index)
    current = [provider.id for provider in steps.providers(db) if provider.imported and provider.current]
    for source in tables:
        if source.status == "reimported":
            own = rows["source_id"] == source.id
            if any(imported.feeds(db, source, provider) for provider in current):
                later = [one.id for one in tables if one.is_same_table(source) and one.turn > source.turn]
                own &= _is_restated(rows, rows[rows["source_id"].isin(later)])
            superseded |= own
    return superseded


def _is_restated(rows: pd.DataFrame, later: pd.DataFrame) -> pd.Series:
    """Whether the later rows name the same face. If they give no ages, a row with one stays."""

    def faces(some: pd.DataFrame) -> pd.Series:
        return some["file"] + "\n" + some["box"].fillna("")

    same_face = faces(rows).isin(faces(later))
    return same_face if later["age_low"].notna().any() else same_face & rows["age_low"].isna()


def _store(db: Connection, made: Cases) -> None:
    frame, first_id = made.frame, cases.next_id(db)
    with_image = frame[frame["image_id"].notna()]
    wanted = list(zip(with_image["image_id"].astype(int).tolist(), with_image["box"].tolist(), strict=True))
    target_ids = cases.target_ids(db, wanted)
    frame = frame.drop(columns="image_id").assign(
        id=frame.index + first_id,
        box=frame["box"].mask(frame["box"] == ""),
        target_id=pd.Series([target_ids[target] for target in wanted], with_image.index, dtype=float),
    )
    links = made.links.assign(case=made.links["case"] + first_id).rename(columns={"case": "case_id"})
    cases.replace_all(db, storing.as_columns(frame), storing.as_columns(links.astype(int)))
