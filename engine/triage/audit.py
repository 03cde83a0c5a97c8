"""Reading an audit for a triage. A case file keeps the numbers, so the audit is needed only once."""

import io
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager
from dataclasses import dataclass, replace
from datetime import UTC, datetime
from pathlib import Path

import numpy as np
import pandas as pd

from ageaudit.db import cases as stored_cases
from ageaudit.db import steps
from ageaudit.db.connection import Connection
from ageaudit.db.errors import StorageError
from ageaudit.db.study_file import connect, private_copy
from ageaudit.db.triage.case_file import is_case_file
from ageaudit.engine.cases.answers import Gives, Scale, answer_of
from ageaudit.engine.cases.frame import answered, counted_subjects
from ageaudit.engine.cases.seen_before import sign_of_memorising
from ageaudit.engine.errors import AuditError
from ageaudit.engine.jobs import rereading, versioning
from ageaudit.engine.jobs.executors import Executor
from ageaudit.engine.jobs.job import Job
from ageaudit.engine.jobs.options import JobOptions, Watcher
from ageaudit.engine.paths import sha256_of
from ageaudit.engine.reading.reader import Reader, View, status
from ageaudit.engine.stats.calibration import Audited
from ageaudit.engine.steps.measures.face import FaceMeasures
from ageaudit.engine.steps.step import Provider
from ageaudit.engine.text import counted, printable
from ageaudit.engine.triage import unlike

_ARRAYS = ("age_low", "age_high", "answer", "subject")
_RANK_ONLY = "To rank the faces without verdicts, leave out --audit."


@dataclass(frozen=True, kw_only=True)
class Audit:
    """What a case file records of its audit, besides the answers."""

    path: str
    sha256: str
    read: str
    """When, in UTC."""
    provider: str
    """The provider's name in the audit."""
    gives: Gives
    over: float | None
    size: str
    """Such as `495 photos of 41 people`."""
    subjects: int
    has_subjects: bool
    unfinished: int
    """The photos that were still waiting to be taken in, measured or answered."""
    saw_whole_photos: bool
    """Whether the provider was sent whole photos there, though triage must send it crops."""
    capture: dict[str, list[float]]
    """A sample of each measure that `unlike` compares."""

    @property
    def scale(self) -> Scale:
        return Scale(self.gives, self.over)


@dataclass(frozen=True)
class OpenAudit:
    path: Path
    copy: Path
    candidates: list[steps.StoredStep]
    """The audit's providers that may be the one in use, the likeliest first."""


@contextmanager
def opened(path: Path, provider: Provider) -> Iterator[OpenAudit]:
    """A private copy of the audit, so that reading it neither upgrades it nor fills its cache."""
    if not path.is_file():
        raise AuditError(f"There is no audit at {printable(path)}.", "Give --audit the study of an audit.")
    with ExitStack() as stack:
        try:
            copy = stack.enter_context(private_copy(path))
        except StorageError:
            if not Path(f"{path}-journal").exists():
                raise
            raise AuditError(
                f"A job on the audit {printable(path)} was cut off while it was writing.",
                "Finish it with `ageaudit run`, and start the triage again.",
            ) from None
        with connect(copy) as db:
            candidates = _candidates(db, path, provider)
        yield OpenAudit(path, copy, candidates)


def _candidates(db: Connection, path: Path, provider: Provider) -> list[steps.StoredStep]:
    if is_case_file(db):
        raise AuditError(
            f"{printable(path)} is the case file of a triage, which holds no true ages.",
            "Give --audit a study that `ageaudit run` made from photos of known ages.",
        )
    stored, kind = steps.providers(db), provider.spec.partition(":")[0]
    live = [one for one in stored if not one.imported and one.spec.partition(":")[0] == kind]
    if not live:
        names = ", ".join(f"`{one.name}`{' (imported)' if one.imported else ''}" for one in stored)
        message = f"{printable(path)} is not an audit of `{provider.name}`. It has {names or 'no provider'}."
        if any(one.imported for one in stored):
            message += " Imported answers do not show which version gave them."
        raise AuditError(
            message,
            f"Audit this provider with `ageaudit run`, or name the audited one. {_RANK_ONLY}",
        )
    return sorted(live, key=lambda one: (not one.current, one.spec != provider.spec))


