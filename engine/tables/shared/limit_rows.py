"""One limit of a criteria file as rows: a verdict for each of its groups, and the doubts that bar a pass."""

import math
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field
from itertools import combinations

import pandas as pd

from ageaudit.engine.cases.answers import scale_of
from ageaudit.engine.cases.filters import select
from ageaudit.engine.cases.frame import answered
from ageaudit.engine.cases.groups import BY_AGE
from ageaudit.engine.cases.minors import tries_of
from ageaudit.engine.criteria import age_cover, age_mix, wording
from ageaudit.engine.criteria.grouping import LimitGroup, groups_of, has_one_level
from ageaudit.engine.criteria.limits import Criteria, Limit
from ageaudit.engine.criteria.measuring import (
    Measured,
    Outcome,
    measure_change,
    measure_gap,
    measure_level,
    outcome_of,
)
from ageaudit.engine.criteria.sample_size import more_people
from ageaudit.engine.errors import AuditError
from ageaudit.engine.stats.clusters import Clusters
from ageaudit.engine.tables.shared.gate_rules import GateRules, younger_minors
from ageaudit.engine.tables.shared.limit_doubts import LimitDoubts
from ageaudit.engine.text import counted, printable

MOST_GAP_GROUPS = 20
"""Each pair of groups is a row, and this many make 190."""


@dataclass(frozen=True)
class Baseline:
    """The provider that a change is measured from."""

    name: str
    cases: pd.DataFrame


@dataclass(frozen=True)
class LimitRow:
    ages: str
    group: str
    verdict: Outcome
    sentence: str
    found: Measured = field(default_factory=Measured)
    more_people: int | None = None
    caution: str | None = None
    """What a pass should not be taken to mean. It also ends the sentence."""


