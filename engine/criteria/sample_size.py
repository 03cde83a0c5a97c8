"""How many more people it would take to settle a limit, if their results were like those so far."""

import math
from bisect import bisect_left

import scipy

from ageaudit.engine.criteria.limits import Limit
from ageaudit.engine.criteria.measuring import Measured
from ageaudit.engine.stats.intervals import TAIL, Interval, subjects_for_rate

MOST_PEOPLE = 1_000_000
"""A figure that takes more than this is, for any test, on the limit itself."""
_FEWEST_TRIALS, _STEP, _STEPS = 0.01, 1e-8, 3 * 10**9
"""The numbers of trials to search among: each a tiny step above the last, up to about 100 billion."""


def more_people(limit: Limit, found: Measured) -> int | None:
    """None where no number would do, or none can be worked out."""
    is_plain_share = limit.is_share and limit.kind == "level"
    if is_plain_share and not found.n:
        return subjects_for_rate(limit.max)
    if math.isnan(found.high):
        return found.subjects_short or None
    growth = _growth_of_share(limit, found) if is_plain_share else _growth_of_mean(limit, found)
    more = found.subjects * (growth - 1)
    if not more <= MOST_PEOPLE:
        return None
    # This is only a guide, so from a thousand up it is given to two figures.
    step: int = 1 if more < 1000 else 10 ** (int(math.log10(more)) - 1)
    return max(math.ceil(more / step) * step, 1)


def leans_to_pass(limit: Limit, found: Measured) -> bool:
    return limit.lowest < found.least and found.most < limit.max


def upper_bound(share: float, trials: float, tail: float = TAIL) -> float:
    """Clopper and Pearson's, for a number of trials that need not be whole."""
    if share >= 1:
        return 1.0
    return float(scipy.special.betaincinv(trials * share + 1, trials * (1 - share), 1 - tail))


def effective_trials(rate: Interval) -> float:
    """How many independent photos would give this share the same upper bound."""
    return _trials_for(rate.value, rate.high)


def _trials_for(share: float, bound: float) -> float:
    """The number of trials at which the share's upper bound comes down to `bound`."""

    def trials_at(step: int) -> float:
        return _FEWEST_TRIALS * math.exp(step * _STEP)

    step = bisect_left(range(_STEPS), True, key=lambda step: upper_bound(share, trials_at(step)) <= bound)
    return trials_at(step) if step < _STEPS else math.inf


def _growth_of_share(limit: Limit, found: Measured) -> float:
    """How many times as many people bring the nearer end of the interval to the limit."""
    share, end, target = found.value, found.high, limit.max
    if share > target:
        # A share's lower bound is the upper bound of all the rest.
        share, end, target = 1 - share, 1 - found.low, 1 - target
    return _trials_for(share, target) / _trials_for(share, end)


def _growth_of_mean(limit: Limit, found: Measured) -> float:
    below, above = found.least - found.low, found.high - found.most
    if leans_to_pass(limit, found):
        return max(
            _growth(above + found.allowance, found.error, limit.max - found.most),
            _growth(below + found.allowance, found.error, found.least - limit.lowest),
        )
    if found.least > limit.max:
        return _growth(below, found.error, found.least - limit.max)
    if found.most < limit.lowest:
        return _growth(above, found.error, limit.lowest - found.most)
    return math.inf


def _growth(margin: float, standard_error: float, room: float) -> float:
    """How many times as many people shrink a margin until it fits the room.

    The part of the margin that is the usual 1.96 standard errors falls with the root of the people. The
    rest allows for skew and for few people, and falls with their number.
    """
    if margin <= room:
        return 1.0
    usual = min(-float(scipy.special.ndtri(TAIL)) * standard_error, margin)
    rest = margin - usual
    return ((usual + math.sqrt(usual**2 + 4 * room * rest)) / (2 * room)) ** 2
