"""The Python API of a triage, which the commands and the app both call."""

from pathlib import Path
from typing import Any, Self

import pandas as pd

from ageaudit.db import photos, sources
from ageaudit.db.connection import Connection, transaction
from ageaudit.db.result import parse_box
from ageaudit.db.study_file import connect
from ageaudit.db.triage import case_file, judgements, queue
from ageaudit.engine.api.base import described_by
from ageaudit.engine.errors import AuditError, unknown
from ageaudit.engine.jobs.job import user_name
from ageaudit.engine.jobs.options import GivenProvider, JobOptions, Watcher
from ageaudit.engine.paths import absolute
from ageaudit.engine.reading.photo import Photo
from ageaudit.engine.sources.relocation import located_sources
from ageaudit.engine.study import Study
from ageaudit.engine.text import counted, printable
from ageaudit.engine.triage.queue import JUDGEMENTS, QueueTable, read_terms
from ageaudit.engine.triage.summary import Summariser, Summary

_USUAL = JobOptions()


class CaseFile:
    """One triage, in one SQLite file. It holds no connection open, and threads may share it."""

    def __init__(self, path: str | Path) -> None:
        self._study = Study(path)
        self.path = self._study.path
        self._summariser = Summariser()

    @classmethod
    def open(cls, path: str | Path) -> Self:
        """The case file at `path`. One that is not there yet is created by the first `triage`."""
        case = cls(path)
        case.exists()  # Refuses an audit, and a file that is no study.
        return case

    def exists(self) -> bool:
        """Whether a triage has begun in the file."""
        return case_file.exists(self.path)

    def triage(
        self,
        photos: str | Path | None = None,
        *,
        provider: GivenProvider | None = None,
        audit: str | Path | None = None,
        miss_rate: float | None = None,
        legal_age: int | None = None,
        options: JobOptions = _USUAL,
        watcher: Watcher | None = None,
    ) -> Summary:
        """Find every face and ask its age, doing only what is missing. What is not named is remembered.

        Args:
            photos: The folder of photos, which is only read.
            provider: A spec such as `reference`, or a function, as for `Study.run`.
            audit: A study of that provider on known ages, which is only read. An empty name forgets it.
            miss_rate: The share of minors, at any one age, that may be called adult. At first, 0.05.
            legal_age: The age of adulthood. At first, 18.
            options: Workers, consent to upload, rates and the like.
            watcher: Is told the job's notes and progress.

        Returns:
            What `summary` does.
        """
        from ageaudit.engine.triage.job import Asked, triage

        asked = Asked(
            folder=absolute(photos).resolve() if photos else None,
            provider=provider or None,
            audit=absolute(audit) if audit else None,
            forget_audit=audit == "",
            legal_age=legal_age,
            miss_rate=miss_rate,
        )
        triage(self.path, asked, options, watcher or Watcher())
        return self.summary()

    @described_by(QueueTable)
    def queue(
        self,
        *,
        limit: int | None = None,
        verdict: str | None = None,
        judged: bool | None = None,
        file: str | None = None,
    ) -> pd.DataFrame:
        self._require_triage()
        return self._study.table(QueueTable(limit=limit, verdict=verdict, judged=judged, file=file)).rows

    def summary(self) -> Summary:
        """The counts of the queue, with the rule, `warnings()` and `notes()` in sentences."""
        self._require_triage()
        with connect(self.path) as db:
            return self._summariser.read(db)

    def judge(self, file: str, judgement: str, *, face: int | None = None) -> None:
        """Record the examiner's own judgement. It changes no verdict, and is never used as a true age.

        Args:
            file: The file, as the queue names it. The judgement holds for its exact copies too.
            judgement: `minor`, `adult`, `unsure`, or `nobody` where there is no person.
            face: The face's number. Leave it out for a row that has none.
        """
        if judgement not in JUDGEMENTS:
            raise unknown("judgement", judgement, JUDGEMENTS)
        self._require_triage()
        with connect(self.path, write=True) as db, transaction(db):
            row = _row(db, file, face)
            if row["face"] is None and row["outcome"] == "pending":
                raise AuditError(
                    f"{row['file']} has not been searched for faces yet.", "Judge it once it has."
                )
            judgements.record(db, row["target_id"], row["photo_id"], judgement, printable(user_name()))

    def undo_judgement(self, file: str, *, face: int | None = None) -> None:
        """Take back the judgement of `file`, or of its `face` with this number. It stays on record."""
        self._require_triage()
        with connect(self.path, write=True) as db, transaction(db):
            row = _row(db, file, face)
            if row["judgement"] is None:
                raise AuditError("There is no judgement to undo.")
            judgements.undo(db, row["target_id"], row["photo_id"])

    def photo(self, file: str, *, face: int | None = None) -> Photo:
        """The `file` and the box of its `face`. Its `read()` gives the bytes, if they have not changed."""
        self._require_triage()
        with connect(self.path) as db:
            row = _row(db, file, face)
            [folder] = located_sources(db, self.path)
            [stored] = sources.listed(db, "folder")
            path = photos.path_of(db, row["file"])
        return Photo(
            file=row["file"],
            outcome=row["outcome"],
            reason=row["reason"],
            path=path and folder.folder / path.relative_to(stored.folder),
            sha256=row["sha256"],
            box=parse_box(row["box"]),
            subject=None,
            age_low=None,
            age_high=None,
            measure_outcome=None,
            measure_reason=None,
            attributes={},
            missing={},
            answers={},
        )

    def report(self, path: str | Path, *, file_names: bool = False) -> Path:
        """Write a short page for the case: the counts, the rule, the provider, the audit and their hashes.

        Args:
            path: The HTML file to write.
            file_names: Include paths, the examiners' names, and the faces that they judged to be minors.

        Returns:
            The page's path.
        """
        from ageaudit.engine.triage.report import write_report  # Matplotlib is slow to load.

        return write_report(self._study, path, self.summary(), self.queue(), file_names=file_names)

    def stop(self) -> bool:
        """Ask the running job to stop, and return whether there is one."""
        return self._study.stop()

    def _require_triage(self) -> None:
        if not self.exists():
            raise AuditError(
                f"There is no case file at {printable(self.path)}.",
                "Start one with `ageaudit triage PHOTOS`, or name another with --db.",
            )


def _row(db: Connection, file: str, face: int | None) -> dict[str, Any]:
    """The row that a file and a face's number mean. A file with only one row needs no number."""
    found = queue.rows(db, read_terms(db).lookup, file=printable(file))
    rows = {row["face"]: row for row in (dict(zip(queue.FIELDS, one, strict=True)) for one in found)}
    if not rows:
        raise AuditError(f"There is no file '{printable(file)}'.", "Name it as `ageaudit queue` does.")
    if face is None and len(rows) == 1:
        [face] = rows
    if face not in rows:
        faces = counted(len(rows.keys() - {None}), "face")
        raise AuditError(f"{printable(file)} has {faces}.", "Give the number of one with --face.")
    return rows[face]
