"""Simulated estimators and audits, whose true miss rate at each age can be worked out exactly."""

import numpy as np
from scipy import stats

from ageaudit.engine.stats.calibration import Audited

ESTIMATORS = {
    # For each: the mean and the spread of its estimates at an age, and the degrees of freedom of its errors.
    "even": (lambda age: age + 0.0, lambda age: 3 + 0 * age, 1000),
    "errors grow with age": (lambda age: 1.05 * age + 0.5, lambda age: 0.5 + 0.2 * age, 1000),
    "pulled to 25, heavy tails": (lambda age: 0.6 * age + 10, lambda age: 2 + 0.05 * age, 3),
}
AGE_MIXES = {
    "0 to 60": lambda random, count: random.integers(0, 61, count),
    "13 to 25": lambda random, count: random.integers(13, 26, count),
    "mostly young children": lambda random, count: random.exponential(8, count).astype(int),
    "mostly adults": lambda random, count: (60 - random.exponential(20, count)).clip(0).astype(int),
    "nobody over 15": lambda random, count: random.integers(0, 16, count),
}


def audit(random, estimator, mix, subjects, photos=1):
    """Each subject has one age, and from 1 to `photos` photos, whose errors have much in common."""
    mean, spread, freedom = ESTIMATORS[estimator]
    subject = np.repeat(np.arange(subjects), random.integers(1, photos + 1, subjects))
    age = AGE_MIXES[mix](random, subjects)[subject].clip(0, 100)
    normal = 0.8 * random.normal(size=subjects)[subject] + 0.6 * random.normal(size=len(subject))
    error = stats.t.ppf(stats.norm.cdf(normal), freedom)
    return Audited(age, age, mean(age) + spread(age) * error, subject)


def share_above(estimator, limits, ages):
    mean, spread, freedom = ESTIMATORS[estimator]
    return stats.t.sf((limits - mean(ages)) / spread(ages), freedom)
