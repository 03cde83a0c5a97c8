"""How often `check` passes a gate, and accuses a provider of memorising, when the truth is known."""

import sys

import numpy as np
import pandas as pd

from ageaudit.engine.cases.frame import with_errors
from ageaudit.engine.cases.seen_before import seen_before
from ageaudit.engine.tables.shared.gate_rules import GateRules

GATES = {
    "good: 0.2% at 17, halving each year down": {age: 0.002 / 2 ** (17 - age) for age in range(18)},
    "good: 1% at 17, halving each year down": {age: 0.01 / 2 ** (17 - age) for age in range(18)},
    "good: 1% at every younger age": dict.fromkeys(range(17), 0.01),
    "bad: 40% at 13 to 16": dict.fromkeys(range(13, 17), 0.4),
    "bad: 10% at 13 to 16": dict.fromkeys(range(13, 17), 0.1),
    "bad: 10% at 14 alone": {14: 0.1},
    "bad: 6% at 13 to 16": dict.fromkeys(range(13, 17), 0.06),
}
"""The true share of minors passed at each age. It is zero at the ages that are not listed."""


def frame(ages, estimates, subjects=None):
    subjects = np.arange(len(ages)) if subjects is None else subjects
    columns = {"subject": subjects, "age_low": ages, "age_high": ages, "estimate": estimates}
    return with_errors(pd.DataFrame(columns).astype({"age_low": float, "age_high": float, "estimate": float}))


def gate_passes(rng, rates, younger, oldest):
    """Whether the rule for the oldest minors passes, and whether that for the younger ones does too."""
    ages = np.repeat(np.arange(18), [younger] * 17 + [oldest])
    chances = np.array([rates.get(age, 0) for age in range(18)])[ages]
    cases = frame(ages, np.where(rng.random(len(ages)) < chances, 30, 10))
    rules = GateRules(cases, cases, 18, 0.05)
    at_17 = rules.minors_passed(25).passed
    return at_17, at_17 and rules.younger_passed(25).passed


def estimator(rng, kind, photos, mae):
    subjects = np.arange(photos) // (10 if kind == "ten photos each" else 1)
    ages = rng.integers(13, 50, photos)[subjects]
    errors = rng.normal(0, mae * 1.25, photos) if kind == "normal" else rng.laplace(0, mae, photos)
    estimates = np.round(ages + errors[subjects])
    if kind == "half years":
        estimates = np.round(2 * (ages + errors)) / 2
    elif kind == "round numbers":
        estimates = np.round(estimates / 5) * 5
        ages = np.where(rng.random(photos) < 0.5, np.round(ages / 5) * 5, ages)
    elif kind == "a fifth memorised":
        estimates = np.where(rng.random(photos) < 0.2, ages, estimates)
    return frame(ages, estimates, subjects)


def main(runs):
    rng = np.random.default_rng(0)
    print("Passed (by age 17 alone), at (each younger year, age 17) = (10, 100), (100, 100), (300, 300)")
    for name, rates in GATES.items():
        sizes = ((10, 100), (100, 100), (300, 300))
        shares = [np.mean([gate_passes(rng, rates, *size) for _ in range(runs)], axis=0) for size in sizes]
        print(name, *(f"{both:.1%} ({at_17:.1%})" for at_17, both in shares), sep=" | ", flush=True)
    print("Accused at MAE 0.5, 1.5 and 3, each with 100, 500 and 5,000 photos")
    for kind in ("normal", "peaked", "ten photos each", "half years", "round numbers", "a fifth memorised"):
        shares = [
            np.mean([seen_before(estimator(rng, kind, photos, mae)) for _ in range(runs)])
            for mae in (0.5, 1.5, 3)
            for photos in (100, 500, 5000)
        ]
        print(kind, *(f"{share:.1%}" for share in shares), sep=" | ", flush=True)


if __name__ == "__main__":
    main(int(sys.argv[1]) if sys.argv[1:] else 200)
