"""List the photos under a folder, and everything there that could not be looked at."""

import errno
import os
import re
import stat
from collections import deque
from collections.abc import Iterator
from dataclasses import dataclass, replace
from operator import attrgetter
from pathlib import Path

from PIL import Image

from ageaudit.engine.errors import AuditError
from ageaudit.engine.ingest.paths import has_photo_suffix
from ageaudit.engine.text import printable

# What operating systems, file servers and tools leave beside photos. Many hold thumbnails.
_SIDECAR = re.compile(
    r"\._.*|.*\.thm|(eh)?thumbs\.db|desktop\.ini|\.ds_store|__macosx|\.appledouble|@eadir|\.@__thumb"
    r"|\.thumbnails|\.git|\.ipynb_checkpoints|\.snapshots?|\.spotlight-v100|\.fseventsd",
    re.IGNORECASE | re.DOTALL,
)
# Data sets keep one of these for each photo, so opening them all would double the cost of a scan.
_ANNOTATIONS = (".json", ".xml", ".xmp", ".pts", ".mat", ".npy")
# TIFF is absent because camera raw files start the same way.
_FORMATS_KNOWN_BY_CONTENT = ("JPEG", "PNG", "GIF", "WEBP", "HEIF", "AVIF")
NOT_A_PHOTO = "not a photo in a supported format"


@dataclass(frozen=True, slots=True)
class Found:
    file: str  # relative, printable and unique
    path: bytes  # relative, as the operating system has it
    size: int
    mtime_ns: int
    ctime_ns: int  # unlike mtime_ns, it also changes when the file is renamed
    problem: str | None


def scan(folder: Path) -> list[Found]:
    """Every photo under the folder, sorted by name. Links are followed, but no folder is read twice."""
    require_readable(folder)
    return _uniquely_named(sorted(_walk(folder.resolve(), every_file=False), key=attrgetter("file")))


def every_file(folder: Path) -> Iterator[Found]:
    """Each file under the folder as it is reached, with a problem if it is no photo. None is passed over."""
    escaped = []
    for found in _walk(folder.resolve(), every_file=True):
        if "\\" in found.file:  # Only these can share a name, and that shows only when all are known.
            escaped.append(found)
        else:
            yield found
    yield from _uniquely_named(escaped)


def require_readable(folder: Path) -> None:
    try:
        os.scandir(folder).close()
    except OSError as error:
        raise AuditError(
            f"Cannot read the photo folder {printable(folder)}: {error.strerror}.",
            "Give the folder that holds the photos.",
        ) from error


def _walk(root: Path, *, every_file: bool) -> Iterator[Found]:
    seen: dict[Path, str] = {}  # the name under which each real folder was read
    waiting = deque([""])
    while waiting:
        parent = waiting.popleft()
        real = (root / parent).resolve()
        if parent and (real in root.parents or (real in seen and parent.startswith(seen[real]))):
            yield _problem(parent, "link loop: it leads back to a folder above it")
            continue
        if real in seen:
            yield _problem(parent, f"the same folder as {printable(seen[real])}, through a link")
            continue
        seen[real] = parent
        try:
            with os.scandir(real) as listing:
                entries = sorted(listing, key=attrgetter("name"))
        except OSError as error:
            yield _problem(parent, f"folder cannot be read: {error.strerror}")
            continue
        for entry in entries:
            if not every_file and _SIDECAR.fullmatch(entry.name):
                continue
            name = parent + entry.name
            try:
                if not entry.is_dir():
                    is_skipped = not every_file and name.endswith(_ANNOTATIONS)
                    if not is_skipped and (found := _file(entry, name)):
                        yield found
                    elif every_file:
                        yield replace(_problem(name, NOT_A_PHOTO), size=entry.stat().st_size)
                elif entry.is_symlink():
                    waiting.append(name + "/")  # last, so that a folder is known by its own name
                else:
                    waiting.appendleft(name + "/")
            except OSError as error:
                yield _problem(name, _reason(error))


def _file(entry: os.DirEntry[str], name: str) -> Found | None:
    info = entry.stat()
    if not stat.S_ISREG(info.st_mode):
        return _problem(name, "not a regular file (a pipe, socket or device)")
    if has_photo_suffix(name) or _starts_like_photo(Path(entry.path)):
        return Found(
            printable(name), os.fsencode(name), info.st_size, info.st_mtime_ns, info.st_ctime_ns, None
        )
    return None


def _starts_like_photo(path: Path) -> bool:
    with path.open("rb", buffering=0) as stream:
        start = stream.read(16)
    Image.init()
    # Pillow's test of the first bytes alone. Opening the file would pass over a damaged photo in silence.
    tests = (Image.OPEN[name][1] for name in _FORMATS_KNOWN_BY_CONTENT)
    return any(accepts(start) for accepts in tests if accepts)


def _reason(error: OSError) -> str:
    links = {errno.ELOOP: "link loop: it never reaches a file", errno.ENOENT: "broken link"}
    return links.get(error.errno or 0, f"cannot be read: {error.strerror}")


def _problem(name: str, reason: str) -> Found:
    name = name.rstrip("/")
    return Found(printable(name), os.fsencode(name), 0, 0, 0, reason)


def _uniquely_named(found: list[Found]) -> list[Found]:
    """Spelling out a control character can give a name that another file really has."""
    escaped = [at for at, item in enumerate(found) if "\\" in item.file]
    taken = {found[at].file for at in escaped if os.fsencode(found[at].file) == found[at].path}
    for at in sorted(escaped, key=lambda at: found[at].path):
        item = found[at]
        if os.fsencode(item.file) != item.path:
            name, copy = item.file, 1
            while name in taken:
                copy += 1
                name = f"{item.file} ({copy})"
            taken.add(name)
            found[at] = replace(item, file=name)
    return sorted(found, key=attrgetter("file")) if escaped else found
