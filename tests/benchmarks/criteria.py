"""How often a model that sits exactly at a limit passes it, and how long the example criteria take."""

import sys
import time
from dataclasses import replace
from pathlib import Path

import numpy as np

from ageaudit.engine import criteria
from ageaudit.engine.criteria.limits import METRICS
from ageaudit.engine.tables.criteria import CriteriaTable
from tests.support.at_the_limit import DESIGNS, ERRORS, limit_at_the_truth, shares_passed
from tests.support.simulate import simulate

IN_YEARS = [metric for metric in METRICS if metric.startswith(("mae", "bias"))]


def limits_for(errors):
    """A share does not depend on the shape of the errors, so one shape will do for those."""
    if errors != "skewed":
        return [limit_at_the_truth(metric, errors) for metric in IN_YEARS]
    return [
        *(limit_at_the_truth(metric, errors) for metric in METRICS),
        *(limit_at_the_truth(metric, errors, per_person=True) for metric in METRICS),
        limit_at_the_truth("minors_passed", errors, tries=3),
    ]


def print_passes(heading, limits, errors, runs):
    by_design = [shares_passed(limits, design, errors, runs) for design in DESIGNS]
    print(heading, "limit", *DESIGNS, sep=" | ")
    for limit, shares in zip(limits, zip(*by_design, strict=True), strict=True):
        print(limit.title, f"{limit.max:.3f}", *(f"{share:.1%}" for share in shares), sep=" | ", flush=True)


def print_times():
    example = criteria.read_criteria(Path(criteria.__file__).with_name("example.toml"))
    by_group = tuple(replace(limit, by=("label.flag",)) for limit in example.limits)
    gap = criteria.Limit(metric="mae_gap", by=("label.flag",), max=1)
    files = {"the example": example, "by two groups, with a gap": replace(example, limits=(*by_group, gap))}
    for photos in (100_000, 1_000_000):
        cases = simulate(np.full(photos // 5, 5), seed=0, attributes=1, oldest=60)
        for name, file in files.items():
            start = time.process_time()
            CriteriaTable(criteria=file).rows(cases)
            print(f"{photos:,} photos, {name}: {time.process_time() - start:.1f} s of CPU", flush=True)


def main(runs):
    print_times()
    for errors in ERRORS:
        print_passes(f"Passed at the limit, with {errors} errors", limits_for(errors), errors, runs)
    truths = [limit_at_the_truth(metric, "skewed") for metric in ("mae", "minors_passed")]
    roomy = [replace(limit, max=limit.max * times) for limit, times in zip(truths, (1.25, 2), strict=True)]
    print_passes("Passed with room to spare", roomy, "skewed", runs)


if __name__ == "__main__":
    main(int(sys.argv[1]) if sys.argv[1:] else 400)
