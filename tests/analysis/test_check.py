import numpy as np
import pytest
import scipy

from ageaudit.engine.errors import AuditError
from ageaudit.engine.tables.shared.verdicts import Omissions
from tests.support.frames import cases_of
from tests.support.tables import check, safe_threshold

GATE = {"threshold": 25, "max_minors_passed": 0.05}


def audit(ages=(), estimates=(), subjects=None):
    """A hundred 17-year-olds and twenty adults, all two years off, and then the photos given."""
    if subjects is not None:
        subjects = [*range(1000, 1120), *subjects]
    return cases_of([17] * 100 + [30] * 20 + list(ages), [19] * 100 + [32] * 20 + list(estimates), subjects)


GOOD = audit()


def broken(cases, **limits):
    table = check(cases, **limits)
    return table.loc[~table["passed"], "check"].tolist()


def row(name, cases, **limits):
    return check(cases, **limits).set_index("check").loc[name]


def test_each_limit_fails_alone():
    assert broken(GOOD, max_mae=2, **GATE) == []
    assert broken(GOOD, max_mae=1.99, **GATE) == ["mae"]
    assert broken(GOOD, threshold=19, max_minors_passed=0.05) == ["minors_passed"]
    assert broken(cases_of([17] * 100, [19] * 95 + [None] * 5)) == []
    assert broken(cases_of([17] * 100, [19] * 94 + [None] * 6)) == ["unanswered"]


@pytest.mark.parametrize(
    ("name", "omissions"),
    [
        ("pending", Omissions(pending=1)),
        ("failed", Omissions(failed=1)),
        ("not_asked", Omissions(not_asked=1)),
        ("lost_photos", Omissions(lost={"missing": 1})),
        ("ambiguous", Omissions(ambiguous={"conflict": 4, "many_faces": 3})),
        ("unchanged", Omissions(changed=["model.py"])),
    ],
)
def test_an_incomplete_audit_gets_no_pass_and_no_threshold(name, omissions):
    assert broken(GOOD, omissions=omissions, **GATE) == [name]
    assert np.isnan(safe_threshold(GOOD, omissions=omissions)["threshold"][0])
    assert safe_threshold(GOOD, omissions=Omissions(ambiguous={"many_faces": 6}))["threshold"][0] == 20


@pytest.mark.parametrize("cases", [GOOD[:0], cases_of([17], [None])])
def test_no_data_never_passes(cases):
    limits = {"max_mae": 100, "threshold": 25, "max_minors_passed": 1, "max_unanswered": 1}
    assert broken(cases, **limits) == ["unanswered", "mae", "adults_passed", "minors_passed"]


def test_toddlers_cannot_carry_the_gate():
    cases = cases_of([30] * 20 + [2] * 1000 + [17] * 10, [32] * 20 + [2] * 1000 + [18] * 10)
    assert broken(cases, **GATE) == broken(cases[:1020], **GATE) == ["minors_passed"]
    assert "at least 72" in row("minors_passed", cases, **GATE)["reason"]


@pytest.mark.parametrize(
    ("ages", "estimates", "subjects", "rate"),
    [
        ([13, 14, 15, 16] * 50, [26] * 80 + [11] * 120, None, 0.4),
        ([14] * 50 + [15] * 2000, [26] * 5 + [12] * 2045, None, 0.1),
        ([(13, 17)] * 50, [26] * 10 + [12] * 40, None, 0.2),
        ([(10, 19)] * 50, [26] * 20 + [12] * 30, None, 0.4),
        ([9] * 3, [26, 7, 7], None, 1 / 3),
        ([15] * 504, [26] * 4 + [12] * 500, [1, 2, 3, 4] + [5] * 500, 0.8),
    ],
    ids=[
        "all teens",
        "beside a crowded year",
        "a range label",
        "a straddling range",
        "a thin year",
        "beside one person's photos",
    ],
)
def test_any_younger_band_over_the_limit_fails(ages, estimates, subjects, rate):
    cases = audit(ages, estimates, subjects)
    assert broken(cases, **GATE) == ["younger_passed"]
    assert row("younger_passed", cases, **GATE)["value"] == pytest.approx(rate)
    assert safe_threshold(cases)["threshold"][0] == 27


