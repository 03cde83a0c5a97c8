"""The Python API, which the commands and the app both call."""

from collections.abc import Sequence
from contextlib import suppress
from itertools import chain, islice
from pathlib import Path
from typing import Self, Unpack

import pandas as pd

from ageaudit.db import counters, exclusions, jobs, lock, providers, reading, sources, stages, state
from ageaudit.db.connection import connect, is_blank, transaction
from ageaudit.engine.analysis.columns import unknown
from ageaudit.engine.errors import AuditError
from ageaudit.engine.ingest.options import LabelOptions
from ageaudit.engine.jobs.job import refuse_if_held
from ageaudit.engine.jobs.options import JobOptions, Watcher
from ageaudit.engine.names import identify
from ageaudit.engine.paths import absolute, refuse_inside
from ageaudit.engine.text import printable
from ageaudit.engine.views import listings, photo, provenance
from ageaudit.engine.views.analyses import Analyses
from ageaudit.engine.views.reader import Scope, Selection, View, ages_of, as_list

MINORS = "0-17"
"""The ages that summaries lead with."""

_RECOGNISE = LabelOptions()
_USUAL = JobOptions()


class Study(Analyses):
    """One audit, in one SQLite file. It holds no connection open, and threads may share it."""

    @classmethod
    def open(cls, path: str | Path = "study.db") -> Self:
        """A file that is not there yet is created by the first `run` or import, never by reading."""
        study = cls(path)
        if study.exists():
            study.revision()  # Refuses a file that is not a study.
        return study

    def exists(self) -> bool:
        return not is_blank(self.path)

    def revision(self) -> state.Revision:
        """Changes whenever a table may have."""
        with connect(self.path) as db:
            return state.revision(db)

    def run(
        self,
        photos: str | Path | None = None,
        *,
        labels: str | Path | None = None,
        providers: str | Sequence[str] = (),
        label_options: LabelOptions = _RECOGNISE,
        add: bool = False,
        options: JobOptions = _USUAL,
        watcher: Watcher | None = None,
    ) -> pd.DataFrame:
        """Ingest, measure and ask, doing only what is missing. What is not named comes from the study."""
        from ageaudit.engine.jobs.run import run

        run(
            self.path,
            folder=absolute(photos).resolve() if photos else None,
            table=absolute(labels) if labels else None,
            label_options=label_options,
            providers=as_list(providers),
            add=add,
            options=options,
            watcher=watcher or Watcher(),
            finish=self._prepare_views,
        )
        return self.status()

    def import_table(
        self,
        table: str | Path,
        *,
        estimates: str | Sequence[str],
        label_options: LabelOptions = _RECOGNISE,
        watcher: Watcher | None = None,
    ) -> pd.DataFrame:
        """Add ready-made estimates: a provider for each of the columns, given as `[NAME=]COLUMN`."""
        from ageaudit.engine.jobs.imports import import_table

        import_table(
            self.path,
            absolute(table),
            estimates=as_list(estimates),
            options=label_options,
            watcher=watcher or Watcher(),
            finish=self._prepare_views,
        )
        return self.status()

    def import_responses(
        self,
        path: str | Path,
        *,
        service: str,
        labels: str | Path | None = None,
        label_options: LabelOptions = _RECOGNISE,
        watcher: Watcher | None = None,
    ) -> pd.DataFrame:
        """Add a service's saved responses, given as `[NAME=]aws` or `[NAME=]azure`."""
        from ageaudit.engine.jobs.imports import import_responses

        import_responses(
            self.path,
            absolute(path),
            service=service,
            table=absolute(labels) if labels else None,
            options=label_options,
            watcher=watcher or Watcher(),
            finish=self._prepare_views,
        )
        return self.status()

    def stress(
        self,
        *,
        factors: str | Sequence[str] = (),
        sample: int = 100,
        seed: int = 0,
        legal_age: int = 18,
        options: JobOptions = _USUAL,
        watcher: Watcher | None = None,
        **scope: Unpack[Scope],
    ) -> pd.DataFrame:
        """Degrade a sample of the photos, ask live providers again, and return `dose_response`."""
        from ageaudit.engine.jobs.stress import stress

        scope["provider"] = stress(
            self.path,
            providers=as_list(scope.get("provider")),
            factors=as_list(factors),
            among=self._reader.read(lambda view: view.cases(None, scope, []).index),
            sample=sample,
            seed=seed,
            selection={"ages": ages_of(scope), "where": as_list(scope.get("where"))},
            options=options,
            watcher=watcher or Watcher(),
        )
        curves = self.dose_response(legal_age=legal_age, **scope)
        return curves[curves["factor"].isin(as_list(factors))].reset_index(drop=True) if factors else curves

    def specs(self) -> dict[str, str]:
        """The name and spec of each current provider that can be asked again."""
        with connect(self.path) as db:
            return providers.live_specs(db)

    def versions(self) -> pd.DataFrame:
        """Every version of every provider, with its spec and fingerprint."""
        with connect(self.path) as db:
            rows = [
                (one.name, one.spec, one.current, one.added, one.fingerprint) for one in providers.listed(db)
            ]
        return pd.DataFrame(rows, columns=["name", "spec", "current", "added", "fingerprint"])

    def retire(self, provider: str) -> str:
        """Take a provider out of runs and default analyses. Returns the name that its answers keep."""
        with connect(self.path, write=True) as db, transaction(db):
            refuse_if_held(db, self.path)
            current = {one.name: one for one in providers.listed(db) if one.current}
            if provider not in current:
                raise unknown("current provider", provider, current)
            name = providers.retire(db, current[provider])
            counters.recount(db)
            state.mark_changed(db)
        return name

    def jobs(self, limit: int = 10) -> list[jobs.Job]:
        """The latest jobs, newest first, with their progress."""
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

    def exclude(self, file: str, *, reason: str) -> str:
        """Leave a photo and its copies out of every analysis and upload. Returns its name in the study."""
        if not reason.strip():
            raise AuditError("An exclusion needs a reason.", "Give one with --reason.")
        with connect(self.path, write=True) as db:
            name = identify(db, file)
            with transaction(db):
                exclusions.add(db, name, printable(reason.strip()))
        return name

    def undo_exclusion(self, file: str) -> str:
        with connect(self.path, write=True) as db:
            name = identify(db, file)
            with transaction(db):
                if not exclusions.remove(db, name):
                    raise AuditError(f"{name} is not excluded.")
        return name

    def exclusions(self) -> pd.DataFrame:
        with connect(self.path) as db:
            return pd.DataFrame(map(tuple, exclusions.listed(db)), columns=["file", "reason", "made"])

    def status(self) -> pd.DataFrame:
        """Accounts for every file. Each later stage adds up to the photos that ingest found `ok`."""
        with connect(self.path) as db:
            return pd.DataFrame(counters.read(db), columns=["stage", "outcome", "count"])

    def outcomes(
        self, stage: str | None = None, outcome: str | None = None, *, limit: int | None = None
    ) -> pd.DataFrame:
        """The photos behind a row of `status`, with reasons. By default, all that any stage left out."""
        with connect(self.path) as db:
            known = {one.name: one for one in stages.listed(db)}
            if stage is not None and stage not in known:
                raise unknown("stage", stage, known)
            rows = [
                (name, *row)
                for name in ([stage] if stage else known)
                for row in islice(chain.from_iterable(reading.with_outcome(db, known[name], outcome)), limit)
            ]
        return pd.DataFrame(rows, columns=["stage", "file", "outcome", "reason"])

    def photos(
        self, *, provider: str | None = None, limit: int | None = None, **selection: Unpack[Selection]
    ) -> pd.DataFrame:
        """One row for each file. With `ages` or `where`, only the counted photos that match."""

        def listing(view: View) -> pd.DataFrame:
            chosen = None
            if provider or ages_of(selection) is not None or selection.get("where"):
                on_error = any(
                    "." not in c.attribute and c.attribute != "age"
                    for c in view.conditions(selection.get("where"))
                )
                names = view.providers(provider) if provider or on_error else []
                if len(names) > 1:
                    raise AuditError("Each provider has its own errors.", "Name one with --provider.")
                chosen = view.cases(names[0] if names else None, selection, []).index[:limit]
            with connect(self.path) as db:
                if chosen is None and limit is not None:
                    chosen = pd.Index(reading.first_by_name(db, limit), dtype=int)
                return listings.photos(db, view, chosen)

        return self._reader.read(listing)

    def photo(self, file: str) -> photo.Photo:
        with connect(self.path) as db:
            return photo.describe(db, file)

    def attributes(self) -> pd.DataFrame:
        """Each attribute's kind, unit, meaning and distribution."""

        def listing(view: View) -> pd.DataFrame:
            with connect(self.path) as db:
                return listings.attributes(db, view)

        return self._reader.table("attributes", listing)

    def provenance(self) -> provenance.Provenance:
        """What the results were made from and with."""
        with connect(self.path) as db:
            return provenance.gather(db, self.path)

    def output_path(self, path: str | Path) -> Path:
        """Check a place to write to: never among the photos, and never over the study or its tables."""
        target = absolute(path)
        with connect(self.path) as db:
            folders, imports = sources.listed(db, "folder"), sources.listed(db, "import")
        refuse_inside(target, [folder.path for folder in folders])
        tables = [folder.path / folder.label_table for folder in folders if folder.label_table]
        if target.resolve() in {p.resolve() for p in (self.path, *tables, *(one.path for one in imports))}:
            raise AuditError(f"{printable(target)} is part of this study.", "Name another file.")
        return target

    def _prepare_views(self) -> None:
        """Fill the cache for what the summary and the app show first."""
        with self._reader.shelf.stock(), suppress(AuditError):  # There may be no estimates yet.
            self.attributes()
            for ages in (MINORS, None):
                self.accuracy(ages=ages)
                self.findings(ages=ages)
            self.correlations()
            self.accuracy(by="age")
            self.histogram()
            self.gate()
            self.safe_threshold()
