"""Findings against Fairlearn's bootstrapped MetricFrame, and how time and memory grow with the rows.

Run as `python -m tests.benchmarks.findings_speed`. Times are CPU seconds on one thread.
"""

import resource
import sys

import numpy as np
import pandas as pd
from fairlearn.metrics import MetricFrame
from sklearn.metrics import mean_absolute_error
from threadpoolctl import threadpool_limits

from tests.benchmarks.timing import seconds
from tests.support.simulate import simulate, worsen
from tests.support.tables import findings, slices, whatif

ANALYSES = {
    "findings": lambda cases: findings(cases, provider="model"),
    "slices": slices,
    "whatif": whatif,
}


def audit(rows, attributes):
    """Five photos a subject, with real effects so that clusters, slices and rules all have work to do."""
    cases = simulate(np.full(rows // 5, 5), seed=0, attributes=attributes)
    causes = [name for name in cases if name.startswith(("label.normal", "label.personal_flag"))]
    faults = ("face.blur", "face.noise", "face.pitch", "face.roll", "face.size")
    years = 1.25 * cases["label.flag"] + 0.5 * (cases["face.yaw"] / 15) ** 2
    years += sum(0.5 * cases[name].clip(lower=0) for name in causes)
    normal = [name for name in causes if "normal" in name]
    return worsen(cases, years).rename(columns=dict(zip(normal, faults, strict=False)))


def fairlearn(cases, control):
    return MetricFrame(
        metrics=mean_absolute_error,
        y_true=cases["age"],
        y_pred=cases["estimate"],
        sensitive_features=cases["label.flag"],
        control_features=control,
        n_boot=200,
        ci_quantiles=[0.025, 0.975],
        random_state=0,
    ).by_group_ci


def main():
    cases = audit(21_800, 100)
    ours = seconds(ANALYSES["findings"], cases)
    print(f"21,800 rows: findings on 100 attributes take {ours:.2f} s")
    for name, control in (("by age", cases["age"]), ("ignoring age", None)):
        theirs = seconds(fairlearn, cases, control, runs=1)
        print(f"  MetricFrame, 200 bootstraps, one attribute {name}: {theirs:.1f} s ({theirs / ours:.0f}x)")

    times = {}
    for rows in (100_000, 1_000_000):
        cases = audit(rows, 60)
        times[f"{rows:,} x 60"] = {name: seconds(work, cases) for name, work in ANALYSES.items()}
    table = pd.DataFrame(times)
    print(table.assign(growth=table.iloc[:, 1] / table.iloc[:, 0]).to_string(float_format="{:.2f}".format))
    peak = resource.getrusage(resource.RUSAGE_SELF).ru_maxrss * (1 if sys.platform == "darwin" else 1024)
    print(f"peak memory, with the frame: {peak / 1e9:.2f} GB")


if __name__ == "__main__":
    with threadpool_limits(1):
        main()
