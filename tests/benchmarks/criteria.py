"""How often a model that sits exactly at a limit passes it, and how long a criteria file takes."""

import sys

from ageaudit.engine.criteria.limits import METRICS
from tests.support.at_the_limit import DESIGNS, ERRORS, limit_at_the_truth, shares_passed

IN_YEARS = [metric for metric in METRICS if metric.startswith(("mae", "bias"))]
SHARES = [metric for metric in METRICS if metric not in IN_YEARS]


def limits_for(errors):
    """A share does not depend on the shape of the errors, so one shape will do for those."""
    metrics = IN_YEARS + SHARES if errors == "skewed" else IN_YEARS
    limits = [limit_at_the_truth(metric, errors) for metric in metrics]
    if errors == "skewed":
        limits += [limit_at_the_truth(metric, errors, per_person=True) for metric in METRICS]
        limits.append(limit_at_the_truth("minors_passed", errors, tries=3))
    return limits


def main(runs):
    for errors in ERRORS:
        limits = limits_for(errors)
        by_design = [shares_passed(limits, design, errors, runs) for design in DESIGNS]
        print(f"Passed, with {errors} errors", "truth", *DESIGNS, sep=" | ")
        for limit, shares in zip(limits, zip(*by_design, strict=True), strict=True):
            print(
                limit.title, f"{limit.max:.3f}", *(f"{share:.1%}" for share in shares), sep=" | ", flush=True
            )


if __name__ == "__main__":
    main(int(sys.argv[1]) if sys.argv[1:] else 1000)
