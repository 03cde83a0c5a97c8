from itertools import combinations

import numpy as np
import pandas as pd
import pytest
from sklearn.metrics import roc_auc_score, roc_curve
from statsmodels.stats.proportion import proportion_confint

from ageaudit.engine.cases.frame import with_errors
from ageaudit.engine.cases.groups import with_levels
from ageaudit.engine.cases.minors import passed_in_tries
from ageaudit.engine.errors import AuditError
from ageaudit.engine.tables.display import shown
from tests.support.frames import afad, cases_of
from tests.support.tables import check, gate, rows_of, safe_threshold

tradeoff = rows_of("tradeoff")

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


def children(seed=0):
    """Minors with from one to seven photos, at one age or two, and some adults."""
    rng = np.random.default_rng(seed)
    subjects = np.repeat(np.arange(60), rng.integers(1, 8, 60))
    ages = rng.choice([14, 16, 29], 60)[subjects] + (rng.random(len(subjects)) < 0.3)
    estimates = ages + rng.normal(0, 2, 60)[subjects] + rng.normal(0, 2, len(subjects))
    return cases_of(ages, estimates, subjects, label_sex=rng.choice(["f", "m"], 60)[subjects].tolist())


def as_answer(cases, gives, answers, over=18):
    """The same photos, from a provider that gives a score or a decision."""
    return with_errors(cases.assign(estimate=np.nan, over=float(over), **{gives: np.asarray(answers, float)}))


@pytest.mark.parametrize("tries", [1, 2, 3, 5])
def test_tries_equal_a_count_over_all_subsets(tries):
    cases = children()
    for row in gate(cases, thresholds=[16, 18], tries=tries, by="label.sex").itertuples():
        minors = cases[(cases["age"] < 18) & (cases["label.sex"] == row.group)]
        chances = {
            key: np.mean([max(subset) >= row.threshold for subset in combinations(photos, tries)])
            for key, photos in minors.groupby(["subject", "age"])["estimate"]
            if len(photos) >= tries
        }
        by_person = pd.Series(chances).groupby(level=0).mean()
        assert row.passed_rate == pytest.approx(by_person.mean())
        assert row.minors_too_few_photos == minors["subject"].nunique() - len(by_person)
        assert row.minors_passed == (minors["estimate"] >= row.threshold).sum()
        alone = passed_in_tries(minors, row.threshold, tries)
        assert (alone.value, alone.high) == pytest.approx((row.passed_rate, row.passed_high))
        assert alone.subjects == len(by_person)


def test_tries_without_repeated_photos_give_no_rate():
    row = gate(CASES, thresholds=[21], tries=2).iloc[0]
    assert np.isnan(row["passed_rate"]) and row["minors_too_few_photos"] == 4
    assert row["reason"] == "no minor has 2 photos at one age"
    with pytest.raises(AuditError, match="tries"):
        gate(CASES, tries=0)


def test_per_person_rates_are_means_of_each_persons_rate():
    cases = children()
    row = gate(cases, thresholds=[28], per_person=True).iloc[0]
    adults = cases[cases["age"] >= 18]
    challenged = adults["estimate"] < 28
    assert row["challenged_rate"] == pytest.approx(challenged.groupby(adults["subject"]).mean().mean())
    assert row["adults_challenged"] == challenged.sum()


def test_adults_challenged_by_age_band_equal_a_cross_table(data):
    cases, _ = afad(data)
    by = ["label.gender", "age_band"]
    table = with_levels(gate(cases, thresholds=[25], by=by), by).query("adults > 0")
    adults = cases[cases["age"] >= 18]
    bands = pd.cut(adults["age"], [18, 25, 40, 200], right=False, labels=["18-24", "25-39", "40+"])
    expected = pd.crosstab(adults["label.gender"], bands, adults["estimate"] < 25, aggfunc="mean")
    found = table.pivot(index="label.gender", columns="age_band", values="challenged_rate")
    np.testing.assert_allclose(found, expected)


def test_a_decision_gives_one_row_of_plain_counts():
    cases = as_answer(CASES, "decision", [0, 1, 0, None, 0, 1, None, 1, 1, 0, 1], over=21)
    for thresholds in ([], [18, 25]):
        [row] = gate(cases, thresholds=thresholds).to_dict("records")
        assert (row["threshold"], row["minors"], row["minors_passed"], row["passed_rate"]) == (21, 4, 2, 0.5)
        assert (row["adults"], row["adults_challenged"], row["no_estimate"]) == (3, 2, 2)
    [point] = tradeoff(cases).to_dict("records")
    assert (point["threshold"], point["passed_rate"], point["adults_challenged"]) == (21, 0.5, 2)


