"""Writing the report."""

from pathlib import Path

from ageaudit.engine.api.base import Ages, Conditions, Providers
from ageaudit.engine.api.reading import ReadableStudy
from ageaudit.engine.cases.minors import LEGAL_AGE


class Reports(ReadableStudy):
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
