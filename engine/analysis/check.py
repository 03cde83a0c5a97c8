"""A pass or fail for pipelines. What the data cannot show does not pass."""

import math
from collections.abc import Sequence

import numpy as np
import pandas as pd

from ageaudit.engine.analysis.accuracy import ROUNDING
from ageaudit.engine.analysis.gate import (
    MOST_UNANSWERED,
    is_minor,
    oldest_minors,
    passed,
    percent,
    sides,
    valid_threshold,
)
from ageaudit.engine.analysis.intervals import subjects_for_rate
from ageaudit.engine.errors import AuditError
from ageaudit.engine.text import counted

COLUMNS = ("check", "value", "limit", "passed", "reason")


def check(
    cases: pd.DataFrame,
    *,
    pending: int,
    changed: Sequence[str] = (),
    max_mae: float | None = None,
    threshold: float | None = None,
    max_minors_passed: float | None = None,
    max_unanswered: float = MOST_UNANSWERED,
    legal_age: int = 18,
) -> pd.DataFrame:
    """A row for each limit. `changed` names the provider's files that are no longer as they were."""
    if (threshold is None) != (max_minors_passed is None):
        raise AuditError(
            "A threshold and a limit on minors passed go together.",
            "Give both, such as --threshold 25 --max-minors-passed 0.05.",
        )
    rows = [
        ("pending", pending, 0, pending == 0, f"{counted(pending, 'photo')} still to be asked about"),
        _unanswered("unanswered", cases, _share(max_unanswered, "photos with no estimate")),
    ]
    # A provider could otherwise pass by declining just the few photos that matter.
    minors = cases[is_minor(cases, legal_age)]
    if 0 < len(minors) < len(cases):
        rows.append(_unanswered("unanswered_minors", minors, max_unanswered))
    if threshold is not None and 0 < len(oldest := oldest_minors(cases, legal_age)) < len(minors):
        rows.append(_unanswered("unanswered_oldest", oldest, max_unanswered))
    if changed:
        reason = f"{', '.join(changed)} changed after these answers were given; `ageaudit run` asks again"
        rows.append(("unchanged", len(changed), 0, False, reason))
    if max_mae is not None:
        rows.append(_mae(cases, max_mae))
    if threshold is not None and max_minors_passed is not None:
        limit = _share(max_minors_passed, "minors passed")
        rows.append(_minors_passed(cases, valid_threshold(threshold), limit, legal_age))
    return pd.DataFrame(rows, columns=COLUMNS)


Row = tuple[str, float, float, bool, str]


def _share(limit: float, what: str) -> float:
    if not 0 <= limit <= 1:
        raise AuditError(f"The limit on {what} cannot be {limit:g}.", "Give a share from 0 to 1: 5% is 0.05.")
    return limit


def _unanswered(name: str, cases: pd.DataFrame, limit: float) -> Row:
    if cases.empty:
        return name, math.nan, limit, False, "there are no photos to judge"
    count = int(cases["estimate"].isna().sum())
    share = count / len(cases)
    reason = f"no estimate for {count:,} of {counted(len(cases), 'photo')}"
    return name, share, limit, share <= limit and count < len(cases), reason


def _mae(cases: pd.DataFrame, limit: float) -> Row:
    if not 0 <= limit < math.inf:
        raise AuditError(f"The limit on the MAE cannot be {limit:g}.", "Give 0 or more years.")
    known = cases["estimate"].notna()
    if not known.any():
        return "mae", math.nan, limit, False, "no photo has an estimate"
    # The distance to a range is only a lower bound, which proves nothing: take its far end, birthday and all.
    ranged = cases["age"].isna()
    far = np.maximum(cases["estimate"] - cases["age_low"], cases["age_high"] + ranged - cases["estimate"])
    mae = float(far.mean())
    reason = f"over {counted(int(known.sum()), 'photo')}"
    if (ranged & known).any():
        reason += f"; ages given as ranges put it between {cases['absolute'].mean():.2f} and {mae:.2f}"
    return "mae", mae, limit, mae <= limit + ROUNDING, reason


def _minors_passed(cases: pd.DataFrame, threshold: float, limit: float, legal_age: int) -> Row:
    rate = passed(sides(cases, legal_age).oldest, threshold)
    if not rate.n:
        return "minors_passed", math.nan, limit, False, f"no photo at age {legal_age - 1} has an estimate"
    reason = (
        f"the upper bound at age {legal_age - 1}, where a threshold of {threshold:g} passes "
        f"{percent(rate.value)} of {counted(rate.n, 'photo')} from {counted(rate.subjects, 'subject')}"
    )
    if 0 < limit < 1 and rate.subjects < subjects_for_rate(limit):
        reason += f"; showing this limit takes at least {subjects_for_rate(limit):,}"
    return "minors_passed", rate.high, limit, rate.high <= limit, reason
