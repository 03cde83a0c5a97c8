"""From an audit to a new face: the ages that an answer cannot rule out.

For each whole age, the audit gives the range of answers that people of that age get. Read the other way,
these ranges give the ages that could have produced a new answer. This is Neyman's construction of a
confidence interval, with conformal quantiles in which each subject weighs one. It assumes nothing about the
mix of ages in the new photos.
"""

import math
from collections.abc import Iterator
from dataclasses import dataclass
from functools import cached_property

import numpy as np

from ageaudit.engine.attributes import OLDEST
from ageaudit.engine.stats.arrays import ROUNDING, Floats, Integers, Mask

_Groups = dict[tuple[int, int], Integers]

REACH = 2
"""How many years younger a photo may be than an age, and still show how high that age's estimates go."""
RISE = 1.5
"""By how much a younger photo's estimate is raised for each year between. Errors grow with age too."""
BAND_STEP = 3
"""Estimates that lie this many years apart are taken for the middles of bands."""
WITHIN_REACH = 0.75
"""The share of the needed subjects that must be within reach. Younger ones may make up the rest."""
TAIL_SUBJECTS = 3
"""Each age draws on enough subjects for this many to lie beyond its limit, if they are within reach."""


@dataclass(frozen=True)
class Audited:
    """An audit's answers, one for each photo. Ages are whole years, and equal unless the label is a range."""

    age_low: Integers
    age_high: Integers
    answer: Floats
    subject: Integers
    in_years: bool = True
    """Whether the answers are ages. A score or a decision only has to be higher for older people."""

    @cached_property
    def reach(self) -> int:
        """An estimate can be moved to a nearby age by adding the years between.

        A score cannot, and nor can an answer in bands, which stays the same for years and then jumps.
        """
        steps = np.diff(np.unique(self.answer))
        return REACH if self.in_years and len(steps) and np.median(steps) < BAND_STEP else 0

    def count_subjects(self, rows: Integers | Mask) -> int:
        return len(np.unique(self.subject[rows]))

    def mirrored(self) -> "Audited":
        """The same with young and old swapped, so that a lower limit can be found as an upper one."""
        return Audited(
            OLDEST - self.age_high, OLDEST - self.age_low, -self.answer, self.subject, self.in_years
        )


@dataclass(frozen=True)
class Belt:
    """For each whole age from 0, the lowest and the highest answer that does not rule it out."""

    low: Floats
    high: Floats

    def ages(self, answers: Floats) -> tuple[Integers, Integers]:
        """The youngest and the oldest age that each answer does not rule out."""
        youngest = np.minimum(np.searchsorted(self.high, answers, "left"), OLDEST)
        oldest = np.maximum(np.searchsorted(self.low, answers, "right") - 1, 0)
        # An answer can fall between the ranges of two ages. It is then taken to fit both.
        return np.minimum(youngest, oldest), np.maximum(youngest, oldest)


def subjects_needed(miss_rate: float) -> int:
    """With k subjects, a new one gets the highest answer of all once in k + 1 times."""
    return math.ceil(1 / miss_rate - ROUNDING) - 1


def subjects_within_reach(audited: Audited, miss_rate: float) -> int:
    """How many of the needed subjects must be near an age, or older, for it to have an upper limit."""
    needed = subjects_needed(miss_rate)
    return math.ceil(WITHIN_REACH * needed) if audited.reach else needed


def calibrate(audited: Audited, miss_rate: float) -> Belt:
    """At every age, at most `miss_rate` of new people get an answer above the belt, and as many below it.

    That holds on average over audits, if the new people are like the audited ones of their age. Where the
    audit has too few subjects for an age, its limits are infinite, and no answer rules that age out.
    """
    low = -_upper_limits(audited.mirrored(), miss_rate)[::-1]
    return Belt(low, _upper_limits(audited, miss_rate))


def _upper_limits(audited: Audited, miss_rate: float) -> Floats:
    groups = _rows_by_label(audited)
    return np.maximum.accumulate([_upper_limit(audited, groups, age, miss_rate) for age in range(OLDEST + 1)])


def _upper_limit(audited: Audited, groups: _Groups, age: int, miss_rate: float) -> float:
    def moved(rows: Integers) -> Floats:
        """Borrowing errs towards a high limit: younger photos' answers rise, and older ones' do not fall."""
        return audited.answer[rows] + RISE * np.maximum(age - audited.age_low[rows], 0)

    needed = subjects_needed(miss_rate)
    old_enough = {label: rows for label, rows in groups.items() if label[0] >= age - audited.reach}
    rows = np.empty(0, dtype=np.intp)
    for distance, more in _by_distance(old_enough, age):
        if distance <= REACH and audited.count_subjects(rows) < subjects_needed(miss_rate / TAIL_SUBJECTS):
            rows = np.concatenate([rows, more])
        elif audited.count_subjects(rows) < needed:
            rows = _with_new_subjects(audited, rows, more)
        else:
            break
    if audited.count_subjects(rows) >= needed:
        return _conformal_limit(moved(rows), audited.subject[rows], miss_rate)

    if audited.count_subjects(rows) >= subjects_within_reach(audited, miss_rate):
        for _, more in _by_distance(groups, age):
            rows = _with_new_subjects(audited, rows, more)
            if audited.count_subjects(rows) >= needed:
                return float(moved(rows).max())
    return math.inf


def _rows_by_label(audited: Audited) -> _Groups:
    """The positions of the photos with each age or range of ages."""
    keys = audited.age_low * (OLDEST + 1) + audited.age_high
    order = np.argsort(keys, kind="stable")
    labels, starts = np.unique(keys[order], return_index=True)
    parts = np.split(order, starts[1:])
    return {divmod(int(label), OLDEST + 1): rows for label, rows in zip(labels, parts, strict=False)}


def _by_distance(groups: _Groups, age: int) -> Iterator[tuple[int, Integers]]:
    """The photos by how many years they may be from an age, nearest first."""
    parts: dict[int, list[Integers]] = {}
    for (low, high), rows in groups.items():
        parts.setdefault(max(age - low, high - age), []).append(rows)
    for distance in sorted(parts):
        yield distance, np.concatenate(parts[distance])


def _with_new_subjects(audited: Audited, rows: Integers, more: Integers) -> Integers:
    return np.concatenate([rows, more[~np.isin(audited.subject[more], audited.subject[rows])]])


def _conformal_limit(answers: Floats, subjects: Integers, miss_rate: float) -> float:
    """The lowest answer that leaves at most `miss_rate` of the subjects above it, counting a new one too."""
    _, codes, photos = np.unique(subjects, return_inverse=True, return_counts=True)
    allowed_above = miss_rate * (len(photos) + 1) - 1 + ROUNDING
    highest_first = np.argsort(-answers)
    weight_so_far = np.cumsum(1 / photos[codes][highest_first])
    return float(answers[highest_first[np.searchsorted(weight_so_far, allowed_above, "right")]])
