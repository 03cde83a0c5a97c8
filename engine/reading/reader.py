"""From a request to a table: choosing providers and cases, and reusing what was computed before."""

import threading
import time
from collections import Counter
from collections.abc import Callable, Iterable, Sequence
from contextlib import AbstractContextManager
from dataclasses import dataclass
from pathlib import Path
from typing import TypeVar

import pandas as pd
from cachetools import LRUCache

from ageaudit.db import counters, descriptions, reading, state, steps
from ageaudit.db.connection import Connection
from ageaudit.db.study_file import connect
from ageaudit.db.triage.case_file import refuse_case_file
from ageaudit.engine.cases import filters
from ageaudit.engine.cases.answers import Scale
from ageaudit.engine.cases.columns import source_of
from ageaudit.engine.cases.groups import BUILT_IN, SKIN_TONE, By, groupings
from ageaudit.engine.cases.selection import Selection, ages_of, as_list
from ageaudit.engine.errors import AuditError, unknown
from ageaudit.engine.reading.cache import Cache, pack_table, unpack_table
from ageaudit.engine.reading.snapshot import Outdated, Snapshot
from ageaudit.engine.sources import relocation, tables
from ageaudit.engine.steps import registry
from ageaudit.engine.threads import one_blas_thread

T = TypeVar("T")

TABLES_IN_MEMORY = 128
WORTH_KEEPING_SECONDS = 0.1


def status(study: Path) -> pd.DataFrame:
    """The whole study's `count` of cases for each `stage` and `outcome`."""
    with connect(study) as db:
        return pd.DataFrame(counters.read(db), columns=["stage", "outcome", "count"])


def changed_labels(study: Path) -> list[str]:
    """The label tables that have changed on disk since they were read."""
    with connect(study) as db:
        located = relocation.located_sources(db, study)
    return [tables.title(one) for one in located if one.kind == "labels" and tables.has_changed(one)]


@dataclass(frozen=True)
class View:
    """The study as one request sees it."""

    snapshot: Snapshot
    edits: int
    stored: list[steps.StoredStep]

    def providers(self, given: str | Sequence[str] | None, *, unasked: bool = False) -> list[str]:
        contents = self.snapshot.contents
        known = [provider.name for provider in self.stored]
        for name in as_list(given):
            if name not in known:
                raise unknown("provider", name, known)
        names = as_list(given) or [
            provider.name
            for provider in self.stored
            if provider.current
            and provider.name not in contents.ageless
            and (unasked or provider.name in contents.asked)
        ]
        if not names:
            ageless = "".join(f" `{name}` gave attributes, but no ages." for name in contents.ageless)
            raise AuditError(
                f"No provider has given an estimate yet.{ageless}",
                "Ask one with `ageaudit run --provider local`, or bring estimates with `ageaudit import`.",
            )
        return list(dict.fromkeys(names))

    def scale(self, provider: str) -> Scale:
        return self.snapshot.scale(provider)

    def connect(self) -> AbstractContextManager[Connection]:
        return connect(self.snapshot.study)

    def status(self) -> pd.DataFrame:
        return status(self.snapshot.study)

    def lost_photos(self) -> dict[str, int]:
        """The labelled photos whose file cannot be used, counted by outcome."""
        if (
            self.status()
            .query("stage == 'ingest' and outcome in ('missing', 'unreadable', 'too_large')")
            .empty
        ):
            return {}
        with self.connect() as db:
            return dict(sorted(Counter(outcome for _, outcome in reading.lost(db)).items()))

    def kept_without_file(self) -> int:
        """The labelled photos whose file is gone, but which an import's estimates keep in the study."""
        with self.connect() as db:
            return len(reading.kept_without_file(db))

    def discarded_descriptions(self) -> int:
        """How many described flags were tried and then changed or removed. Each was a test."""
        with self.connect() as db:
            return descriptions.count_discarded(db)

    def changed_files(self, provider: str) -> list[str]:
        """The provider's files that are no longer the ones that gave its answers."""
        stored = next(one for one in self.stored if one.name == provider)
        if not stored.current or stored.imported:
            return []
        with self.connect() as db:
            spec = registry.with_moved_files(stored.spec, relocation.mover(db, self.snapshot.study))
        return registry.changed_files(spec, stored.fingerprint)

    def changed_labels(self) -> list[str]:
        return changed_labels(self.snapshot.study)

    def experiments(self, provider: str) -> pd.DataFrame:
        """The provider's answers about degraded photos: photo, factor, dose, outcome and answer."""
        step_id, scale = next(one.id for one in self.stored if one.name == provider), self.scale(provider)
        with self.connect() as db:
            rows = reading.stress_answers(db, step_id, scale.gives, scale.over)
        answers = pd.DataFrame(rows, columns=["photo", "factor", "dose", "outcome", "answer"])
        return answers.astype({"photo": int, "dose": float, "answer": float})

    def conditions(self, texts: str | Sequence[str] | None) -> list[filters.Condition]:
        return [filters.parse_condition(text, list(self.snapshot.contents.kinds)) for text in as_list(texts)]

    def cases(
        self, provider: str | None, selection: Selection, needs: Iterable[By] | None = None
    ) -> pd.DataFrame:
        """`needs` names the attributes or groupings that the caller uses; without it, all are read."""
        conditions = self.conditions(selection.get("where"))
        wanted = None
        if needs is not None:
            names = [*BUILT_IN, *self.snapshot.contents.kinds]
            wanted = {source_of(name, names) for need in needs if need for name in groupings(need)}
            wanted |= {condition.attribute for condition in conditions}
            if SKIN_TONE in wanted:
                wanted.add("skin.lightness")
        cases = self.snapshot.cases(provider, self.edits, wanted)
        return filters.select(cases, conditions, ages=ages_of(selection))


