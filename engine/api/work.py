"""The jobs that fill a study: running and stressing."""

import warnings
from collections.abc import Iterable, Sequence
from pathlib import Path

import pandas as pd

from ageaudit.db import jobs, lock
from ageaudit.db.connection import transaction
from ageaudit.db.study_file import connect
from ageaudit.engine.api.filling import RECOGNISE, Filling, GivenTable, as_tables
from ageaudit.engine.cases.minors import LEGAL_AGE
from ageaudit.engine.cases.sampling import choose_sample
from ageaudit.engine.cases.selection import Selection, ages_of, as_list
from ageaudit.engine.errors import AuditError
from ageaudit.engine.ingest.options import LabelOptions
from ageaudit.engine.jobs.options import GivenProvider, JobOptions, Watcher
from ageaudit.engine.paths import absolute

_USUAL = JobOptions()


class _Warnings(Watcher):
    """Stands in where the caller gives no watcher, so that an option never goes unheeded in silence."""

    def warn(self, text: str) -> None:
        warnings.warn(text, stacklevel=1)


def _as_providers(given: GivenProvider | Sequence[GivenProvider] | None) -> list[GivenProvider]:
    if isinstance(given, Iterable) and not isinstance(given, str) and not callable(given):
        return list(given)
    return [] if given is None else [given]


class Work(Filling):
    def run(
        self,
        photos: str | Path | None = None,
        *,
        labels: GivenTable | Sequence[GivenTable] | None = None,
        providers: GivenProvider | Sequence[GivenProvider] = (),
        label_options: LabelOptions = RECOGNISE,
        appearance: bool = False,
        add: bool = False,
        unlabelled: bool = False,
        options: JobOptions = _USUAL,
        watcher: Watcher | None = None,
    ) -> pd.DataFrame:
        """Ingest, measure and ask, doing only what is missing. What is not named comes from the study.

        Args:
            photos: The folder of photos, which is only read.
            labels: A table of true ages, as a file or a data frame, or a list of such tables.
            providers: Each a spec such as `local` or `NAME=py:model.py:predict`, a name in the study,
                a function of `(image, box)`, or a `FunctionProvider`.
            label_options: How to read the labels, where that is not recognised.
            appearance: Also see glasses, facial hair, make-up and more. The study remembers this.
            add: Let this folder join a study of other photos.
            unlabelled: Also measure photos that have no age, and ask the providers on this machine.
            options: Workers, consent to upload, rates and the like.
            watcher: Is told the job's notes and progress.

        Returns:
            The table of `status`, with the columns `stage`, `outcome` and `count`.
        """
        from ageaudit.engine.jobs.run import run

        run(
            self.path,
            folder=absolute(photos).resolve() if photos else None,
            labels=as_tables(labels),
            label_options=label_options,
            providers=_as_providers(providers),
            add=add,
            unlabelled=unlabelled,
            optional_measures=["appearance"] if appearance else [],
            options=options,
            watcher=watcher or _Warnings(),
            finish=self._fill_cache,
        )
        return self.status()

    def stress(
        self,
        *,
        factors: str | Sequence[str] = (),
        sample: int = 100,
        seed: int = 0,
        legal_age: int = LEGAL_AGE,
        provider: GivenProvider | Sequence[GivenProvider] | None = None,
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
            provider: The providers to ask, given as to `run`; by default all that can be.
            ages: Draw only on these ages, such as `0-17`.
            where: Draw only on photos that meet these conditions, such as `face.blur < 0.5`.
            options: Workers, consent to upload, rates and the like.
            watcher: Is told the job's notes and progress.

        Returns:
            The table of `dose_response`, which names its columns.
        """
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
            providers=_as_providers(provider),
            factors=as_list(factors),
            choose_sample=choose,
            record={"sample": sample, "seed": seed, "ages": ages_of(selection), "where": as_list(where)},
            options=options,
            watcher=watcher or _Warnings(),
        )
        curves = self.dose_response(legal_age=legal_age, provider=asked, ages=ages, where=where)
        return curves[curves["factor"].isin(as_list(factors))].reset_index(drop=True) if factors else curves

    def stop(self) -> bool:
        """Ask the running job to stop, and return whether there is one."""
        with connect(self.path, write=True) as db:
            if not lock.is_held(self.path):
                return False
            with transaction(db):
                jobs.ask_to_stop(db)
        return True
