"""Whether a provider seems to have memorised the photos, which makes its accuracy on them meaningless."""

import numpy as np
import pandas as pd
import scipy

from ageaudit.engine.cases.answers import answer_of, scale_of
from ageaudit.engine.cases.frame import answered
from ageaudit.engine.stats.intervals import rate_interval

SEEN_BEFORE = (
    "This provider gives the exact age too often to be estimating it: it has probably seen these photos "
    "or their labels before, so its accuracy here says nothing about new photos."
)

KNOWS_THE_BIRTHDAY = (
    "This provider tells people a year apart too surely to be judging their faces: it has probably seen "
    "these photos or their labels before, so its results here say nothing about new photos."
)

SPIKE_FROM_AGE = 13
"""An honest estimator often gets a young child's year exactly, so younger photos show no spike."""
HONEST_ODDS = 0.55 / 0.45
"""The most exact answers that an honest estimator gives for each answer that is one year off."""
FALSE_ALARMS = 0.01

COPIES_FROM_AGE = 6
COPIED_SHARE = 0.9
FEWEST_AGES = 3


def sign_of_memorising(cases: pd.DataFrame) -> str | None:
    """The sentence that says so, if there is a sign. The provider may give ages, scores or decisions."""
    if seen_before(cases):
        return SEEN_BEFORE
    return KNOWS_THE_BIRTHDAY if knows_the_birthday(cases) else None


def seen_before(cases: pd.DataFrame) -> bool:
    """Give it all of a provider's cases: a filter could hide the signs, or create them."""
    known = cases.loc[cases["error"].notna(), ["subject", "age", "estimate", "absolute"]]
    teens_and_adults = known[known["age"] >= SPIKE_FROM_AGE]
    return _spikes_at_zero(teens_and_adults) or _copies_labels(known[known["age"] >= COPIES_FROM_AGE])


def knows_the_birthday(cases: pd.DataFrame) -> bool:
    """Whether it is shown to sort nearly everyone in the year before `over` from those in the year after.

    No face shows which side of a birthday it is on. Give it all of a provider's cases.
    """
    over = scale_of(cases).over
    if over is None:
        return False
    known = answered(cases)
    before = known[known["age"].between(over - 1, over, inclusive="left")]
    after = known[known["age"].between(over, over + 1, inclusive="left")]
    cut = (answer_of(before).median() + answer_of(after).median()) / 2
    refused = rate_interval(answer_of(before) < cut, before["subject"])
    let_through = rate_interval(answer_of(after) > cut, after["subject"])
    return refused.low > COPIED_SHARE and let_through.low > COPIED_SHARE


def _spikes_at_zero(cases: pd.DataFrame) -> bool:
    """Whether exact answers far outnumber those one year off, though the other errors are widely spread."""
    near = cases[cases["absolute"] < 4.5]
    # One person's photos at one age tend to get the same answer, so together they count once.
    person_at_age, _ = pd.factorize(near["subject"].to_numpy() * 1000 + near["age"].to_numpy(dtype=int))
    weights = 1 / np.bincount(person_at_age)[person_at_age]
    counts = np.bincount(_whole_years(near["absolute"]), weights, minlength=5)
    exact, one_off, wide = counts[0], counts[1], counts[2:].sum()
    if not exact or wide <= one_off:
        return False
    # This is the binomial distribution's upper tail, in the form that takes fractional counts.
    return bool(scipy.special.betainc(exact, one_off + 1, _honest_share(cases)) < FALSE_ALARMS)


def _honest_share(cases: pd.DataFrame) -> float:
    """The highest share of exact answers, among those at most a year off, that needs no explaining.

    Labels and estimates that both favour round numbers agree by chance, so the share rises with how often
    they would agree if they were paired at random.
    """
    ages = np.bincount(_whole_years(cases["age"]) + 1)
    estimates = np.bincount(
        _whole_years(cases["estimate"].clip(0, len(ages) + 1)) + 1, minlength=len(ages) + 1
    )
    years = np.flatnonzero(ages)
    exact = ages[years] @ estimates[years]
    one_off = ages[years] @ (estimates[years - 1] + estimates[years + 1])
    if not one_off:
        return 1.0
    # A year off can be too high or too low, so without favourite numbers `one_off` is twice `exact`.
    odds = HONEST_ODDS * max(1.0, float(2 * exact / one_off))
    return float(odds / (1 + odds))


def _copies_labels(cases: pd.DataFrame) -> bool:
    """Whether nearly every estimate is shown to be the label itself, or the label in whole years."""
    same = (cases["absolute"] <= 0.5) | (cases["estimate"] == np.floor(cases["age"]))
    if same.mean() <= COPIED_SHARE or cases["age"].nunique() < FEWEST_AGES:
        return False
    return rate_interval(same, cases["subject"]).low > COPIED_SHARE


def _whole_years(years: pd.Series) -> np.ndarray:
    """Halves round up. Rounding them to even would heap the midpoints of ranges on an error of zero."""
    return np.floor(years.to_numpy() + 0.5).astype(int)
