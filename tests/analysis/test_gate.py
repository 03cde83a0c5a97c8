import numpy as np
import pytest
from statsmodels.stats.proportion import proportion_confint

from ageaudit.engine.errors import AuditError
from tests.support.frames import afad, cases_of
from tests.support.tables import check, gate, safe_threshold

CASES = cases_of(
    [3, 17, 17.9, 17, 18, 30, 30, (3, 9), (10, 19), (20, 29), (15, 18)],
    [4, 21, 20.9, None, 20.9, 21, None, 25, 30, 10, 30],
)


def test_every_photo_is_counted_once():
    row = gate(CASES, thresholds=[21]).iloc[0]
    assert row[["minors", "minors_passed", "oldest", "oldest_passed"]].tolist() == [4, 2, 2, 1]
    assert row[["adults", "adults_challenged"]].tolist() == [3, 2]
    assert row[["no_estimate", "minors_no_estimate", "straddling"]].tolist() == [2, 1, 2]


def test_by_age_leads_with_the_oldest_minors():
    table = gate(CASES, thresholds=[21], by="age")
    assert table["group"].tolist() == [17, "3-9", 3, "10-19", "15-18", 18, "20-29", 30]
    assert table["minors_passed"].tolist() == [1, 1, 0, 0, 0, 0, 0, 0]


def test_default_thresholds_follow_the_legal_age():
    table = gate(CASES, legal_age=21)
    assert table["threshold"].tolist() == list(range(21, 34))
    assert table["minors"][0] == 7


@pytest.mark.parametrize(
    ("age", "rate", "reason"), [(30, "passed_rate", "no minors"), (17, "challenged_rate", "no adults")]
)
def test_an_empty_side_has_no_rate(age, rate, reason):
    row = gate(cases_of([age], [20])).iloc[0]
    assert np.isnan(row[rate]) and row["reason"] == reason


def test_published_estimates_against_plain_counts(data):
    cases, _ = afad(data)
    for row in gate(cases, thresholds=[18, 25], by="label.gender").itertuples():
        own = cases[cases["label.gender"] == row.group]
        passed, challenged = (
            own[own.age < 18].estimate >= row.threshold,
            own[own.age >= 18].estimate < row.threshold,
        )
        assert (row.minors_passed, row.adults_challenged) == (passed.sum(), challenged.sum())
        exact = proportion_confint(passed.sum(), len(passed), method="beta")
        assert (row.passed_low, row.passed_high) == pytest.approx(exact)


def test_the_safe_threshold_is_the_lowest_whose_bound_meets_the_target():
    estimates = np.random.default_rng(0).normal(19, 3, 500)
    cases = cases_of([17] * 500 + [2] * 5000 + [30, 30], [*estimates, *[2] * 5000, 20, 40])
    bounds = {t: proportion_confint((estimates >= t).sum(), 500, method="beta")[1] for t in range(18, 40)}
    row = safe_threshold(cases).iloc[0]
    assert row["threshold"] == min(t for t, bound in bounds.items() if bound <= 0.05)
    assert row["oldest_high"] == pytest.approx(bounds[row["threshold"]])
    assert "challenges 50% of adults" in row["sentence"]


def test_too_few_subjects_give_no_threshold_however_many_photos():
    def row(subjects):
        return safe_threshold(
            cases_of([17] * 720 + [30] * 10, [15] * 720 + [33] * 10, np.arange(730) % subjects)
        ).iloc[0]

    assert row(72)["threshold"] == 18
    assert np.isnan(row(71)["threshold"])
    assert row(71)["subjects_needed"] == 72 and "at least 72" in row(71)["sentence"]


def test_bad_options_are_refused():
    for options in ({"legal_age": 0}, {"thresholds": [np.nan]}, {"thresholds": [-1]}):
        with pytest.raises(AuditError):
            gate(CASES, **options)
    with pytest.raises(AuditError, match="between 0 and 1"):
        safe_threshold(CASES, target=5)


def test_declined_photos_cannot_buy_a_threshold_or_a_pass():
    cases = cases_of(
        [17] * 300 + [12] * 3000 + [30] * 3000, [16] * 200 + [None] * 100 + [13] * 3000 + [31] * 3000
    )
    row = safe_threshold(cases).iloc[0]
    assert np.isnan(row["threshold"])
    assert "No estimate for 100 of 300 photos at age 17" in row["sentence"]
    verdicts = check(cases, threshold=18, max_minors_passed=0.05)
    assert verdicts.loc[~verdicts["passed"], "check"].tolist() == ["unanswered_oldest"]


def test_each_group_gets_its_own_threshold_and_a_younger_age_can_raise_it():
    cases = cases_of(
        [17] * 200 + [15] * 10 + [50] * 10,
        [19] * 100 + [23] * 100 + [26] * 10 + [45] * 10,
        label_sex=["f"] * 100 + ["m"] * 120,
    )
    table = safe_threshold(cases, by="label.sex")
    assert table[["group", "threshold"]].to_numpy().tolist() == [["f", 20], ["m", 27]]
    assert table["sentence"].str.contains("10 of 10 photos at age 15").tolist() == [False, True]
