"""Why a limit cannot pass in a group even though its interval meets it. Each doubt is a clause."""

import math
from collections.abc import Iterator
from dataclasses import dataclass

import pandas as pd

from ageaudit.engine.cases.filters import select
from ageaudit.engine.cases.frame import answered
from ageaudit.engine.cases.groups import BY_AGE
from ageaudit.engine.cases.minors import passed_in_tries
from ageaudit.engine.criteria import age_cover, age_mix, wording
from ageaudit.engine.criteria.grouping import LimitGroup
from ageaudit.engine.criteria.limits import Criteria, Limit
from ageaudit.engine.criteria.measuring import Measured, outcome_of
from ageaudit.engine.stats.intervals import Interval
from ageaudit.engine.tables.shared.gate_rules import GateRules, often_declined_age, unanswered_verdicts
from ageaudit.engine.tables.shared.sentences import short_percent
from ageaudit.engine.tables.shared.verdicts import Verdict
from ageaudit.engine.text import counted


def declined_clause(verdict: Verdict, most: float) -> str:
    """For a broken rule of `unanswered_verdicts`."""
    if math.isnan(verdict.value):
        return verdict.reason
    allowed = f"at most {short_percent(most)} may go unanswered"
    return f"there is {verdict.reason}, which may be the hard ones ({allowed})"


@dataclass(frozen=True)
class LimitDoubts:
    criteria: Criteria
    limit: Limit
    all_cases: pd.DataFrame
    threshold: float

    @property
    def ages(self) -> str:
        return self.limit.ages_judged(self.criteria.legal_age)

    def about(self, group: LimitGroup, cases: pd.DataFrame) -> Iterator[str]:
        """`cases` are those of the group that enter the figure."""
        limit = self.limit
        if limit.figure != "unanswered":
            yield from self._declined(group)
        if limit.by and (years := self._untested_in_group(group, cases)):
            name = wording.group_in_words(group.name)
            yield self.no_photos_at(years, whose=f" in the group '{name}'")
        if not limit.judges_each_younger_year:
            yield from self.about_ranges(group.at_any_age)
        if limit.figure == "minors_passed":
            yield from self._refuses_everybody(group)
        if limit.tries > 1:
            yield from self._too_few_tries(group, cases)

    def about_unknown(self, group: LimitGroup, with_unknown: Measured) -> Iterator[str]:
        """A group must also meet the limit with the photos that could be its own."""
        if outcome_of(self.limit, with_unknown) != "pass":
            yield (
                f"{counted(sum(map(len, group.unknown)), 'photo')} of unknown group could belong to "
                f"'{wording.group_in_words(group.name)}', and the limit would then not be shown "
                "(fill in what is missing)"
            )

    def about_overlap(self, one: LimitGroup, other: LimitGroup) -> Iterator[str]:
        """A gap is measured at the ages that both groups have, which must hold most of at least one."""
        ones, others = one.cases["group"], other.cases["group"]
        if max(ones.isin(others.unique()).mean(), others.isin(ones.unique()).mean()) < 0.5:
            yield "most photos of each group are at ages that the other lacks, and could not be compared"

    def about_age_mix(self, cases: pd.DataFrame) -> Iterator[str]:
        if age_mix.flattered_by_mix(self.limit, cases, self.threshold):
            ages = age_cover.written(age_cover.years_seen(age_cover.oldest_years(cases)))
            yield (
                "the photos lean towards younger children, who are easy to stop: with each of "
                f"{wording.ages_in_words(ages)} counted equally, the limit is not shown (add older minors)"
            )

    def untested_years(self, cases: pd.DataFrame) -> set[int]:
        """The years that the limit needs photos of, and that none of its cases has."""
        legal_age = self.criteria.legal_age
        essential = self._hardest_year(age_cover.years_in(self.ages))
        if self.limit.ages is None:
            return essential - age_cover.years_seen(cases)
        promised = age_cover.years_promised(self.limit.ages, legal_age)
        # A child's face changes from year to year, so no year of childhood stands in for another.
        essential |= set(range(legal_age))
        return age_cover.holes(promised, age_cover.years_seen(cases), essential=essential)

    def no_photos_at(self, years: set[int], whose: str = "") -> str:
        ages = wording.ages_in_words(age_cover.written(years))
        return f"nobody{whose} was tested at {ages} (add such photos, or change the limit's ages)"

    def _hardest_year(self, years: set[int]) -> set[int]:
        """The year nearest to the legal age, where a gate errs most. Other figures have none."""
        if self.limit.figure == "minors_passed":
            return {max(years)}
        return {min(years)} if self.limit.figure == "adults_challenged" else set()

    def _untested_in_group(self, group: LimitGroup, cases: pd.DataFrame) -> set[int]:
        """Being smaller than the whole, a group need not have every year. It needs the oldest minors."""
        years = age_cover.years_in(self.ages)
        for grouping in set(BY_AGE) & set(group.levels):
            years &= age_cover.years_in(group.levels[grouping])
        essential = {max(years)} if self.limit.figure == "minors_passed" else set()
        promised = essential
        if self.limit.ages is not None:
            promised = years & age_cover.years_promised(self.limit.ages, self.criteria.legal_age)
        return age_cover.holes(promised, age_cover.years_seen(cases), essential=essential)

    def _declined(self, group: LimitGroup) -> Iterator[str]:
        """The provider must not pass by declining the hard photos, in this group or at one of its ages."""
        most, legal_age = self.criteria.max_unanswered, self.criteria.legal_age
        as_gate = self.limit.figure == "minors_passed"
        verdicts = [
            *unanswered_verdicts(group.cases, most, legal_age, as_gate=as_gate),
            *often_declined_age("unanswered", group.cases, most),
        ]
        if self.limit.judges_each_younger_year:
            verdicts += unanswered_verdicts(group.at_any_age, most, legal_age, as_gate=True)
        for verdict in verdicts:
            if not verdict.passed:
                yield declined_clause(verdict, most)
                return

    def about_ranges(self, at_any_age: pd.DataFrame) -> Iterator[str]:
        unsure = len(age_cover.straddling(at_any_age, self.ages))
        if unsure and unsure > self.criteria.max_unanswered * (
            unsure + len(select(at_any_age, ages=self.ages))
        ):
            yield (
                f"it leaves out {counted(unsure, 'photo')} whose age is a range that lies partly outside "
                "the limit's ages (give exact ages, or make the limit's ages fit the ranges)"
            )

    def _refuses_everybody(self, group: LimitGroup) -> Iterator[str]:
        rules = GateRules(group.at_any_age, self.all_cases, self.criteria.legal_age, self.limit.max)
        verdict = rules.adults_passed(self.threshold)
        if not verdict.passed:
            yield f"a gate must also be shown to let adults through: {verdict.reason}"

    def _too_few_tries(self, group: LimitGroup, cases: pd.DataFrame) -> Iterator[str]:
        """If a test stops at a child's first pass, those who got through are the ones with few photos."""
        limit, everyone = self.limit, answered(group.cases)

        def through(photos: pd.DataFrame) -> Interval:
            return passed_in_tries(photos, self.threshold, limit.tries, short_sets=True)

        left_out = through(everyone.drop(cases.index))
        if left_out.value > limit.max and through(everyone).high > limit.max:
            yield (
                f"those with fewer than {limit.tries} photos are left out, and "
                f"{short_percent(left_out.value)} of them got through with the photos that they have"
            )
