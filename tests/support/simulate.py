"""Seeded cases frames whose truth is known: no attribute moves the error until `worsen` makes one.

The errors are skewed, grow with age and are shared in part by a subject's photos. The attributes are
the kinds that fool ordinary tests: rare flags, long tails, gaps, and ties to age or to the subject.
"""

import numpy as np
import pandas as pd

from ageaudit.engine.cases.frame import attribute_names, with_errors

DESIGNS = {
    "30 x 30": np.full(30, 30),
    "82 x 12": np.full(82, 12),
    "200 x 1": np.full(200, 1),
    "2,000 x 1": np.full(2000, 1),
    "1,000 x 5": np.full(1000, 5),
    "uneven": np.maximum(400 / np.arange(1, 301) ** 1.2, 1).astype(int),
}
"""Photos for each subject. In `uneven`, 3 of 300 subjects have 43% of the photos, and most have one."""

FLAG_RATES = (0.003, 0.01, 0.03, 0.1, 0.3)


def simulate(design, *, seed, attributes=60, oldest=25):
    """A cases frame for a name in DESIGNS, or for an array of photos per subject.

    Ages are whole years from 0 to `oldest`, and absolute errors have a standard deviation of about 3.
    The first attributes are `label.flag` (set on 10% of photos) and `face.yaw` (normal, SD 15).
    """
    rng = np.random.default_rng(seed)
    photos = DESIGNS[design] if isinstance(design, str) else design
    subject = np.repeat(np.arange(len(photos)), photos)
    age = rng.integers(0, oldest + 1, len(subject)).astype(float)
    size = rng.gamma(0.5, 2.2, len(photos))[subject] + rng.gamma(1.3, 2.02, len(subject))
    size *= 0.6 + 0.8 * age / oldest
    # Too low only where the estimate stays above zero.
    too_low = (rng.random(len(subject)) < 0.35) & (size < age)
    columns = {
        "subject": subject,
        "age_low": age,
        "age_high": age,
        "estimate": age + np.where(too_low, -size, size),
    }
    for number in range(attributes):
        name, values = _attribute(number, rng, subject, age / oldest)
        columns[name] = values
    return with_errors(pd.DataFrame(columns, copy=False))


def worsen(cases, years):
    """Add `years` (one value a photo) to the absolute error, keeping each error's direction."""
    direction = np.where(cases["error"] < 0, -1.0, 1.0)
    return with_errors(cases.assign(estimate=cases["estimate"] + direction * np.asarray(years)))


def mislabel(cases, *, seed, years, share=0.1):
    """The same estimates, but this share of the ages is wrong, by about `years` or, given None, at random."""
    rng = np.random.default_rng([seed, 1])
    age = cases["age"].to_numpy()
    wrong = rng.permutation(age) if years is None else np.round(age + rng.normal(0, years, len(age))).clip(0)
    label = np.where(rng.random(len(age)) < share, wrong, age)
    return with_errors(cases.assign(age_low=label, age_high=label))


def shuffle_attributes(cases, *, seed, within):
    """Attributes parted from the errors, by shuffling each subject's photos (`within`) or whole subjects.

    A subject's photos move together and stay in order, so what they shared they mostly still share.
    """
    rng = np.random.default_rng([seed, 2])
    subject = pd.factorize(cases["subject"])[0]
    if within:
        givers = np.lexsort((rng.random(len(cases)), subject))
    else:
        givers = np.argsort(rng.permutation(subject.max() + 1)[subject], kind="stable")
    source = np.empty(len(cases), dtype=int)
    source[np.argsort(subject, kind="stable")] = givers
    return cases.assign(**{name: cases[name].array[source] for name in attribute_names(cases)})


def _attribute(number, rng, subject, maturity):
    count, people = len(subject), subject[-1] + 1
    if number == 0:
        return "label.flag", (rng.random(count) < 0.1).astype(float)
    if number == 1:
        return "face.yaw", rng.normal(0, 15, count)
    turn, kind = divmod(number - 2, 9)
    rate = FLAG_RATES[turn % len(FLAG_RATES)]
    name, make = (
        ("flag", lambda: rng.random(count) < rate),
        ("skewed", lambda: rng.lognormal(0, 1, count)),
        ("aged", lambda: 3 * maturity + rng.normal(0, 0.5, count)),
        ("personal", lambda: rng.normal(0, 1, people)[subject] + rng.normal(0, 0.3, count)),
        ("aged_flag", lambda: rng.random(count) < 3 * rate * maturity**2),
        ("personal_flag", lambda: (rng.random(people) < rate)[subject]),
        ("patchy", lambda: np.where(rng.random(count) < 0.1 + 0.5 * maturity, np.nan, rng.random(count))),
        ("normal", lambda: rng.normal(0, 1, count)),
        ("kind", lambda: rng.choice(4, people, p=[0.1, 0.6, 0.25, 0.05])[subject] - 1),
    )[kind]
    values = make()
    if name == "kind":
        return f"label.kind_{number}", pd.Categorical.from_codes(values, ["a", "b", "c"])
    return f"label.{name}_{number}", values.astype(float)
