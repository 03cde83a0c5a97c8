"""Writing the report, and its figures as files."""

from pathlib import Path

from ageaudit.engine.api.base import Ages, Conditions, Providers
from ageaudit.engine.api.reading import ReadableStudy
from ageaudit.engine.criteria import Criteria, read_criteria


class Reports(ReadableStudy):
    def report(
        self,
        path: str | Path,
        *,
        provider: Providers = None,
        ages: Ages = None,
        where: Conditions = (),
        criteria: str | Path | Criteria | None = None,
        threshold: float | None = None,
        legal_age: int | None = None,
        annex: bool = True,
        file_names: bool = False,
        photos: bool = False,
    ) -> Path:
        """Write one self-contained report to hand in. Its first printed page stands alone.

        Args:
            path: The HTML file to write.
            provider: A provider's name, or a list. By default, every current one that has given an age.
            ages: Only these ages, such as `1-18`.
            where: Only photos that meet this condition, or all in a list.
            criteria: A lab's criteria file. The report gives its verdict, at its legal age and threshold.
            threshold: The estimate or score from which a person is passed. By default the criteria's, or else
                the legal age or, for a score, its equal-error point. A decision needs none.
            legal_age: The age of adulthood. By default the criteria's, or else 18.
            annex: Include the annex of correlations by age.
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
            criteria=_read(criteria),
            threshold=threshold,
            legal_age=legal_age,
            annex=annex,
            file_names=file_names,
            photos=photos,
        )

    def figure(
        self,
        name: str,
        path: str | Path,
        *,
        provider: Providers = None,
        ages: Ages = None,
        where: Conditions = (),
        criteria: str | Path | Criteria | None = None,
        threshold: float | None = None,
        legal_age: int | None = None,
        file_names: bool = False,
    ) -> Path:
        """Write one of the report's figures as SVG, PNG or PDF.

        Args:
            name: One of the names that `figures` gives.
            path: The file to write. Its ending sets the format.
            provider: A provider's name, or a list. A figure of one provider shows the first.
            ages: Only these ages, such as `1-18`.
            where: Only photos that meet this condition, or all in a list.
            criteria: A lab's criteria file, for its legal age and threshold.
            threshold: The estimate or score from which a person is passed, as in `report`.
            legal_age: The age of adulthood. By default the criteria's, or else 18.
            file_names: Show labels as they were typed, even those that could be names.

        Returns:
            The file's path.
        """
        from ageaudit.engine.report.figure_files import write_figure

        return write_figure(
            self,
            name,
            path,
            provider=provider,
            ages=ages,
            where=where,
            criteria=_read(criteria),
            threshold=threshold,
            legal_age=legal_age,
            file_names=file_names,
        )

    def figures(self) -> dict[str, str]:
        """The name of each figure that `figure` can write, with what it shows."""
        from ageaudit.engine.report.figure_files import descriptions

        return descriptions()


def _read(criteria: str | Path | Criteria | None) -> Criteria | None:
    return read_criteria(criteria) if isinstance(criteria, str | Path) else criteria
