"""Sizes, intervals and counts as sentences give them."""

import math

import numpy as np
from numpy.typing import ArrayLike

from ageaudit.engine.cases.frame import counted_subjects
from ageaudit.engine.cases.outcomes import OutcomeSample
from ageaudit.engine.cells import WIDEST_SHARE, is_vague_share
from ageaudit.engine.stats.effects import Effect
from ageaudit.engine.stats.intervals import WIDEST_YEARS, says_nothing
from ageaudit.engine.text import counted

SYMPTOM = "The provider reports this itself, so it may be a symptom of the same mistake."


def difference(value: float, unit: str) -> str:
    return f"{amount(abs(value))} {unit} {'higher' if value >= 0 else 'lower'}"


def smallness(effect: Effect, margin: float) -> list[str]:
    if abs(effect.effect) >= margin:
        return []
    surely = -margin < effect.low and effect.high < margin
    return ["The effect is small." if surely else "The effect is probably small."]


def is_vague_effect(low: float, high: float, unit: str) -> bool:
    """Whether the interval of a difference, in `years` or in `points`, tells a reader nothing."""
    return bool(says_nothing(low, high, 100 * WIDEST_SHARE if unit == "points" else WIDEST_YEARS))


def change(effect: Effect, unit: str) -> str:
    """Such as `1.8 years higher (1.1 to 2.5)`."""
    return f"{difference(effect.effect, unit)} {brackets(effect, unit)}"


def brackets(effect: Effect, unit: str) -> str:
    """The interval, such as `(1.1 to 2.5)`. Its ends are signed in the direction of the effect."""
    if math.isnan(effect.low) or is_vague_effect(effect.low, effect.high, unit):
        return "(too little data for an interval)"
    low, high = (effect.low, effect.high) if effect.effect >= 0 else (-effect.high, -effect.low)
    if not effect.excludes_zero:
        return f"({low:z.1f} to {high:z.1f})"
    return f"({amount(low)} to {amount(high)})"


def amount(value: float) -> str:
    """To one decimal, unless that would print an end that excludes zero as 0.0."""
    return f"{value:z.1f}" if abs(value) >= 0.095 or abs(value) < 1e-4 else f"{value:.1g}"


def rounded(value: float) -> str:
    """A value on an attribute's own scale, to three figures and without an exponent where it can."""
    return f"{value:,.0f}" if 100 <= abs(value) < 1e15 else f"{value:.3g}"


def evidence(sample: OutcomeSample, subjects: int, *, among: int | None = None) -> str:
    """Such as `from 40 of 212 people`."""
    count = counted_subjects(subjects if among is None else among, sample.has_subject)
    if among is not None:
        count = f"{subjects:,} of {count}"
    return f"from {count}"


def short_percent(share: float) -> str:
    """To three figures and without a trailing zero, for use in a sentence."""
    return f"{100 * share:.3g}%"


def short_bound(low: float, high: float) -> str:
    """What follows a share in a sentence: `, at most 4.9%`, or nothing where the interval says nothing."""
    return "" if is_vague_share(low, high) else f", at most {short_percent(high)}"


def sample_size(photos: int, subjects: int, has_subject: ArrayLike) -> str:
    """Such as `300 photos of 150 people`. If no subject repeats, the photos are all that is counted."""
    size = counted(photos, "photo")
    if subjects == photos:
        return size
    # Where only some photos have an id, each of the others is a subject, though perhaps not another person.
    whose = counted(subjects, "person", "people") if np.all(has_subject) else counted(subjects, "subject")
    return f"{size} of {whose}"
