"""Which columns each table shows to a person, in the terminal, the app and the report alike."""

from dataclasses import dataclass

import pandas as pd

from ageaudit.engine.cases.groups import SKIN_TONE
from ageaudit.engine.cells import (
    Column,
    at_least,
    bound,
    chance,
    if_any,
    interval,
    number,
    out_of,
    percent,
    signed,
    text,
    unless_same,
    years,
)
from ageaudit.engine.export import records
from ageaudit.engine.text import printable
from ageaudit.engine.vision.factors import FACTORS

_PHOTOS, _SUBJECTS, _NOTE = number("n", "Photos"), number("subjects"), text("reason", "Note")
_EFFECT = (number("effect", form=signed), interval("low", "high", signed))
_ADJUSTED = unless_same("adjusted", "effect", signed)
_DOSE = Column("dose", "Dose", lambda row: FACTORS[row["factor"]].amount(row["dose"]), numeric=False)
_SPLIT = Column(
    "by", "By", lambda row: "face in photo" if row["by"] == SKIN_TONE else row["by"], numeric=False
)

# Keyed by the method of `Study` that returns the table.
TABLES: dict[str, tuple[Column, ...]] = {
    "status": (text("stage"), text("outcome"), number("count")),
    "outcomes": (text("file"), text("stage"), text("outcome"), text("reason")),
    "exclusions": (text("file"), text("reason"), text("made", "Made (UTC)")),
    "versions": (text("name"), text("spec"), text("current"), text("added", "Added (UTC)")),
    "sources": (
        text("kind"), text("path"), number("rows"), text("providers"), text("status"),
        text("changed", "Changed since"),
    ),
    "photos": (text("file"), text("box"), text("subject"), number("age"), text("outcome")),
    "attributes": (
        text("attribute"), text("unit"), _PHOTOS, number("missing"),
        number("lowest"), number("median"), number("highest"), text("levels"), text("meaning"),
    ),
    "accuracy": (
        text("group"), _PHOTOS, _SUBJECTS, at_least("mae", "MAE"), interval("mae_low", "mae_high", years),
        number("bias", form=signed), number("within_1", "Within 1", percent),
        number("within_3", "Within 3", percent), number("within_5", "Within 5", percent),
        at_least("balanced_mae", "Age-balanced"), number("range_holds", form=percent), number("no_estimate"),
    ),
    "histogram": (interval("low", "high", str, "Error, years"), _PHOTOS, number("share", form=percent)),
    "correlations": (
        text("age"), text("attribute"), _PHOTOS, _SUBJECTS, number("r", "r", signed),
        text("strength"), text("fragile"), _NOTE,
    ),
    "correlation_summary": (
        text("age"), _PHOTOS, number("strong_positive", "Strong +"), number("strong_negative", "Strong -"),
        number("mild_positive", "Mild +"), number("mild_negative", "Mild -"), number("fragile"),
        number("lowest", form=signed), number("median", form=signed), number("highest", form=signed),
    ),
    "outliers": (
        text("file"), text("box"), text("subject"), number("age"), number("estimate"),
        number("error", form=signed),
        number("absolute", form=years), number("value"),
        number("influence", "Change in r", "{:+z.3f}".format),
    ),
    "unanswered": (text("file"), text("subject"), number("age")),
    "findings": (
        text("attribute"), text("shape"), *_EFFECT, number("q", "q", chance), text("verdict"), _SUBJECTS,
        _ADJUSTED, text("stands_in_for"),
    ),
    "effect_by_age": (text("group", "Ages"), *_EFFECT, _PHOTOS, _SUBJECTS, _NOTE),
    "strong_cells": (
        text("age"), text("attribute"), _PHOTOS, number("r", "r", signed), text("survives"),
        text("reason", "Why"),
    ),
    "slices": (
        text("slice"), text("verdict"), *_EFFECT, number("n", "Held-out photos"), _SUBJECTS,
        number("mae", "MAE", years), number("q", "q", chance),
    ),
    "whatif": (
        _SPLIT, text("group"), _PHOTOS, number("lost_share", "Lost", percent),
        interval("lost_low", "lost_high", percent), number("mae_before", "MAE before", years),
        number("mae_after", "MAE after", years),
    ),
    "coverage": (
        text("group"), _PHOTOS, number("share", form=percent), _SUBJECTS, number("no_estimate"),
        number("margin", "MAE ±", years), text("thin"), number("more_subjects"),
    ),
    "gate": (
        text("group"), number("threshold"), out_of("minors_passed", "minors", "Minors passed"),
        number("passed_rate", "Rate", percent), bound("passed_high"),
        out_of("oldest_passed", "oldest", "Oldest passed"),
        number("oldest_rate", "Rate", percent, glued=True), bound("oldest_high"),
        out_of("adults_challenged", "adults", "Adults challenged"),
        number("challenged_rate", "Rate", percent, glued=True),
        bound("challenged_high"),
    ),
    "safe_threshold": (text("group"), number("threshold"), text("sentence", "Finding")),
    "compare": (
        text("group"), _PHOTOS, at_least("mae_a", "MAE A"), at_least("mae_b", "MAE B"),
        number("mae_difference", "A minus B", signed), interval("low", "high", signed),
        text("better", "Lower MAE"),
        interval("lowest_a", "highest_a", "{:.3g}".format, "Estimates of A"),
        interval("lowest_b", "highest_b", "{:.3g}".format, "Estimates of B"),
        if_any("only_a", "Only A answered"), if_any("only_b", "Only B answered"),
    ),
    "compare_gates": (
        number("challenged_rate", "Adults challenged", percent),
        number("passed_rate_a", "Minors passed A", percent),
        number("passed_rate_b", "Minors passed B", percent),
        number("oldest_rate_a", "Oldest A", percent), number("oldest_rate_b", "Oldest B", percent), _NOTE,
    ),
    "dose_response": (
        text("factor"), _DOSE, _PHOTOS, number("shift", form=signed), interval("low", "high", signed),
        number("moved", "Moves by", years), number("error_change", form=signed),
        out_of("lost", "asked", "Faces lost"), out_of("crossed", "minors", "Minors made adult"),
        if_any("failed", "Failed calls"),
    ),
    "stressed": (
        text("file"), text("subject"), number("age"), number("control", "Untouched"),
        number("estimate", "Degraded"), number("shift", form=signed), text("outcome"),
    ),
    "tolerance": (
        text("factor"), number("tolerated"), text("unit"), text("attribute"),
        text("verdict", "Finding"), text("experiment"),
    ),
    "check": (text("check"), number("value"), number("limit"), text("passed"), _NOTE),
}  # fmt: skip


@dataclass(frozen=True)
class Shown:
    """A table as text that is safe to print. `rows` are in the frame's order."""

    columns: list[Column]
    rows: list[list[str]]


def shown(name: str, table: pd.DataFrame) -> Shown:
    """Columns that would be blank throughout are left out, and so is the provider when there is only one."""
    columns = [column for column in TABLES[name] if column.key in table]
    if "provider" in table and table["provider"].nunique() > 1:
        columns.insert(0, text("provider"))
    if name == "photos":
        estimates = [key for key in table.columns if key.endswith(".estimate")]
        columns += [*(number(key, printable(key)) for key in estimates), _NOTE]
    rows = list(records(table))
    cells = [(column, [column.show(row) for row in rows]) for column in columns]
    kept = [(column, values) for column, values in cells if any(values) or not rows]
    return Shown(
        [column for column, _ in kept], [list(row) for row in zip(*(v for _, v in kept), strict=True)]
    )
