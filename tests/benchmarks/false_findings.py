"""How often findings and slices are wrong, and how often they are right, on simulated audits.

Run as `python -m tests.benchmarks.false_findings [DATASETS [TRIAL ...]]`. The method was developed on seeds
under 1,000, so the audits here start from another one.
"""

import sys
from functools import cache

import numpy as np
import pandas as pd
from threadpoolctl import threadpool_limits

from ageaudit.engine.cases.frame import with_errors
from ageaudit.engine.stats.multiple_testing import LEVEL, benjamini_hochberg
from tests.benchmarks.timing import DATA
from tests.support.simulate import DESIGNS, mislabel, simulate, worsen
from tests.support.tables import correlations, findings, slices

FIRST_SEED = 100_000
FLAG_YEARS = 1.25
CURVE_YEARS = 0.5


def any_found(table):
    return bool((table["verdict"] == "found").any())


def covers(table, truth):
    """An interval with no ends covers everything, so only those with ends are counted."""
    ended = table.dropna(subset="low")
    return ((ended["low"] <= truth) & (truth <= ended["high"])).tolist()


def row_of(table, attribute, shape="linear"):
    return table[(table["attribute"] == attribute) & (table["shape"] == shape)]


def without_effect(design, seed):
    cases = simulate(design, seed=seed)
    found = findings(cases)
    rare = found["subjects_with"].astype(float) < 15
    return {
        "any finding": [any_found(found)],
        "any slice": [any_found(slices(cases))],
        "intervals with ends": found["low"][found["effect"].notna()].notna().tolist(),
        "covers 0": covers(found, 0),
        "covers 0, rare flags": covers(found[rare], 0),
    }


def other_outcomes(design, seed):
    """Still no effect. At a threshold of 21, about a tenth of the minors pass."""
    cases = simulate(design, seed=seed)
    passed = findings(cases, outcome="passed", threshold=21)
    return {
        "any finding, signed": [any_found(findings(cases, outcome="signed"))],
        "any finding, passed": [any_found(passed)],
        "covers 0, passed": covers(passed, 0),
    }


def papers_method(design, seed):
    paper = correlations(simulate(design, seed=seed))
    return {
        "paper: any strong r": [bool((paper["strength"] == "strong").any())],
        "paper: any corrected p": [bool((benjamini_hochberg(paper["p"].to_numpy()) < LEVEL).any())],
    }


def with_flag(design, seed):
    cases = simulate(design, seed=seed)
    cases = worsen(cases, FLAG_YEARS * cases["label.flag"])
    flag = row_of(findings(cases), "label.flag")
    return {
        "flag found": [any_found(flag)],
        "flag found, named in advance": [any_found(findings(cases, only=("label.flag",)))],
        "covers flag": covers(flag, FLAG_YEARS),
    }


def with_curve(design, seed):
    cases = simulate(design, seed=seed)
    curve = row_of(findings(worsen(cases, CURVE_YEARS * (cases["face.yaw"] / 15) ** 2)), "face.yaw", "curved")
    return {
        "U found": [any_found(curve)],
        "covers U": covers(curve, CURVE_YEARS * (cases["face.yaw"].std(ddof=0) / 15) ** 2),
    }


def with_detectable_effect(design, seed):
    """The effect that one audit calls detectable is planted in another one of the same design."""
    [years] = row_of(findings(simulate(design, seed=2 * seed + 1)), "label.flag")["detectable"]
    cases = simulate(design, seed=2 * seed)
    flag = row_of(findings(worsen(cases, years * cases["label.flag"])), "label.flag")
    return {"detectable effect found": [any_found(flag)]}


