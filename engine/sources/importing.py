"""What an import does to the study: which rows it replaces, and when it starts a provider's version."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace

import numpy as np
import pandas as pd

from ageaudit.db import imported, labels, reading, sources, steps
from ageaudit.db.connection import Connection
from ageaudit.db.sources import Source
from ageaudit.engine.errors import AuditError
from ageaudit.engine.sources import joining, storing, tables
from ageaudit.engine.sources.names import Names
from ageaudit.engine.sources.tables import Table
from ageaudit.engine.text import counted


@dataclass(frozen=True)
class Provider:
    """A provider that an import brings estimates for."""

    name: str
    spec: str
    estimates: np.ndarray
    """One for each row of the table, NaN where there is none."""
    gives: str = "age"
    """Or `score` or `decision`, if that is what `estimates` holds."""
    over: float | None = None


def joined(table: Table, names: Names) -> tuple[Table, list[str]]:
    """The table with each row bound to its photo, and a note of how many matched. The rest have no file."""
    given: list[str] = table.rows["file"].tolist()
    if not names.current:
        names.add(given)
        return table, []
    matches = joining.match(names, given, table.source)
    matched = sum(map(bool, matches))
    if not matched and table.rows["age_low"].isna().all():
        raise AuditError(
            f"{tables.title(table.source)} gives no ages, and none of its files is in the study: "
            f"it has `{given[0]}`, and the study `{min(names.current)}`.",
            "Check --file-column, or give --age-column.",
        )
    note = f"{matched:,} of {counted(len(given), 'row')} matched a photo in the study."
    respelt = ((name, match) for name, match in zip(given, matches, strict=True) if match not in (None, name))
    if example := next(respelt, None):
        note += f" `{example[0]}` was taken as `{example[1]}`."
    if matched < len(given):
        note += f" The rest are added without a file, such as `{given[matches.index(None)]}`."
    files = [match or name for match, name in zip(matches, given, strict=True)]
    names.add(files)
    return _bound(table, files, [names.images.get(file) for file in files]), [note]


def _bound(table: Table, files: Sequence[str], images: Sequence[float | None]) -> Table:
    rows = table.rows
    joined_files = pd.Series(files, rows.index, dtype=object)
    return replace(
        table,
        rows=rows.assign(
            joined_file=joined_files.mask(joined_files == rows["file"]),
            image_id=pd.Series(images, rows.index, dtype=float),
        ),
    )


def study_names(table: Table) -> pd.Series:
    """The study's name for each row."""
    return (
        table.rows["joined_file"].fillna(table.rows["file"])
        if "joined_file" in table.rows
        else table.rows["file"]
    )


def _same_table(db: Connection, source: Source) -> list[Source]:
    return [one for one in sources.listed(db) if one.is_same_table(source)]


def _stored_rows(db: Connection, source: Source, step_id: int | None = None) -> pd.DataFrame:
    """A source's rows with `given` and study names, and a provider's estimates if one is named."""
    rows = pd.DataFrame(
        labels.bindings(db, source), columns=["id", "given", "file", "image_id", "box"], dtype=object
    )
    rows = rows.astype({"id": int, "image_id": float}).fillna({"box": ""})
    if step_id is None:
        return rows
    estimates = pd.DataFrame(imported.estimates(db, source, step_id), columns=["id", "estimate"])
    return rows.merge(estimates.astype({"id": int, "estimate": float}), on="id")


def in_earlier_names(
    db: Connection, table: Table, providers: Sequence[Provider], names: Names
) -> tuple[Table, list[str]]:
    """Keep a table's rows bound as they were, if its photos have been renumbered since and it has not."""
    if not names.images or "image_id" not in table.rows:
        return table, []
    now = table.rows["image_id"]
    for source in reversed(_same_table(db, table.source)):
        earlier = _stored_rows(db, source).dropna(subset="image_id")
        before = earlier.drop_duplicates("given").set_index("given").reindex(table.rows["file"])
        before = before.set_axis(table.rows.index)
        was_renamed = before["file"].map(names.images) == before["image_id"]
        displaced = before["image_id"].notna() & (before["image_id"] != now)
        displaced &= was_renamed | now.isin(earlier["image_id"])
        if not displaced.any():
            continue
        is_same_file = source.sha256 is not None and source.sha256 == table.source.sha256
        numbers = [values.to_numpy(float) for _, values in table.attributes.select_dtypes("number").items()]
        columns = [one[displaced.to_numpy()] for one in (*(one.estimates for one in providers), *numbers)]
        by_image = now[displaced].map(earlier.drop_duplicates("image_id").set_index("image_id")["id"])
        if is_same_file or _kept_its_names(db, source, columns, before["id"][displaced], by_image):
            files = study_names(table).mask(displaced, before["file"])
            images = now.mask(displaced, before["image_id"])
            note = f"{counted(int(displaced.sum()), 'row')} stay with photos that have been renamed since."
            return _bound(table, files.tolist(), images.tolist()), [note]
    return table, []


def _kept_its_names(
    db: Connection, source: Source, columns: Sequence[np.ndarray], by_name: pd.Series, by_image: pd.Series
) -> bool:
    """Whether some column repeats a source's estimates under the same names, and not for the same images.

    `by_name` and `by_image` give, for each row that is in doubt, the id of the source's row that it would be.
    """
    for provider in (one for one in steps.providers(db) if one.imported):
        earlier = dict(imported.estimates(db, source, provider.id))
        for column in columns if earlier else []:
            same_name, same_image = (
                (ids.map(earlier).to_numpy(float) == column).sum() for ids in (by_name, by_image)
            )
            if same_name > max(same_image, len(column) / 2):
                return True
    return False


