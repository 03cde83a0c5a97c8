"""Hashing files, and checking that they are photos."""

import hashlib
import os
import time
from collections.abc import Iterator
from concurrent.futures import ThreadPoolExecutor
from functools import partial

from ageaudit.db.photos import HashedFile, Stamp
from ageaudit.db.sources import Source
from ageaudit.engine.ingest.folder import Found
from ageaudit.engine.text import printable
from ageaudit.engine.vision.decode import MAX_FILE_BYTES, BadImage, probe

READERS = 4
FILES_AT_ONCE = 16


def stamp_of(entry: Found) -> Stamp:
    return Stamp(entry.size, entry.mtime_ns, entry.ctime_ns)


def hash_files(source: Source, entries: list[Found], *, seconds: float) -> Iterator[list[HashedFile]]:
    """The files hashed in each spell of `seconds`. Threads help: hashing and waiting free the interpreter."""

    def hash_some(start: int) -> list[HashedFile]:
        return [hash_file(source, entry) for entry in entries[start : start + FILES_AT_ONCE]]

    hashed: list[HashedFile] = []
    since = time.monotonic()
    with ThreadPoolExecutor(READERS) as readers:
        for start in range(0, len(entries), READERS * FILES_AT_ONCE):
            for some in readers.map(hash_some, range(start, start + READERS * FILES_AT_ONCE, FILES_AT_ONCE)):
                hashed += some
            if time.monotonic() - since >= seconds:
                yield hashed
                hashed, since = [], time.monotonic()
    yield hashed


def hash_file(source: Source, entry: Found) -> HashedFile:
    hashed = partial(HashedFile, source.prefix + entry.file, entry.path)
    stamp, try_again = stamp_of(entry), Stamp(entry.size, None, None)
    if entry.problem:
        return hashed(try_again, fault="unreadable", reason=entry.problem)
    if entry.size > MAX_FILE_BYTES:
        return hashed(stamp, fault="too_large", reason=f"larger than {MAX_FILE_BYTES // 2**20} MB")
    try:
        data = (source.folder / os.fsdecode(entry.path)).read_bytes()
        probe(data)
    except OSError as error:
        return hashed(try_again, fault="unreadable", reason=error.strerror)
    except BadImage as bad:
        return hashed(stamp, fault=bad.outcome, reason=printable(bad.reason))
    return hashed(stamp, hashlib.sha256(data).hexdigest())
