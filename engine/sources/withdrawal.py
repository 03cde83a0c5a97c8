"""Taking a source out of a study, which leaves it as if the source had never been there."""

from dataclasses import replace
from pathlib import Path

from ageaudit.db import (
    cache,
    corrections,
    exclusions,
    images,
    imported,
    photos,
    results,
    sources,
    steps,
)
from ageaudit.db.connection import Connection, transaction
from ageaudit.db.sources import Source
from ageaudit.engine.errors import AuditError, unknown
from ageaudit.engine.paths import absolute
from ageaudit.engine.sources import joining, settling, storing
from ageaudit.engine.text import printable

_MATCHES_NOTHING = "-"
"""A folder's digest that has its next run read the labels again. With none, it would count as half read."""


def withdraw(db: Connection, given: str | Path) -> Path:
    """Delete a folder or a table, with every row and result that came from it. Returns its path."""
    known = sources.listed(db)
    path = _named(known, given)
    with transaction(db, overwrite_deleted=True):
        _remove_all(db, path, known)
    db.execute("VACUUM")  # Space that earlier jobs freed may hold its rows too.
    return path


def _remove_all(db: Connection, path: Path, known: list[Source]) -> None:
    for source in known:
        if source.path == path:
            _remove(db, source, known)
    for provider in steps.providers(db):
        if provider.imported and not any(
            imported.feeds(db, one, provider.id) for one in sources.listed(db, "import")
        ):
            results.delete_of_step(db, provider.id)
            steps.delete(db, provider.id)
    joining.rejoin(db)
    settling.settle(db)
    corrections.delete_of_no_row(db)
    cache.clear(db)


def _named(known: list[Source], given: str | Path) -> Path:
    """A source is named by its path or, where that is enough, by the last part of it."""
    paths = list(dict.fromkeys(source.path for source in known if source.path))
    exact = [path for path in paths if path in (Path(given), absolute(given), absolute(given).resolve())]
    found = exact or [path for path in paths if path.name == str(given)]
    if not found:
        raise unknown("source", str(given), [printable(path) for path in paths])
    if len(found) > 1:
        raise AuditError(f"{len(found)} sources are called {printable(given)}.", "Give the whole path.")
    return found[0]


def _remove(db: Connection, source: Source, known: list[Source]) -> None:
    if source.kind != "folder":
        storing.remove(db, source)
        for folder in known:
            if folder.id == source.folder_id:
                sources.save(db, replace(folder, digest=_MATCHES_NOTHING))
        return
    for labels in known:
        if labels.folder_id == source.id:
            storing.remove(db, labels)
    photos.delete_folder(db, source.id)
    sources.delete(db, source)
    exclusions.hand_to_rows(db)
    corrections.hand_to_rows(db)
    images.delete_unheld(db)