def earlier_readings(
    db: Connection, table: Table, providers: Sequence[Provider]
) -> tuple[list[Source], list[str]]:
    """The earlier imports of this table, which it replaces, and what to tell the user of that."""
    replaced, notes = [], []
    stored = [one for provider in providers if (one := steps.provider_named(db, provider.name))]
    for source in _same_table(db, table.source):
        kept = _stored_rows(db, source)["file"].isin(study_names(table))
        gone, title = counted(int((~kept).sum()), "row"), tables.title(source)
        feeds_these = any(imported.feeds(db, source, one.id) for one in stored)
        if source.options == sources.RESPONSES and not kept.all():  # They were paid for.
            if feeds_these:
                notes.append(f"The responses that {title} no longer holds stay in the study.")
        elif kept.any():
            replaced.append(source)
            if feeds_these and not kept.all():
                notes.append(f"Dropped {gone} that {title} no longer has.")
        elif tables.is_file(source) and feeds_these:
            raise AuditError(
                f"{title} was imported before, and has none of the rows that it had then.",
                "To add these rows, save them under another name. To replace the earlier ones, first run "
                f"`ageaudit sources --withdraw {title}`.",
            )
    return replaced, notes


def refuse_mixed_scales(db: Connection, providers: Sequence[Provider], replaced: Sequence[Source]) -> None:
    """A provider's answers from several tables must all be of one kind, and about one age."""
    staying = [source for source in sources.listed(db, "import") if source not in replaced]
    for provider in providers:
        stored = steps.provider_named(db, provider.name)
        if stored is None or not any(imported.feeds(db, source, stored.id) for source in staying):
            continue
        gives, over = reading.scale(db, stored)
        if (gives, over) != (provider.gives, provider.over):
            held = "ages" if over is None else f"{gives}s about age {over:g}"
            raise AuditError(
                f"`{provider.name}` already has {held} from another table, which these cannot join.",
                "Put another name in front, as in NAME=COLUMN.",
            )


def publish_labels(db: Connection, written: Sequence[Source]) -> None:
    """Put label tables in place of their earlier selves. Tables that are given together rank equally."""
    turn = sources.next_turn(db)
    for source in written:
        for earlier in _same_table(db, source):
            storing.remove(db, earlier)
        sources.save(db, replace(source, status="current", turn=turn))


def publish(
    db: Connection,
    table: Table,
    source: Source,
    providers: Mapping[int, Provider],
    replaced: Sequence[Source],
) -> list[str]:
    """Put a written import in force, given the id under which each provider's estimates were written."""
    for step_id, provider in providers.items():
        steps.save(db, "import", provider.name, provider.spec, {}, step_id)
    notes = [note for provider in providers.values() for note in _make_way(db, table, provider, replaced)]
    for earlier in replaced:
        sources.save(db, replace(earlier, status="reimported"))
        others = [one for one in steps.providers(db) if one.current and imported.feeds(db, earlier, one.id)]
        if others and earlier.sha256 != source.sha256:
            notes += [f"`{one.name}` keeps its estimates from the table as it was before." for one in others]
    sources.save(db, replace(source, status="current", turn=sources.next_turn(db)))
    return notes


def _make_way(db: Connection, table: Table, provider: Provider, replaced: Sequence[Source]) -> list[str]:
    """Take from the provider each table that this one replaces or contradicts. Its other tables stay.

    If any estimate changes, the provider as it stood is kept as an earlier version.
    """
    stored = steps.provider_named(db, provider.name)
    parts = [
        source for source in sources.listed(db, "import") if stored and imported.feeds(db, source, stored.id)
    ]
    if stored is None or not parts:
        return []
    new = pd.DataFrame(
        {"file": study_names(table), "box": table.rows["box"].fillna(""), "new": provider.estimates}
    ).assign(new_image=table.rows.get("image_id", np.nan))
    changes: dict[int, list[int]] = {}  # For each source, the ids of the rows that are contradicted.
    left_out = 0
    for source in parts:
        earlier = _stored_rows(db, source, stored.id)
        both = earlier.dropna(subset="estimate").merge(
            new.astype({"file": object, "box": object}), on=["file", "box"]
        )
        if source not in replaced:  # Its row may be about an image that the file no longer holds.
            both_bound = both["image_id"].notna() & both["new_image"].notna()
            both = both[~both_bound | (both["image_id"] == both["new_image"])]
        if contradicted := both["id"][both["estimate"] != both["new"]].tolist():
            changes[source.id] = contradicted
            if source not in replaced and source.options != sources.RESPONSES:
                left_out += int((~earlier["file"].isin(new["file"])).sum())
    if not changes:
        for source in replaced:
            imported.delete(db, source, stored.id)
        return []

    version_id, version = steps.add_earlier_version(db, stored)
    for source in parts:
        if source in replaced or (source.id in changes and source.options != sources.RESPONSES):
            imported.move(db, source, stored.id, version_id)
            continue
        # Responses were paid for one by one, so only those that are contradicted leave the provider.
        for row_id in changes.get(source.id, []):
            imported.move(db, replace(source, first_row=row_id, last_row=row_id), stored.id, version_id)
        imported.copy(db, source, stored.id, version_id)
    notes = [
        f"`{provider.name}` had other estimates for {counted(sum(map(len, changes.values())), 'photo')}. "
        f"Its earlier answers stay as `{version}`."
    ]
    if left_out:
        notes.append(
            f"{left_out:,} more of those are not in this import. If they still hold, import them again."
        )
    return notes