class LimitJudge:
    """Holds one provider to one limit.

    Args:
        cases: The provider's cases that meet the limit's conditions, of every age.
        all_cases: Its cases before any filter.
        study_doubts: What is wrong with the whole test, as clauses. Each bars every pass.
        baseline: For a change, the provider to measure from. None if there is no earlier version.
    """

    def __init__(
        self,
        criteria: Criteria,
        limit: Limit,
        cases: pd.DataFrame,
        all_cases: pd.DataFrame,
        *,
        study_doubts: Sequence[str] = (),
        baseline: Baseline | None = None,
    ) -> None:
        self.criteria, self.limit, self.baseline = criteria, limit, baseline
        self.cases, self.all_cases, self.study_doubts = cases, all_cases, study_doubts
        self.scale = scale_of(all_cases)
        self.ages = limit.ages_judged(criteria.legal_age)
        self.obstacle = self._obstacle()
        self.threshold = math.nan
        if limit.needs_threshold and not self.obstacle:
            self.threshold = self._threshold()
        self.doubts = LimitDoubts(criteria, limit, all_cases, self.threshold)

    def rows(self) -> list[LimitRow]:
        if self.obstacle:
            return [LimitRow(self.ages, "all", "not_shown", self.obstacle)]
        groups = groups_of(self.cases, self.limit.by, self.ages)
        shared_doubts = [*self.study_doubts, *self._one_sided(groups)]
        untested = self.doubts.untested_years(self._counted(select(self.cases, ages=self.ages)))
        rows = []
        if untested and set(BY_AGE) & set(self.limit.by):
            # Where each age is judged apart, those without photos are a row, and cast no doubt on the rest.
            rows.append(self._without_photos(age_cover.written(untested), "all", {}))
        elif untested:
            shared_doubts.append(self.doubts.no_photos_at(untested))
        unknown = sum(len(group.cases) for group in groups if group.is_unknown)
        if unknown <= self.criteria.max_unanswered * sum(len(group.cases) for group in groups):
            # A few photos of unknown group could never show a limit, but they can still break it.
            aside = [group for group in groups if group.is_unknown]
            groups = [group for group in groups if not group.is_unknown]
        else:
            aside = []
        if self.limit.kind == "gap":
            return self._gap_rows(groups, shared_doubts)
        judged = [row for group in groups for row in self._group_rows(group, shared_doubts)]
        broken = [row for group in aside for row in self._group_rows(group, []) if row.verdict == "fail"]
        return judged + broken + rows

    def _obstacle(self) -> str | None:
        """Why this provider cannot be held to this limit at all."""
        scale, limit, threshold = self.scale, self.limit, self.criteria.threshold
        if not limit.is_share and not scale.is_age:
            return f"This limit needs ages, and the provider gives only {scale.description}."
        if limit.needs_threshold and scale.gives == "decision" and threshold not in (None, scale.over):
            return (
                f"The criteria ask for a threshold of {threshold:g}, and the provider gives only "
                f"{scale.description}. To judge that decision, leave the threshold out of the criteria."
            )
        if limit.kind != "change":
            return None
        if self.baseline is None:
            return "There is no earlier version of this provider to compare it with."
        earlier = scale_of(self.baseline.cases)
        if earlier != scale and limit.figure != "unanswered":
            return (
                f"The provider gives {scale.description}, and cannot be compared with "
                f"{printable(self.baseline.name)}, which gives {earlier.description}."
            )
        return None

    def _threshold(self) -> float:
        if self.criteria.threshold is None and self.scale.gives != "decision":
            raise AuditError(
                f"{self.limit.metric} needs a threshold, since the provider gives {self.scale.description}.",
                "At the top of the file, add a line such as threshold = 25.",
            )
        return self.scale.threshold(self.criteria.threshold)

    def _one_sided(self, groups: list[LimitGroup]) -> Iterator[str]:
        for grouping in self.limit.by:
            if has_one_level(groups, grouping):
                yield f"the photos do not show two groups by {wording.grouping_in_words(grouping)}"

    def _counted(self, cases: pd.DataFrame) -> pd.DataFrame:
        """The cases that enter the figure."""
        needs_answers = self.limit.figure != "unanswered"
        if needs_answers:
            cases = answered(cases)
        if self.baseline is not None:
            earlier = answered(self.baseline.cases) if needs_answers else self.baseline.cases
            cases = cases[cases.index.isin(earlier.index)]
        if self.limit.tries > 1:
            cases = cases[tries_of(cases, Clusters.of(cases["subject"]), self.limit.tries).counted]
        return cases

    def _group_rows(self, group: LimitGroup, shared_doubts: list[str]) -> Iterator[LimitRow]:
        limit, cases = self.limit, self._counted(group.cases)
        if cases.empty:
            yield self._without_photos(self.ages, group.name, group.levels)
        else:
            which = wording.bracketed(limit, group.levels)
            if self.baseline is None:
                found = measure_level(limit, cases, self.threshold)
                opening = wording.level_sentence(limit, found, cases, which)
            else:
                found = measure_change(limit, cases, self.baseline.cases.loc[cases.index], self.threshold)
                opening = wording.change_sentence(limit, found, cases, which, self.baseline.name)
            doubts, caution = [], None
            if outcome_of(limit, found) != "fail":
                doubts = [*shared_doubts, *self.doubts.about(group, cases, found)]
            if outcome_of(limit, found) == "pass" and limit.metric == "minors_passed":
                caution = self._worst_age(cases)
            yield self._row(self.ages, group.name, found, opening, doubts, caution)
        if limit.judges_each_younger_year:
            yield from self._younger_row(group)

    def _worst_age(self, cases: pd.DataFrame) -> str | None:
        """The age, if any, at which a share that passes when pooled is shown to be over the limit."""
        ages = age_mix.by_age(self.limit, cases, self.threshold)
        age = max(ages, key=lambda age: ages[age].low)
        if outcome_of(self.limit, ages[age]) != "fail":
            return None
        return (
            f"This limit pools several ages. At {wording.ages_in_words(age)} alone the share is "
            f"{ages[age].value:.1%}, which is over it."
        )

    def _younger_row(self, group: LimitGroup) -> Iterator[LimitRow]:
        """A row for the worst younger age, if any is passed more often than the limit allows."""
        limit, legal_age = self.limit, self.criteria.legal_age
        younger = answered(younger_minors(group.at_any_age, legal_age))
        rules = GateRules(younger, self.all_cases, legal_age, limit.max)
        over = {str(age) for age, rate in rules.younger_rates(self.threshold).items() if rate > limit.max}
        if limit.tries > 1:
            in_tries = age_mix.by_age(limit, younger, self.threshold)
            over |= {age for age, found in in_tries.items() if found.value > limit.max}
        rows = []
        for age, band in younger.groupby("group", observed=True):
            if str(age) in over:
                rows.append(self._younger_age(str(age), band, group))
        if rows:
            yield max(rows, key=lambda row: (row.verdict == "fail", row.found.value))

    def _younger_age(self, age: str, band: pd.DataFrame, group: LimitGroup) -> LimitRow:
        found = measure_level(self.limit, band, self.threshold)
        if not found.n:
            return self._without_photos(age, group.name, group.levels)
        opening = wording.level_sentence(self.limit, found, band, wording.bracketed(self.limit, group.levels))
        if max(age_cover.years_in(age)) >= self.criteria.legal_age:
            sentence = (
                f"Of {counted(found.n, 'photo')} labelled {age}, {found.value:.1%} were let through. "
                "That range holds both minors and adults, so it takes exact ages to judge them."
            )
            return LimitRow(age, group.name, "not_shown", sentence, Measured(n=found.n))
        doubts = []
        if outcome_of(self.limit, found) == "pass":
            doubts.append("the share is over the limit when people or photos are counted the other way")
        return self._row(age, group.name, found, opening, doubts)

    def _gap_rows(self, groups: list[LimitGroup], shared_doubts: list[str]) -> list[LimitRow]:
        limit = self.limit
        if len(groups) > MOST_GAP_GROUPS:
            raise AuditError(
                f"A gap compares each pair of groups, and {len(groups)} groups are too many for that.",
                f"Use groupings that make at most {MOST_GAP_GROUPS}.",
            )
        if len(groups) < 2:
            return [LimitRow(self.ages, "all", "not_shown", "There are no two groups of photos to compare.")]
        sides = [(group, self._counted(group.cases)) for group in groups]
        rows = [self._without_photos(self.ages, one.name, one.levels) for one, cases in sides if cases.empty]
        sides = [(group, cases) for group, cases in sides if len(cases)]
        own_doubts = {group.name: list(self.doubts.about(group, cases)) for group, cases in sides}
        for (one, ones), (other, others) in combinations(sides, 2):
            name, found = f"{one.name} minus {other.name}", measure_gap(limit, ones, others, self.threshold)
            first, second = ("; ".join(wording.levels_in_words(group.levels)) for group in (one, other))
            if not found.n:
                sentence = f"Two groups ({first}, and {second}) have no age in common to be compared at."
                rows.append(LimitRow(self.ages, name, "not_shown", sentence))
                continue
            compared = ones[ones["group"].isin(others["group"].unique())]
            doubts = [*shared_doubts, *own_doubts[one.name], *own_doubts[other.name]]
            opening = wording.gap_sentence(limit, found, compared, first, second)
            rows.append(self._row(self.ages, name, found, opening, doubts))
        return rows

    def _without_photos(self, ages: str, group: str, levels: dict[str, str]) -> LimitRow:
        limit = self.limit
        at = "" if ages == "all" else f" at {wording.ages_in_words(ages)}"
        which = at + wording.bracketed(limit, levels)
        if limit.tries > 1:
            lacking = f"Nobody{which} has {limit.tries} answered photos from one year of age."
        elif self.baseline is not None:
            lacking = f"No photo{which} was answered by both this and {printable(self.baseline.name)}."
        else:
            lacking = f"There is no {'photo' if limit.figure == 'unanswered' else 'answered photo'}{which}."
        found = measure_level(limit, self.cases.head(0), self.threshold)
        more = more_people(limit, found)
        needed = wording.more_people_sentence(limit, found, more, self.all_cases["has_subject"])
        return LimitRow(ages, group, "not_shown", f"{lacking} {needed}".strip(), found, more)

    def _row(
        self,
        ages: str,
        group: str,
        found: Measured,
        opening: str,
        doubts: list[str],
        caution: str | None = None,
    ) -> LimitRow:
        """A doubt turns a pass into `not_shown`, and leaves a fail as it is."""
        limit, verdict, more = self.limit, outcome_of(self.limit, found), None
        sentences = [opening, wording.interval_sentence(limit, found)]
        if verdict == "not_shown":
            more = more_people(limit, found)
            sentences.append(wording.more_people_sentence(limit, found, more, self.all_cases["has_subject"]))
        if doubts and verdict != "fail":
            lead = "It still cannot pass" if verdict == "pass" else "It also cannot pass"
            first, *others = dict.fromkeys(doubts)
            sentences += [f"{lead}, because {first}.", *(f"Also, {other}." for other in others)]
            verdict = "not_shown"
        sentence = " ".join(filter(None, [*sentences, caution]))
        return LimitRow(ages, group, verdict, sentence, found, more, caution)