def test_a_younger_band_at_the_limit_passes_unless_it_was_declined():
    assert broken(audit([16] * 100, [26] * 5 + [14] * 95), **GATE) == []
    declined = audit([5] * 2000 + [15] * 40, [7] * 2000 + [None] * 20 + [13] * 20)
    assert broken(declined, **GATE) == ["unanswered_younger"]


AGES = np.repeat(np.arange(8, 41), 200)
NOISE = np.random.default_rng(0).normal(0, 1, len(AGES))


@pytest.mark.parametrize("oldest", [17, 20, 40])
@pytest.mark.parametrize(
    "estimates",
    [10 + NOISE, np.where(np.arange(len(AGES)) % 100, 10 + NOISE, 30), np.minimum(AGES + 2 * NOISE, 17.5)],
    ids=["constant", "nearly constant", "capped"],
)
def test_a_gate_that_lets_no_adult_through_fails(estimates, oldest):
    cases = cases_of(AGES, estimates)[oldest >= AGES]
    assert broken(cases, **GATE) == ["adults_passed"]
    assert np.isnan(safe_threshold(cases)["threshold"][0])


def test_minors_alone_can_pass_when_something_shows_that_adults_would():
    everyone = cases_of(AGES, AGES + 2 * NOISE)
    minors = everyone[AGES < 18]
    assert minors["estimate"].max() < 25
    assert broken(minors, **GATE) == ["adults_passed"]
    assert broken(minors, all_cases=everyone, **GATE) == []
    assert broken(minors, threshold=21, max_minors_passed=0.05) == []


@pytest.mark.parametrize("estimates", [AGES >= 18, AGES / 40])
def test_decisions_and_scores_never_pass(estimates):
    assert broken(cases_of(AGES, estimates), max_mae=100) == ["estimates_are_ages"]
    assert broken(cases_of([0, 1] * 10, [0.4, 0.9] * 10), max_mae=1) == []


def test_the_recommended_threshold_is_the_lowest_that_check_passes():
    for seed in range(5):
        rng = np.random.default_rng(seed)
        cases = cases_of(AGES, AGES + rng.normal(0, 2, len(AGES)) + (AGES == 14) * 2 * seed)
        passing = [t for t in range(18, 32) if not broken(cases, threshold=t, max_minors_passed=0.05)]
        assert safe_threshold(cases)["threshold"][0] == passing[0]


def test_the_mae_is_judged_on_its_upper_bound():
    errors = np.random.default_rng(0).uniform(0, 4, 400)
    cases = cases_of([20] * 400, 20 + errors)
    high = scipy.stats.ttest_1samp(errors, 0).confidence_interval().high
    assert row("mae", cases, max_mae=3)["value"] == pytest.approx(high, abs=0.01)
    assert broken(cases, max_mae=errors.mean() + 0.05) == ["mae"]
    assert broken(cases[:1], max_mae=50) == broken(cases[:9], max_mae=50) == ["mae"]
    assert broken(cases.assign(subject=cases["subject"] % 9), max_mae=50) == ["mae"]
    assert broken(cases[:10], max_mae=50) == []


def test_a_lower_bound_from_range_labels_does_not_pass():
    cases = cases_of([(3, 9)] * 10, [4, 9] * 5)
    assert broken(cases, max_mae=1) == ["mae"]
    assert broken(cases, max_mae=6) == []
    assert "between 0.00 and 6.00" in row("mae", cases, max_mae=1)["reason"]


def test_photos_without_ids_are_not_called_people():
    for cases in (GOOD, GOOD[:5]):
        unnamed = cases.assign(has_subject=False)
        text = " ".join([*check(unnamed, max_mae=3, **GATE)["reason"], *safe_threshold(unnamed)["sentence"]])
        assert not any(word in text for word in ("people", "person", "subject"))
    assert "from 100 people" in safe_threshold(GOOD)["sentence"][0]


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
        check(GOOD, **limits)
