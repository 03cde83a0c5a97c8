"""Withholding a finding that may only be age, because the labels give ranges or some of them are wrong."""

from dataclasses import replace
from functools import cached_property

import numpy as np
import pandas as pd

from ageaudit.engine.cases.columns import column
from ageaudit.engine.cases.outcomes import OutcomeSample, sample_of
from ageaudit.engine.stats.age_ranges import may_be_age
from ageaudit.engine.stats.arrays import Floats, Mask
from ageaudit.engine.stats.effects import Effect, estimate_effect, terms_of
from ageaudit.engine.stats.wrong_ages import (
    SHARE_WRONG_OF_REST,
    bias_from_wrong_ages,
    largest_errors,
    trend_with_age,
)
from ageaudit.engine.tables.shared.finding import Finding

MAY_BE_AGE = "Ages are given as ranges, and age differences inside a range could give an effect this large."
MAY_BE_WRONG_AGES = (
    "It follows age, so wrong ages on up to a tenth of the photos could give an effect this large."
)


class AgeDoubts:
    """The checks on one sample's findings."""

    def __init__(self, cases: pd.DataFrame, sample: OutcomeSample) -> None:
        self._cases, self._sample = cases, sample
        self._slopes_on_age: dict[str, float] = {}

    def checked(self, test: Finding) -> Finding:
        """The test, or the same one made `unclear` if its effect is not surely more than age could give."""
        if test.verdict != "found":
            return test
        if self._may_be_age_inside_ranges(test):
            return replace(test, verdict="unclear", small=False, withheld=MAY_BE_AGE)
        if self._may_be_wrong_ages(test):
            return replace(test, verdict="unclear", small=False, withheld=MAY_BE_WRONG_AGES)
        return test

    def _values(self, sample: OutcomeSample, test: Finding) -> Floats:
        return sample.take(column(self._cases, test.attribute))

    def _may_be_age_inside_ranges(self, test: Finding) -> bool:
        widths = self._sample.range_widths
        if not widths.any():
            return False
        values = self._values(self._sample, test)
        term, scaled = terms_of(self._sample, values).shapes[test.shape], test.scale.scaled(values)
        return may_be_age(self._sample, widths, scaled, term, test.effect)

    @cached_property
    def _errors(self) -> Floats:
        """Signed errors, with 0 where there is none: for a range, a score or a decision."""
        return np.nan_to_num(self._sample.take(self._cases["error"]))

    @cached_property
    def _offsets(self) -> Floats:
        return self._sample.adjust(self._errors)

    @cached_property
    def _suspects(self) -> Mask:
        return largest_errors(self._offsets)

    @cached_property
    def _without_suspects(self) -> OutcomeSample:
        among = np.zeros(len(self._cases), dtype=bool)
        among[self._sample.rows] = ~self._suspects
        return sample_of(self._cases, self._sample.outcome, among=among)

    def _follows_age(self, test: Finding) -> bool:
        if test.attribute not in self._slopes_on_age:
            _, slope = trend_with_age(self._sample, self._values(self._sample, test))
            self._slopes_on_age[test.attribute] = slope
        return self._slopes_on_age[test.attribute] != 0

    def _may_be_wrong_ages(self, test: Finding) -> bool:
        """An effect stands if it is more than the largest errors could give, or if it holds without them."""
        sample = self._sample
        if sample.outcome.name == "no_estimate" or not self._errors.any():
            return False
        if not self._follows_age(test):
            return False
        values = self._values(sample, test)
        term = terms_of(sample, values).shapes[test.shape]
        wrong = self._suspects.astype(float)
        bias = bias_from_wrong_ages(sample, term, test.scale.scaled(values), self._offsets, wrong)
        if _exceeds(test.effect, bias, direction=test.effect.effect):
            return False

        rest = self._without_suspects
        values = self._values(rest, test)
        rest_term = terms_of(rest, values, test.scale).shapes.get(test.shape)
        if rest_term is None:
            return True
        # A label that is only a little wrong need not give a large error, so some are still among the rest.
        offsets = np.zeros(len(self._cases))
        offsets[sample.rows] = self._offsets
        offsets, wrong = offsets[rest.rows], np.full(len(rest), SHARE_WRONG_OF_REST)
        bias = bias_from_wrong_ages(rest, rest_term, test.scale.scaled(values), offsets, wrong)
        return not _exceeds(estimate_effect(rest, rest_term, test=False), bias, direction=test.effect.effect)


def _exceeds(effect: Effect, bias: float, *, direction: float) -> bool:
    """Whether the whole interval lies beyond both zero and the bias, in this direction."""
    return effect.low > max(bias, 0) if direction > 0 else effect.high < min(bias, 0)
