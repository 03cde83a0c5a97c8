"""Joining imported rows to the study's photos. Once joined, a row is bound to the image, not to its name."""

import filecmp
from collections import defaultdict
from collections.abc import Sequence
from contextlib import suppress
from pathlib import Path

from ageaudit.db import exclusions, labels, sources
from ageaudit.db.connection import Connection
from ageaudit.db.sources import Source
from ageaudit.engine.sources import tables
from ageaudit.engine.sources.names import Names, photo_names
from ageaudit.engine.text import counted

FILES_COMPARED = 20


def match(names: Names, given: Sequence[str], source: Source) -> list[str | None]:
    """The study's name for each row of a source.

    `val/1.jpg` may be where the photo `1.jpg` used to be, or another photo, since data sets reuse names. So
    leading folders are not dropped where they lead to other files.
    """
    matches = names.match(given)
    shortened = defaultdict(list)
    for place, (name, found) in enumerate(zip(given, matches, strict=True)):
        if found and found != name and (extra := name.count("/") - found.count("/")) > 0:
            shortened[tuple(name.split("/")[:extra])].append(place)
    for places in shortened.values():
        examples = places[:FILES_COMPARED]
        if any(_is_another_file(given[at], names.path_of(matches[at] or ""), source) for at in examples):
            for place in places:
                matches[place] = None
    return matches


def _is_another_file(name: str, photo: Path | None, source: Source) -> bool:
    if photo is None:
        return False
    starts = [*photo.parents[: name.count("/") + 1]]
    if source.path and tables.is_file(source):
        starts.insert(0, source.path.parent)
    for start in starts:
        with suppress(OSError):
            return not filecmp.cmp(start / name, photo, shallow=False)
    return False


def rejoin(db: Connection) -> list[str]:
    """Join again each imported row that has no image yet, and say how many found one."""
    standing_alone = [source for source in sources.listed(db, "labels", "import") if source.folder_id is None]
    stranded = exclusions.without_case(db)  # Their rows were withdrawn, and their photos may yet come.
    if not (standing_alone or stranded):
        return []
    labels.follow_renames(db)
    names = photo_names(db)
    exclusions.rename(
        db, [(old, new) for old, new in zip(stranded, names.match(stranded), strict=True) if new]
    )
    for source in sources.listed(db, "labels"):
        if source.folder_id is not None:
            names.add(name for _, _, name, _, _ in labels.bindings(db, source))

    waiting = joined = 0
    for source in sorted(standing_alone, key=lambda source: source.id):
        rows = labels.bindings(db, source)
        bound = {image for *_, image, _ in rows if image is not None}
        if all(image is not None for *_, image, _ in rows):
            continue
        matches = match(
            names, [given if image is None else name for _, given, name, image, _ in rows], source
        )
        changes, renames = [], []
        for (row_id, given, name, image, _), found in zip(rows, matches, strict=True):
            if image is not None:
                continue
            new_name, new_image = found or given, names.images.get(found or given)
            if new_image in bound:  # Another row's photo has been renamed, or copied, to this name.
                new_image = None
            if new_name != name or new_image is not None:
                changes.append((row_id, new_name, new_image))
                renames.append((name, new_name))
            waiting, joined = waiting + 1, joined + (new_image is not None)
        labels.bind(db, changes)
        exclusions.rename(db, renames)
        if source.status != "reimported":
            names.add(row[1] for row, found in zip(rows, matches, strict=True) if not found)
    return [f"{joined:,} of {counted(waiting, 'imported row')} matched a photo."] if joined else []
