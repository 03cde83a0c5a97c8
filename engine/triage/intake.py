"""Lists and hashes a case's files while the other lanes work, so that no row waits for the whole folder."""

import time
from collections import deque
from collections.abc import Iterator
from concurrent.futures import ThreadPoolExecutor
from itertools import islice

from ageaudit.db import photos, state
from ageaudit.db.photos import HashedFile, Stamp
from ageaudit.db.sources import Source
from ageaudit.db.triage import case_file, work
from ageaudit.engine.ingest.folder import Found, every_file
from ageaudit.engine.jobs.job import Meter
from ageaudit.engine.jobs.lanes import Finished, Lane, Pending
from ageaudit.engine.jobs.tasks import Task, TaskResult
from ageaudit.engine.sources.hashing import hash_files, stamp_of
from ageaudit.engine.triage.backlog import FILES, Backlog

ROUND_SECONDS = 0.2
LISTED_AT_ONCE = 5000
HASHED_AHEAD = 500
"""Hashing stays about this many images ahead of the search, which then finds their bytes still in memory."""


class IntakeLane(Lane):
    """Works in short rounds on a thread. Each round lists some more files, and hashes some."""

    def __init__(self, source: Source, backlog: Backlog) -> None:
        super().__init__((), capacity=1)
        self._source, self._backlog, self._job = source, backlog, backlog.job
        self._thread = ThreadPoolExecutor(1)
        self._files: Iterator[Found] | None = every_file(source.folder)
        """None once all have been listed."""
        self._not_met = photos.stamps(self._job.db, source.id)
        """The files that the case holds, and that this listing has not reached."""
        self._unhashed: deque[Found] = deque()
        self._listed: list[Found] = []
        self._hashed: list[HashedFile] = []
        self._meter = self._job.meters.setdefault(FILES, Meter(0))

    def halt(self) -> None:
        self.running.clear()

    def close(self) -> None:
        self._thread.shutdown(wait=False)

    def _submit_next(self, wanted: Iterator[Task]) -> bool:
        is_far_ahead = len(self._backlog.unsearched) >= HASHED_AHEAD
        if is_far_ahead and not self._backlog.has_rows:  # The workers need the cores to load their models.
            return False
        to_hash = [] if is_far_ahead else list(islice(self._unhashed, HASHED_AHEAD))
        if self._files is None and not to_hash:
            return False
        self.running[self._thread.submit(self._do_round, to_hash)] = []
        return True

    def _do_round(self, to_hash: list[Found]) -> list[TaskResult]:
        """Runs on the thread, and so leaves the case file to `collect`."""
        self._listed, self._hashed = self._list_more(), []
        if to_hash:
            self._hashed = next(hash_files(self._source, to_hash, seconds=ROUND_SECONDS))
        return []

    def _list_more(self) -> list[Found]:
        listed, until = [], time.monotonic() + ROUND_SECONDS
        for entry in self._files or ():
            listed.append(entry)
            if len(listed) >= LISTED_AT_ONCE or time.monotonic() > until:
                return listed
        self._files = None
        return listed

    def collect(self, future: Pending) -> Finished:
        del self.running[future]
        future.result()
        for _ in self._hashed:
            self._unhashed.popleft()
        unchanged, fresh = [], []
        for entry in self._listed:
            if self._not_met.pop(entry.file, None) == stamp_of(entry):
                unchanged.append(entry.file)
            else:
                fresh.append(entry)
        self._unhashed += fresh

        db = self._job.db
        with self._job.commit():
            # A new or changed file is listed at once, with no image, so that it shows as not yet done.
            waiting = [HashedFile(entry.file, entry.path, Stamp(entry.size, None, None)) for entry in fresh]
            photos.record(db, self._source.id, [*waiting, *self._hashed])
            known = [*unchanged, *(hashed.file for hashed in self._hashed)]
            to_search = self._backlog.add_images(work.images_of(db, known))
            self._meter.total += len(self._listed)
            self._meter.done += len(known) - to_search
            if self._files is None:
                photos.record_gone(db, list(self._not_met))
                self._not_met.clear()
                case_file.set_listed(db, True)
            state.mark_changed(db)
        self._backlog.is_listed = self._files is None and not self._unhashed
        return []
