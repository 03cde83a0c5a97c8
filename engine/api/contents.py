"""What a study holds: its photos, cases, providers, sources and jobs."""

from collections.abc import Iterator, Sequence
from pathlib import Path

import pandas as pd

from ageaudit.db import jobs, sources, state, steps
from ageaudit.db.study_file import connect, is_blank
from ageaudit.engine.api.base import Ages, Conditions, Providers, StudyBase, described_by
from ageaudit.engine.errors import AuditError
from ageaudit.engine.paths import absolute, refuse_inside
from ageaudit.engine.reading import listings, photo, provenance
from ageaudit.engine.reading.reader import View
from ageaudit.engine.sources.relocation import located_sources
from ageaudit.engine.tables.attributes import AttributesTable
from ageaudit.engine.tables.exclusions import ExclusionsTable
from ageaudit.engine.tables.outcomes import OutcomesTable
from ageaudit.engine.tables.photos import PhotosTable
from ageaudit.engine.tables.sources import SourcesTable
from ageaudit.engine.tables.status import StatusTable
from ageaudit.engine.tables.versions import VersionsTable
from ageaudit.engine.text import printable


class Contents(StudyBase):
    def exists(self) -> bool:
        """Whether any job has created the file."""
        return not is_blank(self.path)

    def revision(self) -> state.Revision:
        """A value that changes whenever a table may have."""
        with connect(self.path) as db:
            return state.revision(db)

    @described_by(StatusTable)
    def status(self) -> pd.DataFrame:
        return self._rows(StatusTable())

    @described_by(OutcomesTable)
    def outcomes(
        self, stage: str | None = None, outcome: str | None = None, *, limit: int | None = None
    ) -> pd.DataFrame:
        return self._rows(OutcomesTable(stage=stage, outcome=outcome, limit=limit))

    @described_by(PhotosTable)
    def photos(
        self,
        *,
        limit: int | None = None,
        provider: Providers = None,
        ages: Ages = None,
        where: Conditions = (),
    ) -> pd.DataFrame:
        return self._rows(PhotosTable(limit=limit), provider, ages, where)

    def photos_in_parts(
        self, *, provider: Providers = None, ages: Ages = None, where: Conditions = ()
    ) -> Iterator[pd.DataFrame]:
        """The table of `photos`, 20,000 rows at a time, for a study too large to hold in memory.

        Args:
            provider: Whose errors `where` refers to.
            ages: Only these ages, such as `1-18`.
            where: Only photos that meet this condition, or all in a list.

        Returns:
            One or more data frames with the same columns.
        """
        return PhotosTable().parts(self._request(provider, ages, where))

    @described_by(AttributesTable)
    def attributes(self) -> pd.DataFrame:
        return self._rows(AttributesTable())

    @described_by(VersionsTable)
    def versions(self) -> pd.DataFrame:
        return self._rows(VersionsTable())

    @described_by(SourcesTable)
    def sources(self) -> pd.DataFrame:
        return self._rows(SourcesTable())

    @described_by(ExclusionsTable)
    def exclusions(self) -> pd.DataFrame:
        return self._rows(ExclusionsTable())

    def providers(self) -> list[str]:
        """The providers that analyses cover by default."""
        return self._reader.read(lambda view: view.providers(None))

    def cases(
        self,
        provider: str,
        *,
        attributes: Sequence[str] | None = None,
        file_names: bool = True,
        ages: Ages = None,
        where: Conditions = (),
    ) -> pd.DataFrame:
        """The rows behind every table, for your own analyses: one for each counted case.

        Args:
            provider: Whose estimates to give. Only the cases that it was asked about are included.
            attributes: The attributes to include; by default all.
            file_names: Include `file` and `box`. On a large study, that takes most of the time.
            ages: Only these ages, such as `1-18`.
            where: Only photos that meet this condition, or all in a list.

        Returns:
            A data frame with the columns `file`, `box` where labels give one, `subject`, `has_subject`,
            `age_low`, `age_high`, `age`, `group`, `estimate`, `estimate_low`, `estimate_high`, `error` and
            `absolute`, and one for each attribute. A provider that gives no ages has `score` or `decision`.
        """

        def named(view: View) -> pd.DataFrame:
            cases = view.cases(view.providers(provider)[0], {"ages": ages, "where": where}, attributes)
            if not file_names:
                return cases
            names = listings.names(view, cases.index)
            del names["subject"]
            return pd.concat([pd.DataFrame(names, cases.index), cases], axis=1)

        return self._reader.read(named)

    def photo(self, file: str, *, box: str | None = None) -> photo.Photo:
        """All that is known of `file`. Where it has several labelled faces, `box` says which, as listed."""
        with connect(self.path) as db:
            return photo.describe(db, self.path, file, box)

    def provenance(self) -> provenance.Provenance:
        """What the results were made from and with."""
        with connect(self.path) as db:
            return provenance.gather(db, self.path)

    def specs(self) -> dict[str, str]:
        """The name and spec of each current provider that can be asked again."""
        with connect(self.path) as db:
            return {provider.name: provider.spec for provider in steps.live_providers(db)}

    def jobs(self, limit: int = 10) -> list[jobs.Job]:
        """The latest `limit` jobs, newest first, with their progress."""
        with connect(self.path) as db:
            return jobs.recent(db, self.path, limit)

    def output_path(self, path: str | Path) -> Path:
        """Check `path` as a place to write to: not among the photos, nor over the study or its tables."""
        target = absolute(path)
        with connect(self.path) as db:
            known = [*sources.listed(db), *located_sources(db, self.path)]
        refuse_inside(target, [source.folder for source in known if source.kind == "folder"])
        if target.resolve() in {
            one.resolve() for one in (self.path, *(source.path for source in known)) if one
        }:
            raise AuditError(f"{printable(target)} is part of this study.", "Name another file.")
        return target
