"""The Python API, which the commands and the app both call."""

from collections.abc import Sequence
from contextlib import suppress
from pathlib import Path
from typing import Self

import pandas as pd

from ageaudit.db import exclusions, jobs, lock, reading, sources, state, steps
from ageaudit.db.connection import transaction
from ageaudit.db.study_file import connect, is_blank
from ageaudit.engine.api.analyses import Analyses
from ageaudit.engine.cases.selection import Selection, ages_of, as_list
from ageaudit.engine.errors import AuditError, unknown
from ageaudit.engine.ingest.options import LabelOptions
from ageaudit.engine.jobs.options import JobOptions, Watcher
from ageaudit.engine.paths import absolute, refuse_inside
from ageaudit.engine.reading import listings, photo, provenance, reader
from ageaudit.engine.reading.reader import View
from ageaudit.engine.sources import edits
from ageaudit.engine.sources.names import identify
from ageaudit.engine.sources.relocation import located_sources
from ageaudit.engine.text import printable

MINORS = "0-17"
"""The ages that summaries lead with."""

GivenTable = str | Path | pd.DataFrame
_RECOGNISE = LabelOptions()
_USUAL = JobOptions()


def _table(given: GivenTable) -> Path | pd.DataFrame:
    return given if isinstance(given, pd.DataFrame) else absolute(given)


def _tables(given: GivenTable | Sequence[GivenTable] | None) -> list[Path | pd.DataFrame]:
    if isinstance(given, str | Path | pd.DataFrame):
        given = [given]
    tables = [_table(one) for one in given or () if not isinstance(one, str) or one]
    paths = dict.fromkeys(table for table in tables if isinstance(table, Path))
    return [*paths, *(table for table in tables if isinstance(table, pd.DataFrame))]


