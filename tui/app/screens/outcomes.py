"""What Findings, and the tables under it, test."""

from typing import Any

from ageaudit.engine.cases.outcomes import OUTCOMES
from ageaudit.engine.cells import Row
from ageaudit.tui.app.drawing import forest_plot
from ageaudit.tui.app.options import CycleOption
from ageaudit.tui.app.table_model import TableModel
from ageaudit.tui.app.view import View

LABELS = {
    "absolute": "the error",
    "passed": "minors passed",
    "signed": "too old or young",
    "large": "errors > 5",
    "no_estimate": "no answer",
}
VERDICT_STYLES = {"found": "found", "ruled_out": "muted"}


def _possible(view: View) -> list[str]:
    return [name for name in LABELS if view.scale.is_age or not OUTCOMES[name].needs_ages]


def outcome_of(view: View) -> str:
    """The chosen outcome, or else the first that this provider allows."""
    possible = _possible(view)
    return view.outcome if view.outcome in possible else possible[0]


def outcome_options(view: View) -> dict[str, Any]:
    """The default outcome is left unnamed, so that the table that the job has cached is the one asked for."""
    outcome = outcome_of(view)
    return {
        "outcome": None if outcome == _possible(view)[0] else outcome,
        "threshold": view.threshold if outcome == "passed" else None,
        "legal_age": view.legal_age,
    }


OUTCOME = CycleOption(
    "o",
    "Test another outcome",
    lambda view: LABELS[outcome_of(view)],
    "outcome",
    lambda view, _: _possible(view),
)


def verdict_style(row: Row) -> str:
    """A finding that nearly repeats a stronger one is drawn fainter."""
    if row["verdict"] == "found" and not row.get("leads", True):
        return "near-copy"
    return VERDICT_STYLES.get(row["verdict"], "")


def with_forest_plot(model: TableModel) -> TableModel:
    spans = [(row["low"], row["effect"], row["high"]) for row in model.records]
    return model.with_column("effect", "forest", "lower".ljust(15) + "higher", forest_plot(spans), "")
