"""Making and undoing exclusions."""

from pathlib import Path

from ageaudit.db import cases, exclusions, images, photos, sources
from ageaudit.db.connection import Connection, transaction
from ageaudit.engine.errors import AuditError
from ageaudit.engine.ingest.paths import tidy
from ageaudit.engine.paths import absolute, is_readable_file, sha256_of
from ageaudit.engine.sources import edits
from ageaudit.engine.sources.names import identify
from ageaudit.engine.text import printable


def exclude(db: Connection, given: str, reason: str) -> str:
    """Returns the photo's name in the study."""
    if unread := _not_read_yet(db, given):
        name, sha256 = unread
        with transaction(db):
            exclusions.add_image(db, name, images.id_of(db, sha256), reason)
    else:
        name = identify(db, given)
        with transaction(db):
            exclusions.add(db, [name], reason)
    edits.cover_measured(db)
    return name


def exclude_lost(db: Connection, files: list[str], reason: str) -> None:
    """A lost file may have been saved again under another name, and that copy still counts."""
    with transaction(db):
        earlier = exclusions.not_compared(db)
        exclusions.add(db, files, reason)
        exclusions.mark_compared(db, list(set(exclusions.not_compared(db)) - set(earlier)))


def undo(db: Connection, given: str) -> str:
    """Undo the photo's exclusion. A mere version of an excluded photo that is still there is freed alone."""
    unread = _not_read_yet(db, given)
    listed = unread[0] if unread else tidy(given)
    name = listed if exclusions.is_listed(db, listed) else identify(db, given)
    if original := exclusions.original_of(db, name):
        edits.cover_all(db)  # Or the next job would cover it again.
        with transaction(db):
            exclusions.free_version(db, name, original)
        return name
    with transaction(db):
        if not exclusions.remove(db, name):
            raise AuditError(f"{name} is not excluded.")
    return name


def _not_read_yet(db: Connection, given: str) -> tuple[str, str] | None:
    """The name and the SHA-256 of a file that has come into one of the study's folders since the last run."""
    if cases.has_file(db, tidy(given)):
        return None
    for folder in sources.listed(db, "folder"):
        for path in (absolute(given), absolute(folder.folder / Path(given.removeprefix(folder.prefix)))):
            if path.is_relative_to(folder.folder) and is_readable_file(path):
                name = folder.prefix + printable(path.relative_to(folder.folder))
                sha256 = sha256_of(path)
                return None if cases.has_file(db, name) or photos.holding(db, sha256) else (name, sha256)
    return None
