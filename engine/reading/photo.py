"""Everything that a study knows about one photo."""

import hashlib
import os
from dataclasses import dataclass, field
from pathlib import Path
from typing import TYPE_CHECKING

from ageaudit.db import corrections, label_values, reading, results, steps
from ageaudit.db.connection import Connection
from ageaudit.db.result import DETECT, Result
from ageaudit.engine.attributes import Value
from ageaudit.engine.errors import AuditError, unknown
from ageaudit.engine.sources.names import identify
from ageaudit.engine.sources.relocation import mover
from ageaudit.engine.vision.boxes import Box
from ageaudit.engine.vision.factors import FACTORS

if TYPE_CHECKING:
    from ageaudit.engine.vision.decode import Picture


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
    """The face that the case means."""
    attributes: dict[str, Value]
    missing: dict[str, str]
    """The measures that it lacks, each with the reason."""
    answers: dict[str, Result]
    faces: list[Box] = field(default_factory=list)
    """Every face that was found in the photo, largest first."""
    detection: Result | None = field(default=None, repr=False)
    """What the detector stored about the face that the case means."""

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

    def degraded(self, factor: str, dose: float, *, models: Path | None = None) -> "Picture":
        """The photo as a stress job showed it to the providers. `models` is that job's folder of models."""
        from ageaudit.engine.steps.measures.detect import face_in
        from ageaudit.engine.vision.decode import Picture
        from ageaudit.engine.vision.degrade import degrade
        from ageaudit.engine.vision.landmarks import landmarks_of
        from ageaudit.engine.vision.models import find_setup

        picture, face = Picture(self.read()), self.detection and face_in(self.detection)
        if not (face and self.box and self.sha256):
            raise AuditError("Only a photo with a measured face is stressed.")
        landmarks = None
        if FACTORS[factor].needs_landmarks:
            landmarks = landmarks_of(picture, face, find_setup(models).landmarks)
        return degrade(
            picture, self.box, factor, dose, sha256=self.sha256, roll=face.roll, landmarks=landmarks
        )


def describe(db: Connection, study: Path, file: str, label_box: str | None) -> Photo:
    """The file's case with this box in its label or, with none given, its first."""
    rows = reading.cases_of_file(db, file) or reading.cases_of_file(db, identify(db, file))
    row = next((row for row in rows if label_box in (None, row["box"])), None)
    if row is None:
        raise (
            unknown("box", label_box, [one["box"] or "" for one in rows])
            if rows and label_box
            else unknown("photo", file, [])
        )

    def result_of(step: steps.StoredStep) -> Result | None:
        found = reading.result_of(db, step, row["id"])
        return results.from_row(db, found) if found else None

    measured = {name: result for name, step in steps.measures(db).items() if (result := result_of(step))}
    attributes = {name: value for result in measured.values() for name, value in result.attributes.items()}
    for label_id in reading.label_ids_of(db, row["id"]):
        attributes |= _prefixed("label", label_values.read_row(db, label_id))
    answers = {}
    for provider in steps.providers(db):
        if answer := result_of(provider):
            answers[provider.name] = answer
            if provider.current:
                attributes |= _prefixed(provider.name, answer.attributes)
    corrected = {name: value for _, name, value in corrections.attributes(db, row["id"])}
    missing = {name: reason for result in measured.values() for name, reason in result.missing.items()}
    same = (
        "file",
        "subject",
        "age_low",
        "age_high",
        "outcome",
        "reason",
        "sha256",
        "measure_outcome",
        "measure_reason",
    )
    return Photo(
        **{name: row[name] for name in same},
        path=row["path"] and mover(db, study)(Path(os.fsdecode(row["folder"]))) / os.fsdecode(row["path"]),
        box=measured[DETECT].box if DETECT in measured else None,
        attributes=attributes | corrected,
        missing={name: reason for name, reason in missing.items() if name not in corrected},
        answers=answers,
        faces=results.faces(db, row["image_id"]),
        detection=measured.get(DETECT),
    )


def _prefixed(source: str, attributes: dict[str, Value]) -> dict[str, Value]:
    return {f"{source}.{name}": value for name, value in attributes.items()}