def with_traps(design, seed):
    """Each trap is the only attribute, so no correction for many tests helps to resist it."""
    cases = simulate(design, seed=seed, attributes=0)
    rng = np.random.default_rng(seed)
    photo, subject = np.arange(len(cases)) == rng.integers(len(cases)), cases["subject"] == 0
    wild, number = worsen(cases, 80 * photo), rng.normal(0, 1, len(cases))
    age = cases["age"] + rng.random(len(cases))
    # An estimator that calls everyone an adult, so that the error falls with every month of age.
    aged = with_errors(cases.assign(age_low=age, age_high=age, estimate=30 + cases["absolute"]))
    traps = {
        "one extreme photo found, by a flag": wild.assign(**{"label.trap": 1.0 * photo}),
        "one extreme photo found, by a number": wild.assign(**{"label.trap": 60 * photo + number}),
        "one extreme subject found": worsen(cases, 30 * subject).assign(**{"label.trap": 1.0 * subject}),
        "age in disguise found": aged.assign(**{"label.trap": np.sqrt(age + 1)}),
    }
    return {name: [any_found(findings(trap))] for name, trap in traps.items()}


def with_wrong_ages(design, seed):
    """An attribute that follows the true age, when a tenth of the labels are wrong; and a real effect."""
    cases = simulate(design, seed=seed, attributes=0)
    rng = np.random.default_rng([seed, 3])
    maturity = cases["age"] / 25
    aged = cases.assign(**{"label.aged": 3 * maturity + rng.normal(0, 0.5, len(cases))})
    slightly, randomly = mislabel(aged, seed=seed, years=5), mislabel(aged, seed=seed, years=None)
    beard = 1.0 * (rng.random(len(cases)) < 0.3 * maturity**2)
    bearded = with_errors(cases.assign(estimate=cases["estimate"] + 3 * beard, **{"label.beard": beard}))
    real = findings(bearded, outcome="signed")
    return {
        "ages 5 years off: signed found": [any_found(findings(slightly, outcome="signed"))],
        "ages at random: signed found": [any_found(findings(randomly, outcome="signed"))],
        "ages at random: absolute found": [any_found(findings(randomly))],
        "real 3 years on a flag that follows age: withheld": [
            bool(real["q"][0] < LEVEL) and not any_found(real)
        ],
    }


def with_harmful_extreme(design, seed):
    cases = simulate(design, seed=seed, attributes=2)
    table = findings(
        worsen(cases, 3 * (cases["face.yaw"] > cases["face.yaw"].quantile(0.98))), only=("face.yaw",)
    )
    return {"harmful extreme ruled out": [bool((table["verdict"] == "ruled_out").any())]}


@cache
def published_estimates():
    table = pd.read_csv(next((DATA / "predictions").glob("*.csv")))
    return table["true_age"].to_numpy(dtype=float), table["pred_coral"].to_numpy(dtype=float)


def with_real_errors(design, seed):
    """A published model's errors on AFAD, drawn at random, under the simulated subjects and attributes."""
    cases = simulate(design, seed=seed)
    ages, estimates = published_estimates()
    rows = np.random.default_rng([seed, 4]).choice(len(ages), len(cases), replace=False)
    cases = with_errors(cases.assign(age_low=ages[rows], age_high=ages[rows], estimate=estimates[rows]))
    return {"any finding, real errors": [any_found(findings(cases))]}


TRIALS = {
    trial.__name__: trial
    for trial in (
        without_effect, other_outcomes, papers_method, with_flag, with_curve, with_detectable_effect,
        with_traps, with_wrong_ages, with_harmful_extreme, with_real_errors,
    )
}  # fmt: skip


def shares(trial, design, datasets):
    """The share of hits for each of a trial's questions."""
    results = [trial(design, seed) for seed in range(FIRST_SEED, FIRST_SEED + datasets)]
    return {key: float(np.mean([hit for result in results for hit in result[key]])) for key in results[0]}


def main(datasets="300", *trials):
    names = trials or [name for name in TRIALS if DATA.exists() or name != "with_real_errors"]
    table = {design: {} for design in DESIGNS}
    with threadpool_limits(1):
        for design, column in table.items():
            for name in names:
                column.update(shares(TRIALS[name], design, int(datasets)))
    print(f"{datasets} datasets for each design (subjects x photos)")
    print(pd.DataFrame(table).to_string(float_format="{:.1%}".format))
    errors = (
        f"{np.sqrt(share * (1 - share) / int(datasets)):.1%} at {share:.0%}" for share in (0.05, 0.5, 0.9)
    )
    print(f"The standard error of a share of audits is {', '.join(errors)}.")


if __name__ == "__main__":
    main(*sys.argv[1:])
