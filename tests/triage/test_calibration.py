import math

import numpy as np
import pytest

from ageaudit.engine.stats.calibration import Audited, calibrate, subjects_needed
from tests.support import calibration as simulated


def audit_of(ages, answers, subjects=None, *, oldest=None, in_years=True):
    ages = np.broadcast_to(ages, len(answers))
    oldest = ages if oldest is None else np.broadcast_to(oldest, len(answers))
    subjects = np.arange(len(answers)) if subjects is None else np.array(subjects)
    return Audited(ages, oldest, np.array(answers, dtype=float), subjects, in_years)


@pytest.mark.parametrize(("miss_rate", "needed"), [(0.05, 19), (0.01, 99), (0.1, 9), (0.03, 33)])
def test_subjects_needed(miss_rate, needed):
    assert subjects_needed(miss_rate) == needed


@pytest.mark.parametrize("count", [19, 20, 39, 100, 999])
def test_at_one_age_the_limits_are_the_textbook_order_statistics(count):
    answers = np.random.default_rng(count).normal(17, 3, count)
    belt, rank = calibrate(audit_of(17, answers), 0.05), math.ceil(0.95 * (count + 1) - 1e-9)
    assert belt.high[17] == np.sort(answers)[rank - 1]
    assert belt.low[17] == np.sort(answers)[count - rank]


def test_many_photos_of_too_few_people_rule_out_nothing():
    belt = calibrate(audit_of(17, np.linspace(15, 19, 1800), np.arange(1800) % 18), 0.05)
    assert [ages.tolist() for ages in belt.ages(np.array([1.0, 90.0]))] == [[0, 0], [120, 120]]


def test_one_person_with_many_photos_weighs_as_one():
    answers, subjects = [*range(10, 68), *[1] * 5000], [*range(58), *[58] * 5000]
    assert calibrate(audit_of(17, answers, subjects), 0.05).high[17] == 65


def test_young_children_do_not_stand_in_for_teenagers():
    belt = calibrate(audit_of(12, np.linspace(10, 14, 500)), 0.05)
    assert belt.high[14] == pytest.approx(13.8 + 3, abs=0.02)
    assert np.isinf(belt.high[15])


def test_a_range_counts_as_its_least_favourable_age():
    belt = calibrate(audit_of(15, [20, 21] * 15, oldest=19), 0.05)
    assert (belt.high[15], belt.high[17], belt.high[18]) == (21, 24, np.inf)
    assert (belt.low[19], belt.low[17], belt.low[16]) == (20, 17, -np.inf)


def test_a_score_is_never_borrowed_from_a_younger_age():
    belt = calibrate(audit_of(16, np.linspace(0, 1, 19), in_years=False), 0.05)
    assert (belt.high[10], belt.high[16], belt.high[17]) == (1, 1, np.inf)


def test_an_answer_between_two_ages_fits_both():
    ages = np.repeat(np.arange(10, 25), 60)
    youngest, oldest = calibrate(audit_of(ages, ages), 0.05).ages(np.array([17, 17.5, 18]))
    assert (youngest.tolist(), oldest.tolist()) == ([17, 17, 18], [17, 18, 18])


def test_an_empty_audit_rules_out_nothing():
    belt = calibrate(audit_of(np.empty(0, dtype=int), []), 0.05)
    assert np.isinf([belt.low, belt.high]).all()


@pytest.mark.parametrize("estimator", simulated.ESTIMATORS)
@pytest.mark.parametrize("mix", ["13 to 25", "mostly young children", "nobody over 15"])
def test_the_miss_rate_holds_at_every_age(estimator, mix):
    random, ages = np.random.default_rng(0), np.arange(18)
    belts = [calibrate(simulated.audit(random, estimator, mix, 300, photos=4), 0.05) for _ in range(12)]
    missed = np.mean([simulated.share_above(estimator, belt.high[17], ages) for belt in belts], axis=0)
    assert 0.002 < missed.max() <= 0.05


def test_answers_in_bands_are_not_moved_up_from_younger_ages():
    def answers(ages):
        return (ages + rng.normal(0, 2.5, len(ages))) // 10 * 10 + 4.5

    rng, missed = np.random.default_rng(0), []
    ages = np.concatenate([np.repeat([13, 14, 15], 40), np.arange(25, 60)])
    for _ in range(15):
        belt = calibrate(Audited(ages, ages, answers(ages), np.arange(len(ages))), 0.05)
        missed.append(np.mean(belt.ages(answers(np.full(2000, 17)))[0] >= 18))
    assert np.mean(missed) <= 0.05
