"""A model that sits exactly at a limit seldom passes. `tests.benchmarks.criteria` tries many more audits."""

import pytest

from ageaudit.engine.criteria.limits import METRICS
from tests.support.at_the_limit import limit_at_the_truth, shares_passed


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
