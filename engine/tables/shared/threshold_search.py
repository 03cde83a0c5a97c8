"""Finding the lowest threshold that stops enough minors."""

import math
from bisect import bisect_left
from collections.abc import Iterable
from functools import cached_property

import numpy as np
import pandas as pd

from ageaudit.engine.cases.answers import Scale, answer_of
from ageaudit.engine.cases.minors import passed, passed_in_tries
from ageaudit.engine.stats.arrays import Floats
from ageaudit.engine.stats.curves import threshold_over
from ageaudit.engine.stats.intervals import Interval
from ageaudit.engine.tables.shared.gate_rules import GateRules

FINEST_STEP = 0.0002
"""Between two scores that are tried lie at least this share of the oldest minors' distinct scores."""


class ThresholdSearch:
    """Ages are tried in whole years. Scores are tried at round numbers just over those that minors got."""

    def __init__(
        self, cases: pd.DataFrame, rules: GateRules, scale: Scale, *, per_person: bool, tries: int | None
    ) -> None:
        self.rules = rules
        self._cases, self._scale, self._per_person, self._tries = cases, scale, per_person, tries

    @cached_property
    def subjects(self) -> int:
        """How many of the oldest minors enter the rate, which no threshold changes."""
        return self.oldest_passed(math.inf).subjects

    def oldest_passed(self, threshold: float) -> Interval:
        if self._tries is None:
            return passed(self.rules.oldest, threshold, per_person=self._per_person)
        return passed_in_tries(self.rules.oldest, threshold, self._tries)

    def lowest_for_oldest(self) -> float | None:
        """The target must be met at every higher threshold too, so that trying many adds no risk."""
        lowest = None
        for threshold in self._from_the_top() if self.subjects else ():
            if not self._stops_oldest(threshold):
                break
            lowest = threshold
        return lowest

    def lowest_for_younger(self, start: float) -> float:
        """The first threshold from `start` up at which no younger age is over the target."""

        def stops_younger(threshold: float) -> bool:
            return self.rules.younger_passed(threshold).passed

        if self._scale.gives == "decision" or stops_younger(start):
            return start
        if self._scale.is_age:
            years = range(int(start), math.floor(self._answers[-1]) + 2)
            return years[bisect_left(years, True, key=stops_younger)]
        scores = self._answers[self._answers >= start].tolist()
        place = bisect_left(scores, True, key=lambda score: stops_younger(self._over(score)))
        return self._over(scores[place])

    def _stops_oldest(self, threshold: float) -> bool:
        # Those with enough photos for the tries may be few of them, so everyone's single try counts too.
        rates = [passed(self.rules.oldest, threshold, per_person=self._per_person)]
        if self._tries is not None:
            rates.append(self.oldest_passed(threshold))
        return all(rate.high <= self.rules.limit for rate in rates)

    def _from_the_top(self) -> Iterable[float]:
        """The thresholds to try, from one that passes none of the oldest minors downwards."""
        if self._scale.gives == "decision":
            return [self._scale.threshold(None)]
        answers, legal_age = np.unique(answer_of(self.rules.oldest))[::-1], self.rules.legal_age
        if self._scale.is_age:
            return range(max(math.floor(answers[0]) + 1, legal_age), legal_age - 1, -1)
        return map(self._over, answers[:: math.ceil(len(answers) * FINEST_STEP)].tolist())

    def _over(self, score: float) -> float:
        return threshold_over(self._answers, score)

    @cached_property
    def _answers(self) -> Floats:
        """Every distinct answer, in order."""
        return np.unique(answer_of(self._cases).dropna())
