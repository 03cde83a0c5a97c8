"""Find the files that a label table names, in a photo folder."""

import posixpath
import re
from collections.abc import Sequence
from contextlib import suppress
from itertools import islice
from pathlib import Path

from ageaudit.engine.errors import AuditError
from ageaudit.engine.ingest.cells import quoted
from ageaudit.engine.ingest.paths import folded, match_paths, tidy
from ageaudit.engine.text import counted, printable

_ADIENCE_CROP = re.compile(r"(?:^|/)(?:coarse_tilt|landmark)_aligned_face\.(\d+)\.([^/]+)$")


def locate(names: list[str], files: Sequence[str], folder: Path, table: Path) -> tuple[list[str], list[str]]:
    """Each tidy name as its file is known, or as it stands where it has none; and notes."""
    known = set(files)
    folder = folder.resolve()
    if known.issuperset(names) and not table.resolve().parent.parent.is_relative_to(folder):
        return names, []
    paths = _from_photo_folder(names, files, folder, table)
    # Once the paths' starting point is known, one that leads out of the folder is another photo.
    inside = [name for name in paths if paths is names or not name.startswith("../")]
    matches = dict(zip(inside, match_paths(inside, files), strict=True))
    unmatched = [name for name in paths if not matches.get(name)]
    if len(unmatched) == len(names):
        raise AuditError(
            f"No row of {printable(table.name)} names one photo in the folder. The table has "
            f"{quoted(names[0])}, and the folder has {quoted(files[0]) if files else 'no photos'}.",
            "Write each path from the photo folder or from the table, or choose --file-column.",
        )
    notes = _dropped_folders(matches, folder, table) + _ambiguous_rows(
        unmatched, known.difference(matches.values())
    )
    return [matches.get(name) or name for name in paths], notes


def _dropped_folders(matches: dict[str, str | None], folder: Path, table: Path) -> list[str]:
    """A note if leading folders were dropped to find photos. Stops if the longer path is another file.

    That path may be where the photo used to be, or it may be another photo, since data sets reuse names.
    """
    longer = ((name, file) for name, file in matches.items() if file and name.count("/") > file.count("/"))
    examples = list(islice(longer, 20))
    for name, file in examples:
        for start in (table.parent, folder.parent):
            with suppress(OSError):
                if (start / name).stat().st_size != (folder / file).stat().st_size:
                    raise AuditError(
                        f"The table lists {quoted(name)}, which exists and is not {quoted(file)} here.",
                        "Give the folder that the table describes, or write its paths from this folder.",
                    )
    return [f"Leading folders were dropped: {quoted(name)} is {quoted(file)}." for name, file in examples[:1]]


def _from_photo_folder(names: list[str], files: Sequence[str], folder: Path, table: Path) -> list[str]:
    """The names as paths from the photo folder, if they start at the table or just above the folder."""
    root = tidy(str(folder))
    inside = root.rstrip("/") + "/"
    known = set(map(folded, files))
    sample = names[:: len(names) // 5_000 + 1]

    def from_folder(start: str, name: str) -> str:
        path = posixpath.normpath(posixpath.join(start, name))
        return path.removeprefix(inside) if path.startswith(inside) else posixpath.relpath(path, root)

    def files_found_from(start: str) -> set[str]:
        return known.intersection(from_folder(start, name).casefold() for name in sample)

    table_folder = tidy(str(table.absolute().parent.resolve()))
    found = {start: files_found_from(start) for start in (root, table_folder, posixpath.dirname(root))}
    best = max(found, key=lambda start: len(found[start]))
    if best == root and found[table_folder] != found[root] and len(found[table_folder]) == len(found[root]):
        raise AuditError(
            f"Paths such as {quoted(names[0])} name one photo from the table's folder and another from "
            "the photo folder.",
            "Give the table's own folder as the photo folder, or move the table to the top of it.",
        )
    if best == root and not (found[root] and any(name.startswith(("/", "../")) for name in sample)):
        return names
    return [
        from_folder(best, name) if "/" in name or best != posixpath.dirname(root) else name for name in names
    ]


def _ambiguous_rows(unmatched: list[str], unclaimed: set[str]) -> list[str]:
    """A note on the rows that matched nothing, although a photo with no row has their file name."""
    unclaimed_names = {posixpath.basename(folded(file)) for file in unclaimed} if unmatched else set()
    doubtful = [name for name in unmatched if posixpath.basename(name).casefold() in unclaimed_names]
    if not doubtful:
        return []
    return [
        f"Not matched: {counted(len(doubtful), 'row')}, such as {quoted(doubtful[0])}, whose path does not "
        "single out one of the photos of that name. Write the path from the photo folder."
    ]


def adience_crops(names: list[str], faces: Sequence[str | None], files: Sequence[str]) -> list[str]:
    """Adience lists each face under its uncropped photo, and ships crops named after both."""
    crops = {match.groups(): file for file in files if (match := _ADIENCE_CROP.search(file))}
    return [crops.get((face, name), name) for face, name in zip(faces, names, strict=True)]
