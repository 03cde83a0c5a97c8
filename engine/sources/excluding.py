"""Making and undoing exclusions."""

from pathlib import Path
from typing import NamedTuple

from ageaudit.db import exclusions, images, photos, sources
from ageaudit.db.connection import Connection, transaction
from ageaudit.engine.errors import AuditError
from ageaudit.engine.ingest.paths import tidy
from ageaudit.engine.paths import absolute, is_readable_file, sha256_of
from ageaudit.engine.sources import edits
from ageaudit.engine.sources.names import identify
from ageaudit.engine.text import printable


def exclude(db: Connection, given: str, reason: str) -> str:
    """Returns the photo's name in the study."""
    unread = _not_read_yet(db, given)
    name = unread.name if unread else identify(db, given)
    with transaction(db):
        image_id = images.id_of(db, unread.sha256) if unread else None
        if unread and image_id:
            edits.remember(db, image_id, unread.path)
            if earlier := exclusions.image_of(db, name):
                images.link_versions(db, earlier, image_id)
        exclusions.add(db, name, reason, image_id)
    edits.cover_measured(db)
    return name


def undo(db: Connection, given: str) -> str:
    """Undo the photo's own exclusion. With none, free it from that of the photo which it is a version of."""
    unread = _not_read_yet(db, given)
    listed = unread.name if unread else tidy(given)
    name = listed if exclusions.is_listed(db, listed) else identify(db, given)
    covering = exclusions.covering(db, name)
    if not covering:
        raise AuditError(f"{name} is not excluded.")
    own, others = ([one for one in covering if one["is_own"] == wanted] for wanted in (True, False))
    if not own:
        edits.cover_all(db)  # Or the next job would cover it again.
    with transaction(db):
        exclusions.delete(db, [one["id"] for one in own])
        if not others:  # Two photos that were wrongly taken for versions of one can now be excluded apart.
            for one in own:
                images.unlink_versions(db, one["image_id"])
        elif not own and (image_id := exclusions.image_of(db, name)):
            images.set_apart(db, image_id, others[0]["image_id"])
        exclusions.apply(db)
    if own and others:
        raise AuditError(
            f"Its own exclusion is undone, but {name} is still covered as a version of {others[0]['file']}.",
            "Undo it once more to count it all the same.",
        )
    return name


class _Unread(NamedTuple):
    name: str
    path: Path
    sha256: str


def _not_read_yet(db: Connection, given: str) -> _Unread | None:
    """A file in one of the study's folders, if it has come or changed since the last run."""
    for folder in sources.listed(db, "folder"):
        inside = (
            [folder.folder / given.removeprefix(folder.prefix)] if given.startswith(folder.prefix) else []
        )
        for path in map(absolute, [*inside, Path(given)]):
            if path.is_relative_to(folder.folder) and is_readable_file(path):
                unread = _Unread(
                    folder.prefix + printable(path.relative_to(folder.folder)), path, sha256_of(path)
                )
                return None if photos.holding(db, unread.sha256) else unread
    return None
