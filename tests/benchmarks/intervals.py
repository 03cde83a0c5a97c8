"""How often the 95% intervals hold the truth, over seeded datasets of each design.

Run as `python -m tests.benchmarks.intervals [DATASETS]`. The target is 92% from 82 subjects up.
"""

import sys
from functools import cache

import numpy as np
import pandas as pd

from ageaudit.engine.stats.intervals import mae_interval, mean_interval, rate_interval
from tests.support.simulate import DESIGNS, simulate


def draw(design, seed):
    """Each measure's interval function, values and subjects, for one dataset and a second provider."""
    a, other = (simulate(design, seed=[seed, stream], attributes=0) for stream in (0, 1))
    subject, age, estimate, error = (a[name].to_numpy() for name in ("subject", "age", "estimate", "error"))
    error_b = 0.5 * error + 0.7 * other["absolute"].to_numpy()
    # A harder world, where the person decides most of the error and a few people are far off.
    rng = np.random.default_rng([seed, 2])
    personal = rng.lognormal(0.7, 0.8, subject[-1] + 1)[subject] * rng.lognormal(0, 0.3, len(subject))
    minors, oldest = age < 18, age == 17
    return {
        "MAE": (mae_interval, np.abs(error), subject),
        "MAE, personal": (mae_interval, personal, subject),
        "bias": (mean_interval, error, subject),
        "difference": (mean_interval, np.abs(error) - np.abs(error_b), subject),
        "difference, personal": (mean_interval, personal - np.abs(error), subject),
        "minors passed at 18": (rate_interval, estimate[minors] >= 18, subject[minors]),
        "minors passed at 25": (rate_interval, estimate[minors] >= 25, subject[minors]),
        "age 17 passed at 25": (rate_interval, estimate[oldest] >= 25, subject[oldest]),
        "age 17 passed, personal": (rate_interval, personal[oldest] >= 4, subject[oldest]),
        "minors passed, personal": (rate_interval, (age + personal)[minors] >= 21, subject[minors]),
        "adults challenged at 21": (rate_interval, estimate[~minors] < 21, subject[~minors]),
    }


@cache
def truth():
    """Every design draws its photos from the same population, which two million people stand for."""
    people = np.ones(500_000, dtype=int)
    means = [
        {name: values.mean() for name, (_, values, _) in draw(people, 10**9 + i).items()} for i in range(4)
    ]
    return pd.DataFrame(means).mean()


def covered(design, datasets):
    """The share of datasets whose interval holds the truth. One that gives no interval counts as a miss."""
    true = truth()
    hits = []
    for seed in range(datasets):
        found = {name: interval(*data) for name, (interval, *data) in draw(design, seed).items()}
        hits.append({name: one.low <= true[name] <= one.high for name, one in found.items()})
    return pd.DataFrame(hits).mean()


def main(datasets=1000):
    table = pd.DataFrame({design: covered(design, datasets) for design in DESIGNS})
    print(f"Coverage of 95% intervals in percent, {datasets:,} datasets each")
    print((100 * table).round(1).to_string())


if __name__ == "__main__":
    main(*map(int, sys.argv[1:]))
