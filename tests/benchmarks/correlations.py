"""The paper's correlations against pandas, and every table's time and memory as the rows grow.

Run as `python -m tests.benchmarks.correlations`. Times are CPU seconds, the best of a few runs.
"""

import resource

import numpy as np
import pandas as pd

from ageaudit.engine.cases.frame import attribute_names
from tests.benchmarks.timing import seconds
from tests.support.frames import expand
from tests.support.simulate import simulate, worsen
from tests.support.tables import accuracy, compare, correlations, coverage, gate, outliers

TABLES = {
    "correlations": correlations,
    "accuracy by age": lambda cases: accuracy(cases, by="age"),
    "accuracy by attribute": lambda cases: accuracy(cases, by="face.yaw"),
    "outliers": lambda cases: outliers(cases, attribute="face.yaw"),
    "coverage": coverage,
    "gate": gate,
    "compare": lambda cases: compare(cases, worsen(cases, 0.5)),
}


def with_pandas(frame):
    """The same cells the plain way, which gives r alone: no n, subjects, p or fragility."""
    by_age = frame.groupby("group", observed=True).corr()["absolute"]
    return by_age, frame.drop(columns="group").corrwith(frame["absolute"])


def against_pandas():
    cases = simulate(np.full(10_900, 2), seed=0, attributes=100, oldest=18)
    cases = cases.drop(columns=attribute_names(cases)).join(expand(cases).iloc[:, :100])
    names = attribute_names(cases)
    rng = np.random.default_rng(0)
    shapes = {
        "no gaps": cases.fillna(dict.fromkeys(names, 0.0)),
        "gaps in a third of columns": cases,
        "different gaps in every column": cases.assign(
            **{name: cases[name].mask(rng.random(len(cases)) < 0.05) for name in names}
        ),
    }
    rows = {}
    for shape, frame in shapes.items():
        plain = frame[["group", "absolute", *names]].copy()
        ours, theirs = seconds(correlations, frame, runs=7), seconds(with_pandas, plain, runs=3)
        rows[shape] = {"ours": ours, "pandas": theirs, "ratio": theirs / ours}
    return pd.DataFrame(rows).T


def growth():
    times = {}
    for photos, runs in ((100_000, 3), (1_000_000, 2)):
        cases = simulate(np.full(photos // 5, 5), seed=0)
        times[f"{photos:,}"] = {name: seconds(work, cases, runs=runs) for name, work in TABLES.items()}
    table = pd.DataFrame(times)
    return table.assign(ratio=table.iloc[:, 1] / table.iloc[:, 0])


def main():
    print("21,800 rows x 100 attributes (target: 5x)")
    print(against_pandas().round(3).to_string())
    print("\n60 attributes, ten times the rows (target: at most 11x)")
    print(growth().round(3).to_string())
    peak = resource.getrusage(resource.RUSAGE_SELF).ru_maxrss / 2**20
    print(f"\nPeak memory with the frame itself: {peak:.2f} GB (target: 3 GB)")


if __name__ == "__main__":
    main()