def read(
    audit: OpenAudit, provider: Provider, executor: Executor, options: JobOptions
) -> tuple[Audit, bytes]:
    """The audit of this very provider, and its answers as `unpack` takes them. Any other is refused."""
    name = _name_in_audit(audit, provider, executor, options)
    cases, scale = Reader(audit.copy).read(lambda view: (_cases(view, name), view.scale(name)))
    if sign := sign_of_memorising(cases):
        raise AuditError(
            f"{printable(audit.path)} cannot calibrate `{provider.name}`. {sign}",
            f"Audit it on photos that it has not seen. {_RANK_ONLY}",
        )
    cases = answered(cases)
    with connect(audit.copy) as db:
        capture = _capture(db, cases, provider)
        is_mostly_boxed = len(stored_cases.boxes(db)) > len(cases) / 2
    counts = status(audit.copy)
    waiting = counts[(counts["outcome"] == "pending") & counts["stage"].isin(["ingest", "measure", name])]
    subjects, has_subjects = cases["subject"].nunique(), bool(cases["has_subject"].any())
    people = f" of {counted_subjects(subjects, cases['has_subject'])}" if has_subjects else ""
    record = Audit(
        path=printable(audit.path),
        sha256=sha256_of(audit.path),
        read=datetime.now(UTC).strftime("%Y-%m-%d %H:%M:%S"),
        provider=name,
        gives=scale.gives,
        over=scale.over,
        size=counted(len(cases), "photo") + people,
        subjects=subjects,
        has_subjects=has_subjects,
        unfinished=max(waiting["count"].tolist(), default=0),
        saw_whole_photos=not provider.answers_each_face and not is_mostly_boxed,
        capture=capture,
    )
    return record, _pack(cases)


def _cases(view: View, provider: str) -> pd.DataFrame:
    return view.cases(provider, {}, unlike.ASPECTS.keys() & view.snapshot.contents.kinds.keys())


def _name_in_audit(audit: OpenAudit, provider: Provider, executor: Executor, options: JobOptions) -> str:
    """The audit's name for the provider, by the same test of versions that `run` makes."""
    changes = []
    with connect(audit.copy, write=True) as db:
        on_audit = Job(db, 0, Watcher())
        for stored in audit.candidates:
            named = replace(provider, name=stored.name)
            rereading.read_again(on_audit, [named], options)
            version = versioning.identify(on_audit, named, provider.setup, executor, options)
            if version.change is None:
                return stored.name
            changes.append(version.change)
    raise AuditError(
        f"{printable(audit.path)} is an audit of another provider or version. Compared with its "
        f"`{audit.candidates[0].name}`, this one {changes[0]}.",
        f"Audit this version with `ageaudit run`. {_RANK_ONLY}",
    )


def _capture(db: Connection, cases: pd.DataFrame, provider: Provider) -> dict[str, list[float]]:
    """If the audit's faces were measured in another way than today's, only their size can be compared."""
    stored, today = steps.measures(db).get("face"), FaceMeasures("face", provider.setup).fingerprint()
    is_alike = stored is not None and today.items() <= stored.fingerprint.items()
    sample = cases.sample(min(len(cases), unlike.SAMPLE), random_state=0)
    names = unlike.ASPECTS if is_alike else ["face.size"]
    return {name: sample[name].dropna().round(4).tolist() for name in names if name in sample}


def _pack(cases: pd.DataFrame) -> bytes:
    """Subjects are only numbers here, so the case file holds no name from the audit."""
    packed = io.BytesIO()
    np.savez_compressed(
        packed,
        age_low=cases["age_low"].to_numpy(np.intp),
        age_high=cases["age_high"].to_numpy(np.intp),
        answer=answer_of(cases).to_numpy(float),
        subject=cases["subject"].to_numpy(np.intp),
    )
    return packed.getvalue()


def unpack(audit: Audit, packed: bytes) -> Audited:
    with np.load(io.BytesIO(packed), allow_pickle=False) as arrays:
        return Audited(**{name: arrays[name] for name in _ARRAYS}, in_years=audit.scale.is_age)
