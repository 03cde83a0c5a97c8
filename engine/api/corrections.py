"""Reviewing the labels, and correcting ages and attributes."""

from collections.abc import Mapping

import pandas as pd

from ageaudit.engine.api.base import StudyBase, described_by
from ageaudit.engine.attributes import Value
from ageaudit.engine.errors import AuditError
from ageaudit.engine.tables.corrections import CorrectionsTable
from ageaudit.engine.tables.review import ReviewTable
from ageaudit.engine.text import printable


class Corrections(StudyBase):
    @described_by(ReviewTable)
    def review(self, kind: str | None = None) -> pd.DataFrame:
        return self._rows(ReviewTable(kind=kind))

    @described_by(CorrectionsTable)
    def corrections(self) -> pd.DataFrame:
        return self._rows(CorrectionsTable())

    def correct(
        self,
        file: str,
        *,
        reason: str,
        age: float | str | None = None,
        values: Mapping[str, Value] | None = None,
        box: str | None = None,
    ) -> str:
        """Correct a photo's age or attributes. The correction counts before every label and measure.

        Args:
            file: The photo. The correction follows it through a rename, and holds for its exact copies.
            reason: Why, for the record.
            age: Its true age in years, or as a label might give it, such as `18 months`.
            values: New values by attribute, such as `{"appearance.glasses": False}`.
            box: Which face, where the photo has several labelled ones.

        Returns:
            The photo's name in the study.
        """
        from ageaudit.engine.jobs.job import holding
        from ageaudit.engine.sources import correcting

        if age is None and not values:
            raise AuditError("Nothing to correct was given.", "Give --age N, or --set ATTRIBUTE=VALUE.")
        if not reason.strip():
            raise AuditError("A correction needs a reason.", "Give one with --reason.")
        checked = {} if age is None else correcting.checked_age(age)
        if values:
            kinds = self._reader.read(lambda view: view.snapshot.contents.kinds)
            checked |= {name: correcting.checked_value(name, value, kinds) for name, value in values.items()}
        with holding(self.path) as db:
            return correcting.correct(db, file, box, checked, printable(reason.strip()))

    def undo_correction(self, file: str, *, box: str | None = None) -> str:
        """Undo every correction of `file`, or of its face with this `box`. Returns its name in the study."""
        from ageaudit.engine.jobs.job import holding
        from ageaudit.engine.sources import correcting

        with holding(self.path) as db:
            return correcting.undo(db, file, box)
