import math

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from scipy import stats
from statsmodels.stats.proportion import proportion_confint

from ageaudit.engine.stats.intervals import mae_interval, mean_interval, rate_interval, subjects_for_rate
from tests.benchmarks.intervals import covered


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