class Reader:
    """Safe to share between threads."""

    def __init__(self, study: Path) -> None:
        self.cache = Cache(study)
        self.study = study
        self._snapshot: Snapshot | None = None
        self._snapshot_lock = threading.Lock()
        self._tables: LRUCache[tuple[int, str], pd.DataFrame] = LRUCache(TABLES_IN_MEMORY)
        self._tables_lock = threading.Lock()

    def read(self, compute: Callable[[View], T]) -> T:
        try:
            return compute(self._view(rebuild=False))
        except Outdated:
            return compute(self._view(rebuild=True))

    def table(self, request: object, compute: Callable[[View], pd.DataFrame]) -> pd.DataFrame:
        """`request` must say everything that the table depends on, besides the study."""
        with connect(self.study) as db:
            revision = state.revision(db)
        key = f"{revision.edits} {request!r}"
        with self._tables_lock:
            table = self._tables.get((revision.data, key))
        if table is None or self.cache.is_filling:
            packed = self.cache.get(key, revision.data)
            if packed is None:
                start = time.monotonic()
                with one_blas_thread():
                    packed = pack_table(self.read(compute))
                if self.cache.is_filling or time.monotonic() - start > WORTH_KEEPING_SECONDS:
                    self.cache.put([(key, packed)], revision.data)
            # A fresh table is unpacked too, so that it is the same wherever it came from.
            table = unpack_table(packed)
        with self._tables_lock:
            self._tables[revision.data, key] = table
        return table.copy(deep=False)

    def _view(self, *, rebuild: bool) -> View:
        with self._snapshot_lock:
            with connect(self.study) as db:
                refuse_case_file(db, self.study)
                revision, stored = state.revision(db), steps.providers(db)
            if rebuild or self._snapshot is None or self._snapshot.revision != revision.data:
                self._snapshot = None  # Free the old columns before the new ones are built.
                self._snapshot = Snapshot(self.study, self.cache, revision.data, rebuild=rebuild)
            return View(self._snapshot, revision.edits, stored)
