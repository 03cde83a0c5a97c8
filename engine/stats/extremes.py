"""The outcome at the two ends of a number's range, which a line or a curve through all of it can hide."""

from dataclasses import dataclass

import numpy as np

from ageaudit.engine.stats.arrays import Floats, Integers, Mask
from ageaudit.engine.stats.effects import Effect, Term, estimate_effect, known_values, no_event_bound, term_of
from ageaudit.engine.stats.intervals import FEW_SUBJECTS, mean_interval
from ageaudit.engine.stats.samples import Sample

EXTREME_SHARES = (0.02, 0.002)
"""How much of the photos, at each end, count as extreme. The second needs `FEW_SUBJECTS` photos."""


@dataclass(frozen=True)
class End:
    """The photos at one end of a number's range, and how their outcome differs from some others'."""

    is_high: bool
    cut: float
    """The value from which a photo belongs."""
    share: float
    """Their share of the photos that have the number. Equal values stay together, so it can be large."""
    mean: float
    """Their plain mean outcome."""
    effect: Effect


def _cuts(present: Floats, counts: list[int]) -> list[tuple[float, float]]:
    """For each count, the values from which that many lie at the low end and at the high end."""
    most = max(counts)
    lowest, highest = (
        np.sort(np.partition(present, most - 1)[:most]),
        np.sort(np.partition(present, -most)[-most:]),
    )
    return [(float(lowest[count - 1]), float(highest[-count])) for count in counts]


def extremes(sample: Sample, values: Floats, known: Mask) -> list[End]:
    """The mean residual after age at each end, with a cluster-robust interval. The outer 2% come first."""
    present = known_values(values, known)
    wide, narrow = (int(share * len(present)) for share in EXTREME_SHARES)
    counts = [min(max(wide, FEW_SUBJECTS), len(present))]
    if narrow >= FEW_SUBJECTS:
        counts.append(narrow)
    residuals, ends = sample.fit(known).outcome, []
    cuts = _cuts(present, counts)
    outer = np.flatnonzero(known & ((values <= cuts[0][0]) | (values >= cuts[0][1])))
    for low, high in cuts:
        for is_high, cut in ((False, low), (True, high)):
            rows = outer[values[outer] >= cut if is_high else values[outer] <= cut]
            effect = _mean_residual(sample, residuals[rows], sample.subject[rows])
            ends.append(End(is_high, cut, len(rows) / len(present), sample.values[rows].mean(), effect))
    return ends


def _mean_residual(sample: Sample, residuals: Floats, subjects: Integers) -> Effect:
    mean = mean_interval(residuals, subjects)
    least = no_event_bound(mean.subjects) if sample.is_rate else 0.0
    low, high = np.minimum(mean.low, mean.value - least), np.maximum(mean.high, mean.value + least)
    return Effect(mean.value, float(low), float(high))


def compare_ends(sample: Sample, values: Floats, share: float, *, with_middle: bool) -> tuple[End, End]:
    """About this share of the photos at the low end and at the high end, in the model of `effects`.

    Each end is compared with the other or, `with_middle`, with the photos between them. Its effect is NaN if
    there are none to compare it with.
    """
    known = np.isfinite(values)
    present = known_values(values, known)
    [(low_cut, high_cut)] = _cuts(present, [max(round(share * len(present)), 1)])
    if low_cut == high_cut:
        # Most values are equal. They are one end, and whatever lies beyond them is the other.
        if high_cut < present.max():
            high_cut = float(present[present > high_cut].min())
        else:
            low_cut = float(present[present < low_cut].max())
    low, high = known & (values <= low_cut), known & (values >= high_cut)
    fit = sample.fit(known)

    if with_middle:
        low_term, high_term = term_of(fit, low.astype(float)), term_of(fit, high.astype(float))
        at_low, at_high = _beside(sample, low_term, high_term), _beside(sample, high_term, low_term)
    else:
        # With a term for being at either end, the one for the high end compares it with the low end.
        either = term_of(fit, (low | high).astype(float))
        at_high = _beside(sample, term_of(fit, high.astype(float)), either)
        at_low = Effect(-at_high.effect, -at_high.high, -at_high.low)
    return (
        End(
            False,
            low_cut,
            np.count_nonzero(low) / len(present),
            sample.mean_of(low),
            at_low,
        ),
        End(
            True,
            high_cut,
            np.count_nonzero(high) / len(present),
            sample.mean_of(high),
            at_high,
        ),
    )


def _beside(sample: Sample, term: Term | None, other: Term | None) -> Effect:
    if term is not None and other is not None:
        term = term.without(other)
    return estimate_effect(sample, term, test=False)
