"""Hashing files, and checking that they are photos."""

import hashlib
import os
import time
from collections.abc import Iterator
from concurrent.futures import ThreadPoolExecutor
from functools import partial
from pathlib import Path

from ageaudit.db.files import Sighting
from ageaudit.db.sources import Source
from ageaudit.engine.ingest.folder import Found
from ageaudit.engine.jobs.job import COMMIT_SECONDS
from ageaudit.engine.text import printable
from ageaudit.engine.vision.decode import MAX_FILE_BYTES, BadImage, probe

READERS = 4
FILES_AT_ONCE = 16


def sightings(source: Source, fresh: list[Found]) -> Iterator[list[Sighting]]:
    """What was seen in each half second. Threads help: hashing and waiting free the interpreter."""
    look_at = partial(look, source.path, source.prefix)
    seen: list[Sighting] = []
    since = time.monotonic()
    with ThreadPoolExecutor(READERS) as readers:
        for start in range(0, len(fresh), READERS * FILES_AT_ONCE):
            starts = range(start, start + READERS * FILES_AT_ONCE, FILES_AT_ONCE)
            for some in readers.map(lambda at: list(map(look_at, fresh[at : at + FILES_AT_ONCE])), starts):
                seen += some
            if time.monotonic() - since >= COMMIT_SECONDS:
                yield seen
                seen, since = [], time.monotonic()
    yield seen


def look(folder: Path, prefix: str, entry: Found) -> Sighting:
    sighting = partial(Sighting, prefix + entry.file, entry.path, entry.size)
    if entry.problem:
        return sighting(None, None, "unreadable", entry.problem)
    if entry.size > MAX_FILE_BYTES:
        return sighting(entry.mtime_ns, None, "too_large", f"larger than {MAX_FILE_BYTES // 2**20} MB")
    try:
        data = (folder / os.fsdecode(entry.path)).read_bytes()
        probe(data)
    except OSError as error:
        return sighting(None, None, "unreadable", error.strerror)
    except BadImage as bad:
        return sighting(entry.mtime_ns, None, bad.outcome, printable(bad.reason))
    return sighting(entry.mtime_ns, hashlib.sha256(data).hexdigest(), None, None)
