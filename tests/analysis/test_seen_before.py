import numpy as np
import pytest
import scipy

from ageaudit.engine.cases.seen_before import seen_before
from tests.benchmarks.verdicts import estimator
from tests.support.frames import afad, cases_of


@pytest.mark.parametrize("exact", range(58, 76, 2))
def test_the_spike_is_judged_by_a_binomial_test(exact):
    errors = np.array([0] * exact + [1] * (100 - exact) + [3] * 60)
    ages = 13 + np.arange(160) % 80
    expected = scipy.stats.binomtest(exact, 100, 0.55, alternative="greater").pvalue < 0.01
    assert seen_before(cases_of(ages, ages + errors)) == expected


@pytest.mark.parametrize("kind", ["normal", "peaked", "ten photos each", "half years", "round numbers"])
def test_honest_estimators_are_not_accused(kind):
    rng = np.random.default_rng(0)
    audits = [estimator(rng, kind, photos, mae) for photos in (100, 2000) for mae in (0.5, 1.5, 3)]
    assert not any(map(seen_before, audits))


def test_a_fifth_memorised_is_seen():
    assert seen_before(estimator(np.random.default_rng(0), "a fifth memorised", 2000, 3))


def test_copied_labels_are_seen_but_a_few_exact_rows_are_not():
    ages = 6.7 + np.arange(36) % 7
    assert seen_before(cases_of(ages, ages))
    assert seen_before(cases_of(ages, np.floor(ages)))
    assert not seen_before(cases_of(ages[:35], ages[:35]))


def test_published_estimates_are_not_accused(data):
    assert not any(map(seen_before, afad(data)))
