"""How often the 95% intervals hold the truth, over seeded datasets of each design.

Run as `python -m tests.benchmarks.intervals [DATASETS]`. The target is 92% from 82 subjects up.
"""

import sys
from functools import cache

import numpy as np
import pandas as pd
import scipy

from ageaudit.engine.stats.clusters import Clusters
from ageaudit.engine.stats.gaps import gap_interval
from ageaudit.engine.stats.intervals import mae_interval, mean_interval, rate_interval
from ageaudit.engine.stats.tries import Tries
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


def covered(design, datasets, *, per_person=False):
    """The share of datasets whose interval holds the truth. One that gives no interval counts as a miss."""
    true = truth()
    hits = []
    for seed in range(datasets):
        drawn = draw(design, seed).items()
        found = {name: interval(*data, per_person=per_person) for name, (interval, *data) in drawn}
        hits.append({name: one.low <= true[name] <= one.high for name, one in found.items()})
    return pd.DataFrame(hits).mean()


def no_gap(design, datasets, *, per_person=False):
    """The share of gaps whose interval holds zero, where two groups differ in nothing but their ages.

    A group is some of the people, or some of each person's photos. One that gives no interval is left out.
    """
    hits = []
    for seed in range(datasets):
        rng = np.random.default_rng([seed, 3])
        photos = DESIGNS[design]
        subject = np.repeat(np.arange(len(photos)), photos)
        groups = {
            "people": (rng.random(len(photos)) < 0.5)[subject],
            "a tenth of people": (rng.random(len(photos)) < 0.1)[subject],
            "photos": rng.random(len(subject)) < 0.3,
        }
        row = {}
        for name, in_group in groups.items():
            age = np.floor(30 * rng.beta(np.where(in_group, 3, 1.5), 2)).astype(int)
            size = (rng.gamma(0.5, 2.2, len(photos))[subject] + rng.gamma(1.3, 2, len(age))) * (
                0.3 + age / 15
            )
            error = np.where(rng.random(len(age)) < 0.35, -size, size) - 0.3 * (age - 15)
            metrics = {
                "MAE": np.abs(error),
                "bias": error,
                "minors passed": np.where(age < 18, age + error >= 21, np.nan),
                "adults challenged": np.where(age >= 18, age + error < 21, np.nan),
            }
            for metric, values in metrics.items():
                gap = gap_interval(
                    values, in_group, age, subject, is_rate=" " in metric, per_person=per_person
                )
                row[f"{metric}, {name}"] = np.nan if gap.reason else float(gap.low <= 0 <= gap.high)
        hits.append(row)
    return pd.DataFrame(hits).mean()


def tries_covered(people, photos, datasets, tries=3):
    """The same for minors passed in several tries. Each child has their own chance that a photo passes."""
    shares = {}
    for a, b in ((0.1, 4), (1, 9), (5, 5)):
        true = 1 - scipy.special.beta(a, b + tries) / scipy.special.beta(a, b)
        rng, subject = np.random.default_rng(0), np.repeat(np.arange(people), photos)
        sets = Tries(Clusters.of(subject), np.zeros(len(subject)), tries)
        draws = (rng.random(len(subject)) < rng.beta(a, b, people)[subject] for _ in range(datasets))
        found = [sets.passed(passes)[0] for passes in draws]
        shares[f"{true:.0%} pass"] = np.mean([one.low <= true <= one.high for one in found])
    return pd.Series(shares)


def main(datasets=1000):
    tables = {
        "over photos": {design: covered(design, datasets) for design in DESIGNS},
        "per person": {design: covered(design, datasets, per_person=True) for design in DESIGNS},
        "gaps from age alone": {design: no_gap(design, datasets) for design in DESIGNS},
        "gaps per person": {design: no_gap(design, datasets, per_person=True) for design in DESIGNS},
        "three tries": {f"{k} x {m}": tries_covered(k, m, datasets) for k, m in ((30, 10), (200, 4))},
    }
    print(f"Coverage of 95% intervals in percent, {datasets:,} datasets each")
    for title, columns in tables.items():
        print(f"\n{title}\n{(100 * pd.DataFrame(columns)).round(1).to_string()}")


if __name__ == "__main__":
    main(*map(int, sys.argv[1:]))
