"""What a report says about the appearance model, and about the flags that the auditor described."""

from dataclasses import dataclass
from pathlib import Path

from ageaudit.db import descriptions, steps
from ageaudit.db.study_file import connect
from ageaudit.engine.steps.measures.appearance import APPEARANCE
from ageaudit.engine.steps.measures.embedding import EMBEDDING

NOT_MEASURED = (
    "The audit did not measure glasses, facial hair, make-up, hair, expression or occlusion for itself, "
    "so it may miss their effects."
)


@dataclass(frozen=True)
class AppearanceRecord:
    model: str | None
    """The model's name and revision, if the study used it."""
    was_skipped: bool
    """Whether the photos were measured, but not for appearance."""
    kept: int
    """How many described flags are in use."""
    tried: int
    """How many descriptions were ever tried. The same text with another cut counts again."""


def read_appearance(study: Path) -> AppearanceRecord:
    with connect(study) as db:
        measures, described = steps.measures(db), descriptions.current(db)
        return AppearanceRecord(
            model=measures[EMBEDDING].fingerprint.get("model") if EMBEDDING in measures else None,
            was_skipped=bool(measures) and APPEARANCE not in measures,
            kept=len(described),
            tried=len(described) + descriptions.count_discarded(db),
        )
