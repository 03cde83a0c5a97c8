import math

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from scipy import stats
from statsmodels.stats.proportion import proportion_confint

from ageaudit.engine.stats.effects import Effect
from ageaudit.engine.stats.intervals import mae_interval, mean_interval, rate_interval, subjects_for_rate
from ageaudit.engine.tables.shared.sentences import change
from ageaudit.engine.tables.shared.table import EFFECT
from tests.benchmarks.intervals import covered, tries_covered
from tests.support.frames import cases_of
from tests.support.tables import check


def test_symmetric_values_get_students_interval_on_subject_means():
    means = np.array([-3, -1, -0.5, 0, 0.5, 1, 3]) + 2
    found = mean_interval(np.add.outer(means, [-1, 0, 1]).ravel(), np.repeat(np.arange(7), 3))
    assert (found.low, found.high) == pytest.approx(tuple(stats.ttest_1samp(means, 0).confidence_interval()))
    assert (found.n, found.subjects) == (21, 7)


def test_skewed_errors_agree_with_a_bootstrap_t():
    rng = np.random.default_rng(0)
    values = rng.lognormal(0, 0.8, 200)
    draws = rng.choice(values, (20_000, 200))
    t = (draws.mean(axis=1) - values.mean()) / stats.sem(draws, axis=1)
    low, high = values.mean() - np.quantile(t, [0.975, 0.025]) * stats.sem(values)
    found = mae_interval(values, np.arange(200))
    assert found.high == pytest.approx(high, abs=0.05 * (high - low))
    assert low - 0.1 * (high - low) < found.low < low


def test_copies_of_a_photo_add_nothing():
    values, subjects = np.random.default_rng(1).gamma(2, 2, 40), np.arange(40)
    for interval, data in ((mae_interval, values), (mean_interval, values), (rate_interval, values > 4)):
        once, copied = interval(data, subjects), interval(np.tile(data, 9), np.tile(subjects, 9))
        assert (copied.low, copied.high) == pytest.approx((once.low, once.high))


@pytest.mark.parametrize(("count", "n"), [(0, 1), (1, 1), (1, 2), (0, 72), (1, 72), (30, 100), (50, 50)])
def test_independent_photos_get_clopper_pearson(count, n):
    found = rate_interval(np.arange(n) < count, np.arange(n))
    assert (found.low, found.high) == pytest.approx(proportion_confint(count, n, method="beta"))


def test_an_event_never_tightens_the_upper_bound():
    subjects = np.repeat(np.arange(30), 30)
    highs = [rate_interval(np.arange(900) < count, subjects).high for count in (0, 1, 2, 30)]
    assert highs[0] == pytest.approx(proportion_confint(0, 30, method="beta")[1])
    assert highs == sorted(highs)


@pytest.mark.parametrize("target", [0.001, 0.05, 0.3])
def test_subjects_needed_is_the_fewest_that_can_show_the_target(target):
    n = subjects_for_rate(target)
    assert (
        proportion_confint(0, n, method="beta")[1] <= target < proportion_confint(0, n - 1, method="beta")[1]
    )


@pytest.mark.parametrize(
    ("values", "subjects"), [([], []), ([np.nan], [0]), ([1, 2], [0, 0]), ([3, 3], [0, 1])]
)
def test_too_little_data_gives_a_reason_and_no_bounds(values, subjects):
    found = mae_interval(values, subjects)
    assert math.isnan(found.low) and math.isnan(found.high) and found.reason


@given(st.lists(st.tuples(st.floats(0, 100), st.integers(0, 12)), min_size=1))
def test_bounds_hold_their_value(photos):
    values, subjects = np.array(photos).T
    mae, rate = mae_interval(values, subjects), rate_interval(values > 50, subjects)
    assert mae.reason or 0 <= mae.low <= mae.value <= mae.high <= 120
    assert 0 <= rate.low <= rate.value <= rate.high <= 1


@pytest.mark.parametrize("design", ["82 x 12", "200 x 1", "uneven"])
def test_intervals_cover_the_truth(design):
    shares = covered(design, 600)
    assert shares.min() >= 0.92, shares


@pytest.mark.parametrize("design", ["82 x 12", "uneven"])
def test_intervals_per_person_cover_the_truth(design):
    shares = covered(design, 400, per_person=True)
    assert shares.min() >= 0.92, shares


def test_intervals_for_tries_cover_the_truth():
    assert tries_covered(60, 6, 400).min() >= 0.95


def test_per_person_is_the_interval_of_the_subjects_means():
    rng = np.random.default_rng(0)
    subjects = np.repeat(np.arange(40), rng.integers(1, 30, 40))
    values = rng.gamma(2, 2, len(subjects))
    means = np.bincount(subjects, values) / np.bincount(subjects)
    for interval in (mae_interval, mean_interval):
        found, expected = interval(values, subjects, per_person=True), interval(means, np.arange(40))
        assert (found.value, found.low, found.high) == pytest.approx(
            (expected.value, expected.low, expected.high)
        )
        assert (found.n, found.subjects) == (len(values), 40)


def test_a_rate_per_person_with_all_or_nothing_from_each_is_clopper_pearson():
    subjects = np.repeat(np.arange(50), np.arange(1, 51))
    for count in (0, 7, 50):
        found = rate_interval(subjects < count, subjects, per_person=True)
        assert (found.low, found.high) == pytest.approx(proportion_confint(count, 50, method="beta"))


@pytest.mark.parametrize("values", [[1, 9], [1, 2, 3, 4], [0, 0, 0, 1, 30]])
def test_an_interval_that_says_nothing_is_withheld_and_nothing_passes_on_it(values):
    for interval in (mae_interval, mean_interval):
        found = interval(values, np.arange(len(values)))
        assert found.value == np.mean(values) and math.isnan(found.high) and "too few" in found.reason


def test_a_check_fails_on_a_withheld_interval_however_wide_its_limit():
    cases = cases_of([10] * 10, [10] * 9 + [110])
    row = check(cases, max_mae=500).set_index("check").loc["mae"]
    assert not row["passed"]


def test_a_wide_interval_that_shows_a_large_error_is_kept():
    found = mae_interval([20, 35, 50, 65, 80], np.arange(5))
    assert found.low > 15 and found.high - found.low > 20


@pytest.mark.parametrize(
    ("low", "high", "unit", "is_given"),
    [(-53, 5, "years", False), (-53, 5, "points", True), (-53, 40, "points", False), (4, 40, "years", True)],
)
def test_an_effects_interval_is_given_only_if_it_says_something(low, high, unit, is_given):
    cell = EFFECT[1].show({"effect": 4.5, "low": low, "high": high, "unit": unit})
    assert (" to " in cell) == (" to " in change(Effect(4.5, low, high), unit)) == is_given


@pytest.mark.parametrize("interval", [mean_interval, mae_interval])
def test_a_score_gets_the_same_interval_on_any_scale(interval):
    values = np.random.default_rng(0).normal(0, 0.3, 40)
    values = np.abs(values) if interval is mae_interval else values - values.mean()
    small, large = (interval(scale * values, np.arange(40), in_years=False) for scale in (1, 1000))
    assert (large.low, large.high) == pytest.approx((1000 * small.low, 1000 * small.high))
