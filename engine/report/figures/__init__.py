"""Every figure of the report. A new one is a function, and a line here.

Each function draws what its tables say of a cohort, and returns None where they hold nothing to draw.
Call it, and save what it returns, inside `drawing.style()`.
"""

from collections.abc import Callable

from matplotlib.figure import Figure

from ageaudit.engine.report.audit import Audit, Cohort
from ageaudit.engine.report.figures import accuracy, effects, gate, paper

Draw = Callable[[Audit, Cohort], Figure | None]

FIGURES: dict[str, Draw] = {
    "estimate_against_age": accuracy.estimate_against_age,
    "error_by_age": accuracy.error_by_age,
    "rates_by_age": gate.rates_by_age,
    "rates_by_threshold": gate.rates_by_threshold,
    "tradeoff": gate.tradeoff,
    "stress_curves": effects.stress_curves,
    # These show one provider: the cohort's first.
    "leading_effects": effects.leading_effects,
    "error_histogram": paper.error_histogram,
    "correlations_by_age": paper.correlations_by_age,
    "strongest_correlations": paper.strongest_correlations,
}
