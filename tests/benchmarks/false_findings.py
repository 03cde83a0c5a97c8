"""How often findings and slices are wrong, and how often they are right, on simulated audits.

Run as `python -m tests.benchmarks.false_findings [DATASETS]`.
"""

import sys

import numpy as np
import pandas as pd
from threadpoolctl import threadpool_limits

from ageaudit.engine.cases.frame import with_errors
from ageaudit.engine.stats.multiple_testing import LEVEL, benjamini_hochberg
from tests.support.simulate import DESIGNS, simulate, worsen
from tests.support.tables import correlations, findings, slices

FLAG_YEARS = 1.25
CURVE_YEARS = 0.5


def any_found(table):
    return bool((table["verdict"] == "found").any())


def covers(table, truth):
    """An interval with no ends covers everything, so only those with ends are counted."""
    ended = table.dropna(subset="low")
    return ((ended["low"] <= truth) & (truth <= ended["high"])).tolist()


def without_effect(design, seed):
    cases = simulate(design, seed=seed)
    found, sliced = findings(cases, provider="model"), slices(cases)
    paper = correlations(cases)
    rare = found["subjects_with"].astype(float) < 15
    return {
        "any finding": [any_found(found)],
        "any slice": [any_found(sliced)],
        "either": [any_found(found) or any_found(sliced)],
        "paper: any strong r": [bool((paper["strength"] == "strong").any())],
        "paper: any corrected p": [bool((benjamini_hochberg(paper["p"].to_numpy()) < LEVEL).any())],
        "intervals with ends": found["low"][found["effect"].notna()].notna().tolist(),
        "covers 0": covers(found, 0),
        "covers 0, rare flags": covers(found[rare], 0),
    }


def with_effects(design, seed):
    """A flag and a U shape, each planted alone."""
    cases = simulate(design, seed=seed)
    flagged = findings(worsen(cases, FLAG_YEARS * cases["label.flag"]), provider="model")
    flag = flagged[flagged["attribute"] == "label.flag"]
    curved = findings(worsen(cases, CURVE_YEARS * (cases["face.yaw"] / 15) ** 2), provider="model")
    curve = curved[(curved["attribute"] == "face.yaw") & (curved["shape"] == "curved")]
    return {
        "flag found": [any_found(flag)],
        "covers flag": covers(flag, FLAG_YEARS),
        "U found": [any_found(curve)],
        "covers U": covers(curve, CURVE_YEARS * (cases["face.yaw"].std(ddof=0) / 15) ** 2),
    }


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
    return {name: [any_found(findings(trap, provider="model"))] for name, trap in traps.items()}


def shares(trial, design, datasets):
    """The share of hits for each of a trial's questions, over seeds from 0."""
    results = [trial(design, seed) for seed in range(datasets)]
    return {key: float(np.mean([hit for result in results for hit in result[key]])) for key in results[0]}


def main(datasets=300):
    with threadpool_limits(1):
        table = {
            design: shares(without_effect, design, datasets)
            | shares(with_effects, design, datasets)
            | shares(with_traps, design, datasets)
            for design in DESIGNS
        }
    print(f"{datasets} datasets of 60 attributes for each design (subjects x photos)")
    print(pd.DataFrame(table).to_string(float_format="{:.1%}".format))


if __name__ == "__main__":
    main(*map(int, sys.argv[1:]))
