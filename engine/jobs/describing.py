"""Adding, changing and removing a described flag. This works from stored vectors, and opens no photo."""

import math
import re
from collections.abc import Mapping
from pathlib import Path

from ageaudit.db import corrections, descriptions, results, steps, values, work
from ageaudit.db.connection import Connection, transaction
from ageaudit.db.descriptions import Description
from ageaudit.engine.errors import AuditError, unknown
from ageaudit.engine.jobs import versioning
from ageaudit.engine.jobs.job import holding
from ageaudit.engine.sources.settling import steps_changed
from ageaudit.engine.steps.measures.appearance import APPEARANCE, Appearance
from ageaudit.engine.steps.measures.described import Described
from ageaudit.engine.steps.measures.embedding import EMBEDDING
from ageaudit.engine.text import printable
from ageaudit.engine.vision.models import Setup

LONGEST_TEXT = 200
"""Characters. The model reads about 50 words, and would silently ignore the rest."""


def attribute_name(name: str) -> str:
    short = name.removeprefix(f"{APPEARANCE}.")
    if not re.fullmatch(r"[a-z][a-z0-9_]{0,39}", short):
        raise AuditError(
            f"A flag cannot be called `{printable(name)}`.",
            "Use small letters, digits and `_`, as in `face_paint`.",
        )
    full = f"{APPEARANCE}.{short}"
    if any(attribute.name == full for attribute in Appearance.attributes):
        raise AuditError(f"`{full}` is built in.", "Give your own flag another name.")
    return full


def describe(study: Path, name: str, text: str | None, cut: float | None, models: Path | None) -> None:
    """Add the flag, or change its text or its cut."""
    name = attribute_name(name)
    if cut is not None and not (math.isfinite(cut) and -1 <= cut <= 1):
        raise AuditError(f"The cut cannot be {cut:g}.", "Scores lie between -1 and 1, and most near 0.")
    cut = None if cut is None else float(cut)  # With numpy's numbers, the flags would be stored as bytes.
    with holding(study) as db:
        measures = steps.measures(db)
        if text is not None and (EMBEDDING not in measures or results.lacks_data(db, measures[EMBEDDING].id)):
            raise AuditError(
                "The study holds no vectors of its faces.", "Run `ageaudit run --appearance` first."
            )
        description = _description(db, name, text, cut, models)
        step = Described(name, Setup(None, None), *description[1:])
        fingerprint = versioning.with_needs(step, {one.name: one.fingerprint for one in measures.values()})
        with transaction(db):
            descriptions.save(db, description)
            step_id = steps.save(db, "measure", name, name, fingerprint)
            if text is None:
                _flag_again(db, step, step_id)
            else:
                _score_again(db, step, step_id, {need: measures[need].id for need in step.needs})
            versioning.declare(db, "", step.declared())
            steps_changed(db)


def _score_again(db: Connection, step: Described, step_id: int, needs: Mapping[str, int]) -> None:
    results.delete_of_step(db, step_id)
    for known in work.all_needed_results(db, needs):
        results.save(db, step_id, "target_id", {target: step.judge(one) for target, one in known.items()})


def _flag_again(db: Connection, step: Described, step_id: int) -> None:
    """Only the cut has moved, so the stored scores will do."""
    flags = {result_id: step.flag(score) for result_id, score in descriptions.scores(db, step_id)}
    values.delete(db, step_id, "IS NOT NULL", [])
    values.write_rows(db, step_id, flags)


def _description(
    db: Connection, name: str, text: str | None, cut: float | None, models: Path | None
) -> Description:
    from ageaudit.engine.vision.appearance import files
    from ageaudit.engine.vision.appearance.attributes import DEFAULT_CUT, direction

    earlier = descriptions.current(db)
    if text is None:
        if name not in earlier:
            raise unknown("described flag", name, earlier)
        return earlier[name]._replace(cut=earlier[name].cut if cut is None else cut)
    text = printable(" ".join(text.split()))
    if len(text) > LONGEST_TEXT:
        raise AuditError(
            "The description is too long.", f"Keep it to one phrase, under {LONGEST_TEXT} characters."
        )
    along = (
        descriptions.direction_of(db, text) or direction(text, files.require(models)).astype("<f4").tobytes()
    )
    return Description(name, text, along, DEFAULT_CUT if cut is None else cut)


def remove(study: Path, name: str) -> None:
    name = attribute_name(name)
    with holding(study) as db, transaction(db):
        if name not in descriptions.current(db):
            raise unknown("described flag", name, descriptions.current(db))
        descriptions.remove(db, name)
        corrections.delete_of_attribute(db, name)
        step_id = steps.measures(db)[name].id
        results.delete_of_step(db, step_id)
        steps.delete(db, step_id)
        steps_changed(db)


def drop_vectors(study: Path) -> int:
    """Overwrite and delete the heads' vectors and the photos' hashes. Returns how many vectors there were."""
    with holding(study) as db:
        embedding, image = (steps.measures(db).get(name) for name in (EMBEDDING, "image"))
        with transaction(db, overwrite_deleted=True):
            dropped = results.drop_data(db, embedding.id) if embedding else 0
            if image:  # A perceptual hash holds a coarse outline of its photo.
                results.drop_data(db, image.id)
            steps_changed(db)
        db.execute("VACUUM")  # Pages that were freed earlier may hold vectors too.
    return dropped
