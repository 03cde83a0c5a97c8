"""A model that sits exactly at a limit seldom passes. `tests.benchmarks.criteria` tries many more audits."""

from dataclasses import replace

import numpy as np
import pytest

from ageaudit.engine.criteria.limits import METRICS, Limit
from ageaudit.engine.criteria.measuring import measure_level, outcome_of
from tests.support.at_the_limit import limit_at_the_truth, shares_passed
from tests.support.frames import cases_of


@pytest.mark.parametrize("design", ["30 x 1", "uneven"])
def test_every_metric_is_passed_at_most_one_time_in_twenty(design):
    limits = [limit_at_the_truth(metric, "skewed") for metric in METRICS]
    limits += [
        limit_at_the_truth("mae", "skewed", per_person=True),
        limit_at_the_truth("minors_passed", "skewed", per_person=True),
        limit_at_the_truth("minors_passed", "skewed", tries=3),
    ]
    assert max(shares_passed(limits, design, "skewed", runs=100)) <= 0.05


def test_rare_large_errors_do_not_slip_through_a_small_test():
    limits = [limit_at_the_truth(metric, "blunders") for metric in ("mae", "mae_change")]
    assert max(shares_passed(limits, "30 x 1", "blunders", runs=300)) <= 0.05


def shares_of_children(always, each_photo, limit, runs=200):
    """How often 75 children with 30 photos each pass the limit, if a share of them `always` get through."""
    rng, subjects = np.random.default_rng(0), np.repeat(np.arange(75), 30)
    cases, passes = cases_of([17] * len(subjects), [19] * len(subjects), subjects), 0
    for _ in range(runs):
        through = (rng.random(75) < always)[subjects] | (rng.random(len(subjects)) < each_photo)
        found = measure_level(limit, cases.assign(estimate=19.0 + 10 * through), 25)
        passes += outcome_of(limit, found) == "pass"
    return passes / runs


def test_a_few_children_who_always_get_through_do_not_slip_past_a_rate_per_person():
    limit = Limit(metric="minors_passed", max=0.02 + 0.98 * 0.03, per_person=True)
    assert shares_of_children(0.02, 0.03, limit) <= 0.05


@pytest.mark.parametrize("per_person", [False, True])
def test_children_who_always_get_through_count_even_when_the_test_holds_none(per_person):
    limit = Limit(metric="minors_passed", max=0.05, per_person=per_person)
    assert shares_of_children(0.03, 0.02 / 0.97, limit, runs=600) <= 0.05


def test_photos_beyond_the_tries_help_a_good_model_to_pass():
    limit = Limit(metric="minors_passed", max=1.6 * (1 - 0.97**3), tries=3)
    assert shares_of_children(0, 0.03, limit, runs=50) >= 0.4


def test_many_photos_of_each_person_help_a_good_mae_to_pass():
    limit = limit_at_the_truth("mae", "skewed")
    assert shares_passed([replace(limit, max=1.25 * limit.max)], "82 x 12", "skewed", runs=100)[0] >= 0.55
