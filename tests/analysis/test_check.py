import numpy as np
import pytest

from ageaudit.engine.analysis.check import check
from ageaudit.engine.errors import AuditError
from tests.support.frames import cases_of

GOOD = cases_of([17] * 100, [19] * 100)
GATE = {"threshold": 25, "max_minors_passed": 0.05}


def broken(cases, pending=0, **limits):
    table = check(cases, pending=pending, **limits)
    return table.loc[~table["passed"], "check"].tolist()


def test_each_limit_fails_alone():
    assert broken(GOOD, max_mae=2, **GATE) == []
    assert broken(GOOD, max_mae=1.99, **GATE) == ["mae"]
    assert broken(GOOD, threshold=19, max_minors_passed=0.05) == ["minors_passed"]
    assert broken(GOOD, pending=1) == ["pending"]
    assert broken(cases_of([17] * 100, [19] * 95 + [None] * 5)) == []
    assert broken(cases_of([17] * 100, [19] * 94 + [None] * 6)) == ["unanswered"]


@pytest.mark.parametrize("cases", [GOOD[:0], cases_of([17], [None])])
def test_no_data_never_passes(cases):
    limits = {"max_mae": 100, "threshold": 25, "max_minors_passed": 1, "max_unanswered": 1}
    assert broken(cases, **limits) == ["unanswered", "mae", "minors_passed"]


def test_toddlers_cannot_carry_the_gate():
    cases = cases_of([2] * 1000 + [17] * 10, [2] * 1000 + [17] * 10)
    assert broken(cases, **GATE) == broken(cases[:1000], **GATE) == ["minors_passed"]
    assert "at least 72" in check(cases, pending=0, **GATE)["reason"].iloc[-1]


def test_a_lower_bound_from_range_labels_does_not_pass():
    cases = cases_of([(3, 9)] * 2, [3, 8])
    assert broken(cases, max_mae=1) == ["mae"]
    assert broken(cases, max_mae=6) == []
    assert "between 0.00 and 6.00" in check(cases, pending=0, max_mae=1)["reason"].iloc[-1]


@pytest.mark.parametrize(
    "limits",
    [
        {"threshold": 25},
        {"max_minors_passed": 0.05},
        {"threshold": 25, "max_minors_passed": 5},
        {"threshold": np.nan, "max_minors_passed": 0.05},
        {"max_mae": np.nan},
        {"max_unanswered": 5},
    ],
)
def test_a_limit_that_means_nothing_is_refused(limits):
    with pytest.raises(AuditError):
        check(GOOD, pending=0, **limits)
