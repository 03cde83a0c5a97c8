"""Flags that the user describes in words, and the vectors that they are judged from."""

from pathlib import Path

import pandas as pd

from ageaudit.db import steps
from ageaudit.db.study_file import connect
from ageaudit.engine.api.base import StudyBase, described_by
from ageaudit.engine.tables.descriptions import DescriptionsTable
from ageaudit.engine.tables.matches import MatchesTable


class Describing(StudyBase):
    def describe(
        self, name: str, text: str | None = None, *, cut: float | None = None, models: Path | None = None
    ) -> pd.DataFrame:
        """Add the flag `appearance.NAME`, or change its text or its cut. No photo is opened.

        Each text and cut that is stored counts as a test when findings are corrected for their number.

        Args:
            name: Small letters, digits and `_`.
            text: Words that complete "a photo of a child ...", such as `with food around the mouth`.
            cut: The score above which a face is flagged.
            models: The folder of model files, if it is not the usual one.

        Returns:
            The table of `matches`, by which to judge the flag.
        """
        from ageaudit.engine.jobs import describing, versioning

        describing.describe(self.path, name, text, cut, versioning.models_folder(models))
        return self.matches(name)

    def remove_description(self, name: str) -> None:
        """Remove the described flag `name`, and any corrections of it. It still counts as a test."""
        from ageaudit.engine.jobs import describing

        describing.remove(self.path, name)

    def drop_vectors(self) -> int:
        """Erase the faces' vectors and the photos' hashes, keeping all attributes. Counts the vectors."""
        from ageaudit.engine.jobs import describing

        return describing.drop_vectors(self.path)

    @described_by(DescriptionsTable)
    def descriptions(self) -> pd.DataFrame:
        return self._rows(DescriptionsTable())

    @described_by(MatchesTable)
    def matches(self, name: str, *, cut: float | None = None, limit: int = 10) -> pd.DataFrame:
        return self._rows(MatchesTable(name=name, cut=cut, limit=limit))

    def appearance_advice(self) -> str | None:
        """For a study whose photos were measured without `appearance`: what it lacks, and how to get it."""
        from ageaudit.engine.steps.measures.appearance import APPEARANCE
        from ageaudit.engine.vision.appearance.files import is_installed

        with connect(self.path) as db:
            measures = steps.measures(db)
        if not measures or APPEARANCE in measures:
            return None
        install = "" if is_installed() else "install the `appearance` extra and "
        return (
            "Glasses, facial hair, make-up, hair, expression and occlusion were not measured: "
            f"{install}use `ageaudit run --appearance`."
        )
