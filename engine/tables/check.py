"""A pass or fail for pipelines. What the data cannot show does not pass."""

import math

import numpy as np
import pandas as pd

from ageaudit.engine.cases.frame import answered, counted_subjects
from ageaudit.engine.cases.minors import valid_threshold
from ageaudit.engine.errors import AuditError
from ageaudit.engine.stats.arrays import ROUNDING
from ageaudit.engine.stats.intervals import FEW_SUBJECTS, mae_interval
from ageaudit.engine.tables.shared.gate_rules import GateRules, unanswered_verdicts
from ageaudit.engine.tables.shared.verdicts import (
    MOST_UNANSWERED,
    NO_OMISSIONS,
    Omissions,
    Verdict,
    selection_notes,
    study_verdicts,
    valid_share,
)
from ageaudit.engine.text import counted


def check(
    cases: pd.DataFrame,
    *,
    all_cases: pd.DataFrame | None = None,
    omissions: Omissions = NO_OMISSIONS,
    max_mae: float | None = None,
    threshold: float | None = None,
    max_minors_passed: float | None = None,
    max_unanswered: float = MOST_UNANSWERED,
    legal_age: int = 18,
) -> pd.DataFrame:
    """A row for each rule. Where `cases` are filtered, `all_cases` are the provider's cases before that."""
    if (threshold is None) != (max_minors_passed is None):
        raise AuditError(
            "A threshold and a limit on minors passed go together.",
            "Give both, such as --threshold 25 --max-minors-passed 0.05.",
        )
    valid_share(max_unanswered, "photos with no estimate")
    all_cases = cases if all_cases is None else all_cases
    verdicts = [
        *study_verdicts(all_cases, omissions, max_unanswered),
        *selection_notes(omissions),
        *unanswered_verdicts(cases, max_unanswered, legal_age, as_gate=threshold is not None),
    ]
    if max_mae is not None:
        verdicts.append(_mae(answered(cases), max_mae))
    if threshold is not None and max_minors_passed is not None:
        rules = GateRules(cases, all_cases, legal_age, valid_share(max_minors_passed, "minors passed"))
        verdicts += rules.verdicts(valid_threshold(threshold))
    return pd.DataFrame(verdicts)


def _mae(cases: pd.DataFrame, limit: float) -> Verdict:
    """The upper bound of the MAE's interval is within the limit."""
    if not 0 <= limit < math.inf:
        raise AuditError(f"The limit on the MAE cannot be {limit:g}.", "Give 0 or more years.")
    if cases.empty:
        return Verdict("mae", math.nan, limit, False, "no photo has an estimate")
    # The distance to a range is only a lower bound, which proves nothing: take its far end, birthday and all.
    ranged = cases["age"].isna()
    far = np.maximum(cases["estimate"] - cases["age_low"], cases["age_high"] + ranged - cases["estimate"])
    mae = mae_interval(far, cases["subject"])
    size = f"between {cases['absolute'].mean():.2f} and" if ranged.any() else "of"
    found = f"an MAE {size} {mae.value:.2f} over {counted(mae.n, 'photo')}"
    if ranged.any():
        found += " with ages given as ranges"
    if mae.subjects < FEW_SUBJECTS:
        needed = counted_subjects(FEW_SUBJECTS, cases["has_subject"])
        return Verdict("mae", math.nan, limit, False, f"{found}; an upper bound takes at least {needed}")
    return Verdict("mae", mae.high, limit, mae.high <= limit + ROUNDING, f"the upper bound of {found}")
