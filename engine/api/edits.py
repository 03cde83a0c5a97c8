"""The changes to a study that need no job: retiring, withdrawing and excluding."""

from pathlib import Path

from ageaudit.db import exclusions, reading, steps
from ageaudit.db.connection import transaction
from ageaudit.db.study_file import connect
from ageaudit.db.triage.case_file import refuse_case_file
from ageaudit.engine.api.corrections import Corrections
from ageaudit.engine.errors import AuditError, unknown
from ageaudit.engine.sources import excluding
from ageaudit.engine.text import printable


class Edits(Corrections):
    def retire(self, provider: str) -> str:
        """Take `provider` out of runs and default analyses. Returns the name that its answers keep."""
        from ageaudit.engine.jobs.job import holding
        from ageaudit.engine.sources import settling

        with holding(self.path) as db, transaction(db):
            current = {one.name: one for one in steps.providers(db) if one.current}
            if provider not in current:
                raise unknown("current provider", provider, current)
            name = steps.retire(db, current[provider])
            if current[provider].imported:  # The ages that came with it now count last.
                settling.settle(db)
            else:
                settling.steps_changed(db)
        return name

    def withdraw(self, source: str | Path) -> Path:
        """Delete a source's rows and results, as if it had never been read. Its own files are not touched.

        Args:
            source: The path of a folder or a table that `sources` lists, or the last part of it.

        Returns:
            That path.
        """
        from ageaudit.engine.jobs.job import holding
        from ageaudit.engine.sources.withdrawal import withdraw

        with holding(self.path) as db:
            return withdraw(db, source)

    def exclude(self, file: str, *, reason: str) -> str:
        """Leave `file`, and every copy and version of it, out of all analyses and uploads.

        `reason` is kept for the record. Returns the photo's name in the study.
        """
        with connect(self.path, write=True) as db:
            refuse_case_file(db, self.path)
            return excluding.exclude(db, file, _checked(reason))

    def exclude_lost(self, *, reason: str) -> list[str]:
        """Exclude for this `reason` each labelled photo that is missing or unreadable, and return them."""
        with connect(self.path, write=True) as db:
            refuse_case_file(db, self.path)
            files = list(
                dict.fromkeys([*(file for file, _ in reading.lost(db)), *reading.kept_without_file(db)])
            )
            with transaction(db):
                exclusions.add_lost(db, files, _checked(reason))
        return files

    def undo_exclusion(self, file: str) -> str:
        """Count `file` again, with its copies and versions. Returns its name in the study.

        If it is only an edited version of an excluded photo that is still there, that photo stays excluded.
        """
        with connect(self.path, write=True) as db:
            refuse_case_file(db, self.path)
            return excluding.undo(db, file)


def _checked(reason: str) -> str:
    if not reason.strip():
        raise AuditError("An exclusion needs a reason.", "Give one with --reason.")
    return printable(reason.strip())