@pytest.mark.parametrize("per_person", [False, True])
@pytest.mark.parametrize("decimals", [0, 6])
def test_a_scores_curve_equals_scikit_learns(decimals, per_person):
    cases = children()
    noise = np.random.default_rng(1).normal(0, 6, len(cases))
    cases = as_answer(cases, "score", ((cases["estimate"] + noise - 20) / 4).round(decimals))
    weights = 1 / cases.groupby("subject")["age"].transform("size") if per_person else None
    truth = cases["age"] >= 18, cases["score"]
    passed, let_through, thresholds = roc_curve(*truth, sample_weight=weights, drop_intermediate=False)
    # scikit-learn's curve runs from the top, and starts with a threshold of infinity.
    expected = np.column_stack([thresholds, passed, 1 - let_through])[:0:-1]
    keys = ["threshold", "passed_rate", "challenged_rate"]

    curve = tradeoff(cases, per_person=per_person)
    np.testing.assert_allclose(curve[keys], expected, atol=1e-12)
    thinned = tradeoff(cases, per_person=per_person, points=8)
    assert 4 < len(thinned) <= 8 and len(thinned.merge(curve)) == len(thinned)
    assert thinned["auc"][0] == pytest.approx(roc_auc_score(*truth, sample_weight=weights))

    rows = gate(cases, per_person=per_person)
    assert len(rows) == len(expected) if decimals == 0 else 15 < len(rows) <= 25
    on_curve = expected[expected[:, 0].searchsorted(rows["threshold"]), 1:]
    np.testing.assert_allclose(rows[keys[1:]], on_curve, atol=1e-12)


def test_a_scores_safe_threshold_is_the_lowest_whose_bound_meets_the_target():
    rng = np.random.default_rng(0)
    scores = np.concatenate([rng.normal(-3, 1, 400), rng.normal(-8, 1, 50), rng.normal(0, 1, 100)])
    cases = as_answer(cases_of([17] * 400 + [12] * 50 + [30] * 100, [0] * 550), "score", scores)
    allowed = max(k for k in range(400) if proportion_confint(k, 400, method="beta")[1] <= 0.05)
    threshold = safe_threshold(cases)["threshold"][0]
    assert (scores[:400] >= threshold).sum() == allowed
    assert (scores >= threshold).sum() == (scores > np.sort(scores[:400])[-allowed - 1]).sum()

    scores[400:410] = np.linspace(-0.5, 0.4, 10)
    raised = safe_threshold(cases.assign(score=scores)).iloc[0]
    assert (scores[400:450] >= raised["threshold"]).sum() == 2
    assert "Younger minors rule out a lower one" in raised["sentence"]


@pytest.mark.parametrize(
    ("oldest", "through", "adults_through", "said"),
    [
        (200, 1, 50, "The decision meets the target. It passes 0.5% of photos at age 17"),
        (200, 30, 50, "not shown to meet the target. It passes 15% of photos at age 17"),
        (20, 0, 50, "takes at least 72"),
        (200, 0, 0, "lets through 0%"),
    ],
)
def test_a_decision_meets_the_target_or_is_told_why_not(oldest, through, adults_through, said):
    decisions = [*(np.arange(oldest) < through), *(np.arange(60) < adults_through)]
    cases = as_answer(cases_of([17] * oldest + [30] * 60, [0] * len(decisions)), "decision", decisions)
    row = safe_threshold(cases).iloc[0]
    assert said in row["sentence"]
    assert row["threshold"] == 18 if "meets" in said else np.isnan(row["threshold"])


def test_children_who_try_again_need_a_higher_threshold():
    rng = np.random.default_rng(0)
    ages = np.repeat([17] * 300 + [40] * 20, 6)
    cases = cases_of(ages, ages + rng.normal(0, 3, len(ages)), np.repeat(np.arange(320), 6))
    once, again = (safe_threshold(cases, tries=tries).iloc[0] for tries in (None, 5))
    bounds = gate(cases, tries=5).set_index("threshold")["oldest_high"]
    assert once["threshold"] < again["threshold"] == bounds.index[bounds <= 0.05].min()
    assert "in 5 tries" in again["sentence"]
    assert "0 people at age 17 with 7 photos" in safe_threshold(cases, tries=7)["sentence"][0]


def test_a_bound_that_says_nothing_is_not_shown():
    [cells] = shown("gate", gate(cases_of([17, 17, *[30] * 20], [15, 15, *[30] * 20]), thresholds=[18])).rows
    assert cells.count("too few") == 2 and cells[-1] == "16.8%"
