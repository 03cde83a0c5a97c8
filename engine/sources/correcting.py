"""Recording and undoing a user's corrections. They count before every source and every measure."""

import math
from collections.abc import Mapping, Sequence

from ageaudit.db import corrections, reading
from ageaudit.db.connection import Connection, Row, transaction
from ageaudit.engine.attributes import Value
from ageaudit.engine.errors import AuditError, unknown
from ageaudit.engine.ingest import cells
from ageaudit.engine.ingest.ages import parse_age
from ageaudit.engine.sources import settling
from ageaudit.engine.sources.names import identify
from ageaudit.engine.steps import registry
from ageaudit.engine.text import printable

_FLAGS = cells.FLAGS | {"1": True, "0": False}


def checked_age(given: float | str) -> dict[str, Value]:
    age = parse_age(str(given))
    if age.outcome != "ok" or age.age_low != age.age_high:
        raise AuditError(f"{cells.quoted(str(given))} is not one age.", "Give a number of years, such as 7.")
    return {corrections.AGE: float(age.age_low)}


def checked_value(name: str, given: Value, kinds: Mapping[str, str]) -> Value:
    """The value as its attribute holds it. `kinds` has the kind of each of the study's attributes."""
    measured = registry.measured_attributes()
    ours = [one for one in kinds if one in measured or one.startswith(("label.", "appearance."))]
    if name == corrections.AGE:
        raise AuditError("The age is not an attribute.", "Correct it with --age N.")
    if name in kinds and name not in ours:
        raise AuditError(f"{printable(name)} is part of a provider's answer, and cannot be corrected.")
    if name not in ours:
        raise unknown("attribute", name, ours)
    text = cells.clean(str(given))
    if kinds[name] == "flag":
        if cells.word(text) not in _FLAGS:
            raise AuditError(f"{printable(name)} cannot be {cells.quoted(text)}.", "Give yes or no.")
        return _FLAGS[cells.word(text)]
    if kinds[name] == "number":
        if not math.isfinite(cells.number(text)):
            raise AuditError(f"{printable(name)} cannot be {cells.quoted(text)}.", "Give a number.")
        return cells.number(text)
    levels = measured[name].levels if name in measured else ()
    if not text or (levels and cells.word(text) not in levels):
        raise unknown(f"level of {printable(name)}", text, levels)
    return cells.word(text) if levels else text


def correct(db: Connection, file: str, box: str | None, values: Mapping[str, Value], reason: str) -> str:
    """Record new values, by attribute or `age`. Returns the photo's name in the study."""
    case = _case(db, file, box)
    with transaction(db):
        corrections.add(db, case["id"], values, reason)
        _apply(db, list(values))
    return str(case["file"])


def undo(db: Connection, file: str, box: str | None) -> str:
    case = _case(db, file, box)
    with transaction(db):
        undone = corrections.remove(db, case["id"])
        if not undone:
            raise AuditError(f"{case['file']} has no correction.")
        _apply(db, undone)
    return str(case["file"])


def _case(db: Connection, file: str, box: str | None) -> Row:
    name = identify(db, file)
    cases = reading.cases_of_file(db, name)
    boxes = [case["box"] or "" for case in cases]
    if not cases:
        raise unknown("photo", file, [])
    if box is None and len(cases) > 1:
        raise AuditError(
            f"{name} has {len(cases)} labelled faces.", f"Name one with --box: {' or '.join(boxes)}."
        )
    if box is not None and box not in boxes:
        raise unknown("box", box, boxes)
    return cases[boxes.index(box) if box else 0]


def _apply(db: Connection, attributes: Sequence[str]) -> None:
    if corrections.AGE in attributes:
        settling.settle(db)
    else:
        settling.steps_changed(db)
