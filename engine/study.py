"""The Python API, which the commands and the app both call. Its parts are in `api`."""

from pathlib import Path
from typing import Self

from ageaudit.engine.api.appearance import Describing
from ageaudit.engine.api.edits import Edits
from ageaudit.engine.api.imports import Imports
from ageaudit.engine.api.trying import Trying
from ageaudit.engine.api.work import Work
from ageaudit.engine.reading.photo import Photo
from ageaudit.engine.report.api import Reports
from ageaudit.engine.steps.trial import Trial

__all__ = ["Photo", "Study", "Trial"]


class Study(Work, Trying, Imports, Reports, Edits, Describing):
    """One audit, in one SQLite file. It holds no connection open, and threads may share it."""

    @classmethod
    def open(cls, path: str | Path = "study.db") -> Self:
        """The study at `path`. A file that is not there yet is created by the first `run` or import."""
        study = cls(path)
        if study.exists():
            study.revision()  # Refuses a file that is not a study.
        return study
