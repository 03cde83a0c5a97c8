"""The Python API, which the commands and the app both call. Its parts are in `api`."""

from pathlib import Path
from typing import Self

from ageaudit.engine.api.appearance import Describing
from ageaudit.engine.api.base import Ages, Conditions, Providers
from ageaudit.engine.api.edits import Edits
from ageaudit.engine.api.work import Work
from ageaudit.engine.cases.minors import LEGAL_AGE
from ageaudit.engine.reading.photo import Photo

__all__ = ["Photo", "Study"]


class Study(Work, Edits, Describing):
    """One audit, in one SQLite file. It holds no connection open, and threads may share it."""

    @classmethod
    def open(cls, path: str | Path = "study.db") -> Self:
        """The study at `path`. A file that is not there yet is created by the first `run` or import."""
        study = cls(path)
        if study.exists():
            study.revision()  # Refuses a file that is not a study.
        return study

    def report(
        self,
        path: str | Path,
        *,
        provider: Providers = None,
        ages: Ages = None,
        where: Conditions = (),
        legal_age: int = LEGAL_AGE,
        file_names: bool = False,
        photos: bool = False,
    ) -> Path:
        """Write one self-contained page to hand in.

        Args:
            path: The HTML file to write.
            provider: A provider's name, or a list. By default, every current one that has given an age.
            ages: Only these ages, such as `1-18`.
            where: Only photos that meet this condition, or all in a list.
            legal_age: The age of adulthood.
            file_names: Include file names, paths, subjects and free text.
            photos: Include the faces with the largest errors.

        Returns:
            The page's path.
        """
        from ageaudit.engine.report.page import write_report  # Matplotlib is slow to load.

        return write_report(
            self,
            path,
            provider=provider,
            ages=ages,
            where=where,
            legal_age=legal_age,
            file_names=file_names,
            photos=photos,
        )