class Study(Analyses):
    """One audit, in one SQLite file. It holds no connection open, and threads may share it."""

    @classmethod
    def open(cls, path: str | Path = "study.db") -> Self:
        """The study at `path`. A file that is not there yet is created by the first `run` or import."""
        study = cls(path)
        if study.exists():
            study.revision()  # Refuses a file that is not a study.
        return study

    def exists(self) -> bool:
        """Whether any job has created the file."""
        return not is_blank(self.path)

    def revision(self) -> state.Revision:
        """A value that changes whenever a table may have."""
        with connect(self.path) as db:
            return state.revision(db)

    def run(
        self,
        photos: str | Path | None = None,
        *,
        labels: GivenTable | Sequence[GivenTable] | None = None,
        providers: str | Sequence[str] = (),
        label_options: LabelOptions = _RECOGNISE,
        add: bool = False,
        unlabelled: bool = False,
        options: JobOptions = _USUAL,
        watcher: Watcher | None = None,
    ) -> pd.DataFrame:
        """Ingest, measure and ask, doing only what is missing. What is not named comes from the study.

        Args:
            photos: The folder of photos, which is only read.
            labels: A table of true ages, as a file or a data frame, or a list of such tables.
            providers: Each a spec such as `local` or `NAME=py:model.py:predict`, or a name in the study.
            label_options: How to read the labels, where that is not recognised.
            add: Let this folder join a study of other photos.
            unlabelled: Also measure photos that have no age, and ask the providers on this machine.
            options: Workers, consent to upload, rates and the like.
            watcher: Is told the job's notes and progress.

        Returns:
            The table of `status`.
        """
        from ageaudit.engine.jobs.run import run

        run(
            self.path,
            folder=absolute(photos).resolve() if photos else None,
            labels=_tables(labels),
            label_options=label_options,
            providers=as_list(providers),
            add=add,
            unlabelled=unlabelled,
            options=options,
            watcher=watcher or Watcher(),
            finish=self._fill_cache,
        )
        return self.status()

    def import_table(
        self,
        table: GivenTable,
        *,
        estimates: str | Sequence[str],
        labels: GivenTable | Sequence[GivenTable] | None = None,
        label_options: LabelOptions = _RECOGNISE,
        watcher: Watcher | None = None,
    ) -> pd.DataFrame:
        """Add ready-made estimates. Importing a table again replaces the rows that it brought before.

        Args:
            table: A file or a data frame, with a row for each photo.
            estimates: Its columns of estimates, each as `[NAME=]COLUMN`. Each becomes a provider.
            labels: One or more tables of true ages, if neither `table` nor the study has them.
            label_options: How to read the ages, where that is not recognised.
            watcher: Is told the job's notes and progress.

        Returns:
            The table of `status`.
        """
        from ageaudit.engine.jobs.imports import import_table

        import_table(
            self.path,
            _table(table),
            estimates=as_list(estimates),
            labels=_tables(labels),
            options=label_options,
            watcher=watcher or Watcher(),
            finish=self._fill_cache,
        )
        return self.status()

    def import_responses(
        self,
        path: str | Path,
        *,
        service: str,
        labels: GivenTable | Sequence[GivenTable] | None = None,
        label_options: LabelOptions = _RECOGNISE,
        watcher: Watcher | None = None,
    ) -> pd.DataFrame:
        """Add a service's saved responses.

        Args:
            path: A folder of JSON files named after the photos, or a file of JSON Lines.
            service: `[NAME=]aws` or `[NAME=]azure`.
            labels: One or more tables of true ages, if the study lacks them.
            label_options: How to read those, where that is not recognised.
            watcher: Is told the job's notes and progress.

        Returns:
            The table of `status`.
        """
        from ageaudit.engine.jobs.imports import import_responses

        import_responses(
            self.path,
            absolute(path),
            service=service,
            labels=_tables(labels),
            options=label_options,
            watcher=watcher or Watcher(),
            finish=self._fill_cache,
        )
        return self.status()

    def stress(
        self,
        *,
        factors: str | Sequence[str] = (),
        sample: int = 100,
        seed: int = 0,
        legal_age: int = 18,
        provider: str | Sequence[str] | None = None,
        ages: str | int | None = None,
        where: str | Sequence[str] = (),
        options: JobOptions = _USUAL,
        watcher: Watcher | None = None,
    ) -> pd.DataFrame:
        """Degrade a sample of the photos, and ask live providers again.

        Args:
            factors: The degradations, such as `blur`; by default all.
            sample: How many photos to use.
            seed: Chooses another sample.
            legal_age: The age of adulthood, for counting the minors made adult.
            provider: The providers to ask; by default all that can be.
            ages: Draw only on these ages, such as `0-17`.
            where: Draw only on photos that meet these conditions, such as `face.blur < 0.5`.
            options: Workers, consent to upload, rates and the like.
            watcher: Is told the job's notes and progress.

        Returns:
            The table of `dose_response`.
        """
        from ageaudit.engine.cases.sampling import choose_sample
        from ageaudit.engine.jobs.stress import stress

        selection: Selection = {"ages": ages, "where": where}
        among = self._reader.read(lambda view: view.cases(None, selection, []).index)

        def choose(candidates: pd.DataFrame) -> Sequence[int]:
            chosen = candidates[candidates.index.isin(among)]
            if chosen.empty:
                raise AuditError(
                    "No photo has a file and a measured face.", "Start with `ageaudit run PHOTOS`."
                )
            return choose_sample(chosen, size=sample, seed=seed)

        asked = stress(
            self.path,
            providers=as_list(provider),
            factors=as_list(factors),
            choose_sample=choose,
            record={"sample": sample, "seed": seed, "ages": ages_of(selection), "where": as_list(where)},
            options=options,
            watcher=watcher or Watcher(),
        )
        curves = self.dose_response(legal_age=legal_age, provider=asked, ages=ages, where=where)
        return curves[curves["factor"].isin(as_list(factors))].reset_index(drop=True) if factors else curves

    def jobs(self, limit: int = 10) -> list[jobs.Job]:
        """The latest `limit` jobs, newest first, with their progress."""
        with connect(self.path) as db:
            return jobs.recent(db, self.path, limit)

    def stop(self) -> bool:
        """Ask the running job to stop, and return whether there is one."""
        with connect(self.path, write=True) as db:
            if not lock.is_held(self.path):
                return False
            with transaction(db):
                jobs.ask_to_stop(db)
        return True

    def specs(self) -> dict[str, str]:
        """The name and spec of each current provider that can be asked again."""
        with connect(self.path) as db:
            return {provider.name: provider.spec for provider in steps.live_providers(db)}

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
        with connect(self.path) as db:
            name = identify(db, file)
        self._exclude([name], reason)
        return name

    def exclude_lost(self, *, reason: str) -> list[str]:
        """Exclude for this `reason` each labelled photo that is missing or unreadable, and return them."""
        with connect(self.path) as db:
            files = list(dict.fromkeys(file for file, _ in reading.lost(db)))
        self._exclude(files, reason)
        return files

    def _exclude(self, files: list[str], reason: str) -> None:
        if not reason.strip():
            raise AuditError("An exclusion needs a reason.", "Give one with --reason.")
        with connect(self.path, write=True) as db:
            with transaction(db):
                exclusions.add(db, files, printable(reason.strip()))
            edits.remember_excluded(db)

    def undo_exclusion(self, file: str) -> str:
        """Count `file` again, with its copies and versions. Returns its name in the study."""
        with connect(self.path, write=True) as db:
            name = identify(db, file)
            with transaction(db):
                if not exclusions.remove(db, name):
                    raise AuditError(f"{name} is not excluded.")
        return name

    def exclusions(self) -> pd.DataFrame:
        """A row for each exclusion: `file`, `reason`, and when it was `made`."""
        return listings.exclusion_rows(self.path)

    def versions(self) -> pd.DataFrame:
        """Every version of every provider, with its spec and fingerprint."""
        return listings.versions(self.path)

    def sources(self) -> pd.DataFrame:
        """Each folder and table that the study has read, with its hash and whether it has changed since."""
        return listings.source_rows(self.path)

    def status(self) -> pd.DataFrame:
        """Accounts for every file. Each later stage adds up to the photos that ingest found `ok`."""
        return reader.status(self.path)

    def outcomes(
        self, stage: str | None = None, outcome: str | None = None, *, limit: int | None = None
    ) -> pd.DataFrame:
        """Up to `limit` photos with an `outcome` in a `stage`. By default, all that any stage left out."""
        return listings.outcomes(self.path, stage, outcome, limit)

    def photos(
        self,
        *,
        provider: str | None = None,
        limit: int | None = None,
        ages: str | int | None = None,
        where: str | Sequence[str] = (),
    ) -> pd.DataFrame:
        """One row for each file, or for each labelled face where a photo has several.

        Args:
            provider: Whose errors `where` refers to.
            limit: The most rows to give.
            ages: Only counted photos of these ages, such as `0-17`.
            where: Only counted photos that meet these conditions, such as `face.blur > 0.5`.
        """

        def listing(view: View) -> pd.DataFrame:
            chosen = None
            if provider or ages is not None or where:
                on_error = any(
                    "." not in one.attribute and one.attribute != "age" for one in view.conditions(where)
                )
                names = view.providers(provider) if provider or on_error else []
                if len(names) > 1:
                    raise AuditError("Each provider has its own errors.", "Name one with --provider.")
                chosen = view.cases(names[0] if names else None, {"ages": ages, "where": where}, []).index
            return listings.photo_rows(view, chosen, limit)

        return self._reader.read(listing)

    def photo(self, file: str, *, box: str | None = None) -> photo.Photo:
        """All that is known of `file`. Where it has several labelled faces, `box` says which, as listed."""
        with connect(self.path) as db:
            return photo.describe(db, self.path, file, box)

    def attributes(self) -> pd.DataFrame:
        """Each attribute's kind, unit, meaning and distribution."""
        return self._reader.table("attributes", listings.attributes)

    def provenance(self) -> provenance.Provenance:
        """What the results were made from and with."""
        with connect(self.path) as db:
            return provenance.gather(db, self.path)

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

    def _fill_cache(self) -> None:
        """Keep the tables that the summary and the app show first."""
        with self._reader.cache.filling(), suppress(AuditError):  # There may be no estimates yet.
            self.attributes()
            for ages in (MINORS, None):
                self.accuracy(ages=ages)
                self.findings(ages=ages)
            self.correlations()
            self.accuracy(by="age")
            self.histogram()
            self.gate()
            self.safe_threshold()
