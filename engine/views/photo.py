"""Everything that a study knows about one photo."""

import hashlib
import os
from dataclasses import dataclass
from pathlib import Path

import orjson

from ageaudit.db import exclusions, providers, reading
from ageaudit.db.connection import Connection
from ageaudit.engine.analysis.columns import unknown
from ageaudit.engine.attributes import Value
from ageaudit.engine.errors import AuditError
from ageaudit.engine.names import identify
from ageaudit.engine.providers.protocol import Answer, Box


@dataclass(frozen=True)
class Photo:
    file: str
    subject: str | None
    age_low: float | None
    age_high: float | None
    outcome: str
    reason: str | None
    """Why it is not `ok`, which for an excluded photo is the user's reason."""
    path: Path | None
    sha256: str | None
    measure_outcome: str | None
    measure_reason: str | None
    box: Box | None
    attributes: dict[str, Value]
    missing: dict[str, str]
    """The measures that it lacks, each with the reason."""
    answers: dict[str, Answer]

    def read(self) -> bytes:
        """The photo's bytes, provided that they are still the ones that were audited."""
        if self.path is None or self.sha256 is None:
            raise AuditError("There is no readable file for this photo.")
        try:
            data = self.path.read_bytes()
        except FileNotFoundError:
            raise AuditError(
                "The file has moved or gone.", "Run again with the folder's new place."
            ) from None
        except OSError as error:
            raise AuditError(f"The file cannot be read: {error.strerror}.") from None
        if hashlib.sha256(data).hexdigest() != self.sha256:
            raise AuditError("The file has changed since it was audited.", "Run again to take it in.")
        return data


def describe(db: Connection, file: str) -> Photo:
    row = reading.photo(db, file) or reading.photo(db, identify(db, file))
    if row is None:
        raise unknown("photo", file, [])
    attributes: dict[str, Value] = orjson.loads(row["measures"] or "{}")
    for labels in reading.labels_of(db, row["id"]):
        attributes |= {
            f"label.{key}": value for key, value in orjson.loads(labels).items() if value is not None
        }
    answers = {}
    for provider in providers.listed(db):
        if found := reading.answer_of(db, provider, row["id"]):
            own = orjson.loads(found["attributes"])
            fields = {name: found[name] for name in ("outcome", "estimate", "low", "high", "reason")}
            answers[provider.name] = Answer(**fields, attributes=own)
            if provider.current:
                attributes |= {f"{provider.name}.{key}": value for key, value in own.items()}
    excuse = exclusions.reason(db, row["file"]) if row["excluded"] else None
    return Photo(
        file=row["file"],
        subject=row["subject"],
        age_low=row["age_low"],
        age_high=row["age_high"],
        outcome="excluded" if row["excluded"] else row["outcome"],
        reason=excuse or row["reason"],
        path=row["path"] and Path(os.fsdecode(row["folder"]), os.fsdecode(row["path"])),
        sha256=row["sha256"],
        measure_outcome=row["measure_outcome"],
        measure_reason=row["measure_reason"],
        box=row["box"] and tuple(orjson.loads(row["box"])),
        attributes=attributes,
        missing=orjson.loads(row["missing"] or "{}"),
        answers=answers,
    )
