"""One limit of a criteria file as rows: a verdict for each of its groups, or for each pair of them."""

import math
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field, replace
from itertools import combinations

import pandas as pd

from ageaudit.engine.cases.answers import has_answer, scale_of
from ageaudit.engine.cases.filters import select
from ageaudit.engine.cases.frame import answered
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
from ageaudit.engine.tables.shared.gate_rules import GateRules, younger_minors
from ageaudit.engine.tables.shared.limit_doubts import LimitDoubts
from ageaudit.engine.text import counted, printable

MOST_GAP_GROUPS = 20
"""Each pair of groups is a row, and this many make 190."""
MOST_UNEVEN = 4
"""Photos are uneven if their people are worth this many times fewer, by Kish's effective number."""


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
    """What a pass should not be taken to mean. The sentence says it too."""

    def followed_by(self, sentence: str | None) -> "LimitRow":
        return replace(self, sentence=f"{self.sentence} {sentence}") if sentence else self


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
        limit = self.limit
        if self.obstacle:
            return [LimitRow(self.ages, "all", "not_shown", self.obstacle)]
        groups = groups_of(self.cases, limit.by, self.ages, self.criteria.max_unanswered)
        shared_doubts = [*self.study_doubts, *self._one_sided(groups)]
        untested = self.doubts.untested_years(self._counted(select(self.cases, ages=self.ages)))
        if limit.is_by_age:
            shared_doubts += self.doubts.about_ranges(self.cases)
        elif untested:
            shared_doubts.append(self.doubts.no_photos_at(untested))
        if limit.kind == "gap":
            return self._gap_rows(groups, shared_doubts)
        rows = [self._group_row(group, shared_doubts) for group in groups]
        if untested and limit.is_by_age:
            # Where each age is judged apart, those without photos are a row, and cast no doubt on the rest.
            rows.append(self._without_photos(age_cover.written(untested), "all", {}))
        if limit.judges_each_younger_year:
            rows += self._younger_rows(groups)
        return rows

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
            photos_at_one_age = cases.groupby(["subject", "group"], observed=True)["subject"].transform(
                "size"
            )
            cases = cases[photos_at_one_age >= self.limit.tries]
        return cases

    def _measure(self, cases: pd.DataFrame) -> Measured:
        if self.baseline is None:
            return measure_level(self.limit, cases, self.threshold)
        return measure_change(self.limit, cases, self.baseline.cases.loc[cases.index], self.threshold)

    def _group_row(self, group: LimitGroup, shared_doubts: list[str]) -> LimitRow:
        limit, cases = self.limit, self._counted(group.cases)
        if cases.empty:
            return self._without_photos(self.ages, group.name, group.levels)
        found, which = self._measure(cases), wording.bracketed(limit, group.levels)
        if self.baseline is None:
            opening = wording.level_sentence(limit, found, cases, which)
        else:
            opening = wording.change_sentence(limit, found, cases, which, self.baseline.name)
        outcome, doubts, caution = outcome_of(limit, found), [], None
        if outcome != "fail":
            doubts += [*shared_doubts, *self.doubts.about(group, cases)]
        if outcome == "pass" and group.unknown:
            doubts += self.doubts.about_unknown(group, self._measure(self._counted(group.with_unknown)))
        if outcome == "pass" and limit.metric == "minors_passed":
            doubts += self.doubts.about_age_mix(cases)
            caution = self._worst_age(cases)
        row = self._row(self.ages, group.name, found, opening, doubts)
        if outcome == "not_shown":
            row = row.followed_by(self._unevenness(cases))
        return replace(row, caution=caution).followed_by(caution).followed_by(self._left_out(group, cases))

    def _unevenness(self, cases: pd.DataFrame) -> str | None:
        """Where it is a few much photographed people, and not too few people, that leave a limit in doubt."""
        if self.limit.per_person or self.limit.tries > 1:
            return None
        photos = cases["subject"].value_counts()
        effective_subjects = photos.sum() ** 2 / (photos**2).sum()
        if effective_subjects * MOST_UNEVEN > len(photos):
            return None
        return (
            "A few people have many of these photos, which makes the figure unsure. "
            "A limit with per_person = true counts each person once."
        )

    def _left_out(self, group: LimitGroup, cases: pd.DataFrame) -> str | None:
        """What became of the photos that may be the group's and are not among the `cases` that counted."""
        unanswered = 0 if self.limit.figure == "unanswered" else int((~has_answer(group.cases)).sum())
        unusable = f"of people with fewer than {self.limit.tries} at one age"
        if self.baseline is not None:
            unusable = f"that {printable(self.baseline.name)} did not answer"
        counts = {
            "with no answer": unanswered,
            unusable: len(group.cases) - len(cases) - unanswered,
            "whose group is unknown": sum(map(len, group.unknown)),
        }
        parts = [f"{counted(count, 'photo')} {why}" for why, count in counts.items() if count]
        return f"This leaves out {' and '.join(parts)}." if parts else None

    def _worst_age(self, cases: pd.DataFrame) -> str | None:
        """The age, if any, at which a share that passes when pooled is shown to be over the limit."""
        ages = age_mix.by_age(self.limit, cases, self.threshold)
        age = max(ages, key=lambda age: ages[age].low)
        if outcome_of(self.limit, ages[age]) != "fail":
            return None
        return (
            f"The limit is on several ages together. At {wording.ages_in_words(age)} alone, "
            f"{ages[age].value:.1%} got through, which is more than it allows."
        )

    def _younger_rows(self, groups: list[LimitGroup]) -> list[LimitRow]:
        """For each group, its worst younger age, if any is passed more often than the limit allows."""
        rows = [row for group in groups for row in self._worst_younger_age(group)]
        if rows or not self.limit.by:
            return rows
        # Younger minors whose group is unknown are in none of those.
        return self._worst_younger_age(LimitGroup("all", {}, self.cases, self.cases))

    def _worst_younger_age(self, group: LimitGroup) -> list[LimitRow]:
        limit, legal_age = self.limit, self.criteria.legal_age
        younger = answered(younger_minors(group.at_any_age, legal_age))
        rates = GateRules(younger, self.all_cases, legal_age, limit.max).younger_rates(self.threshold)
        over = {str(age) for age in rates.index[rates > limit.max]}
        if limit.tries > 1:
            in_tries = age_mix.by_age(limit, younger, self.threshold)
            over |= {age for age, found in in_tries.items() if found.value > limit.max}
        rows = [
            self._younger_age(str(age), younger[younger["group"] == age], group)
            for age in rates.index
            if str(age) in over
        ]
        return sorted(rows, key=lambda row: (row.verdict == "fail", row.found.low))[-1:]

    def _younger_age(self, age: str, band: pd.DataFrame, group: LimitGroup) -> LimitRow:
        found = measure_level(self.limit, band, self.threshold)
        if not found.n:
            return self._without_photos(age, group.name, group.levels)
        if max(age_cover.years_in(age)) >= self.criteria.legal_age:
            sentence = (
                f"Of {counted(found.n, 'photo')} labelled {age}, {found.value:.1%} were let through. "
                "That range holds both minors and adults, so it takes exact ages to judge them."
            )
            return LimitRow(age, group.name, "not_shown", sentence, found)
        opening = wording.level_sentence(self.limit, found, band, wording.bracketed(self.limit, group.levels))
        doubts = []
        if outcome_of(self.limit, found) == "pass":
            doubts.append("the limit must hold at this age both among the photos and among the people")
        return self._row(age, group.name, found, opening, doubts)

    def _gap_rows(self, groups: list[LimitGroup], shared_doubts: list[str]) -> list[LimitRow]:
        if len(groups) > MOST_GAP_GROUPS:
            raise AuditError(
                f"A gap compares each pair of groups, and {len(groups)} groups are too many for that.",
                f"Use groupings that make at most {MOST_GAP_GROUPS}.",
            )
        if len(groups) < 2:
            return [LimitRow(self.ages, "all", "not_shown", "There are no two groups of photos to compare.")]
        rows, own_doubts = [], {}
        for group in groups:
            cases = self._counted(group.cases)
            if cases.empty:
                rows.append(self._without_photos(self.ages, group.name, group.levels))
            else:
                own_doubts[group.name] = list(self.doubts.about(group, cases))
        for one, other in combinations([group for group in groups if group.name in own_doubts], 2):
            doubts = [*shared_doubts, *own_doubts[one.name], *own_doubts[other.name]]
            rows.append(self._gap_row(one, other, doubts))
        return rows

    def _gap_row(self, one: LimitGroup, other: LimitGroup, doubts: list[str]) -> LimitRow:
        def gap(first: pd.DataFrame, second: pd.DataFrame) -> Measured:
            return measure_gap(self.limit, self._counted(first), self._counted(second), self.threshold)

        name, found = f"{one.name} minus {other.name}", gap(one.cases, other.cases)
        first, second = ("; ".join(wording.levels_in_words(group.levels)) for group in (one, other))
        if not found.n:
            sentence = f"One group ({first}) has no age in common with another ({second})."
            return LimitRow(self.ages, name, "not_shown", sentence)
        at_shared_ages = one.cases[one.cases["group"].isin(other.cases["group"].unique())]
        doubts += self.doubts.about_overlap(one, other)
        if outcome_of(self.limit, found) == "pass" and one.unknown:
            doubts += self.doubts.about_unknown(one, gap(one.with_unknown, other.cases))
        if outcome_of(self.limit, found) == "pass" and other.unknown:
            doubts += self.doubts.about_unknown(other, gap(one.cases, other.with_unknown))
        opening = wording.gap_sentence(self.limit, found, at_shared_ages, first, second)
        row = self._row(self.ages, name, found, opening, doubts)
        if self.limit.is_share and at_shared_ages["age"].hasnans:
            return row.followed_by("Some ages are only known as ranges, inside which one group may be older.")
        return row

    def _without_photos(self, ages: str, group: str, levels: dict[str, str]) -> LimitRow:
        limit = self.limit
        at = "" if ages == "all" else f" at {wording.ages_in_words(ages)}"
        which = at + wording.bracketed(limit, levels)
        if limit.tries > 1:
            lacking = f"Nobody{which} has {limit.tries} answered photos from one year of age."
            if not self.all_cases["has_subject"].any():
                lacking += " Tries need labels that say who is in each photo."
        elif self.baseline is not None:
            lacking = f"No photo{which} was answered by both this and {printable(self.baseline.name)}."
        else:
            lacking = f"There is no {'photo' if limit.figure == 'unanswered' else 'answered photo'}{which}."
        found = measure_level(limit, self.cases.head(0), self.threshold)
        more = more_people(limit, found)
        needed = wording.more_people_sentence(limit, found, more, self.all_cases["has_subject"])
        return LimitRow(ages, group, "not_shown", lacking, found, more).followed_by(needed)

    def _row(self, ages: str, group: str, found: Measured, opening: str, doubts: list[str]) -> LimitRow:
        """A doubt turns a pass into `not_shown`, and leaves a fail as it is."""
        limit, verdict = self.limit, outcome_of(self.limit, found)
        row = LimitRow(ages, group, verdict, f"{opening} {wording.interval_sentence(limit, found)}", found)
        if verdict == "not_shown":
            more = more_people(limit, found)
            needed = wording.more_people_sentence(limit, found, more, self.all_cases["has_subject"])
            row = replace(row, more_people=more).followed_by(needed)
        if doubts and verdict != "fail":
            row = replace(row, verdict="not_shown").followed_by(wording.doubts_sentence(verdict, doubts))
        return row
