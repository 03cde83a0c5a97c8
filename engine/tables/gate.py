"""Age gates. A minor is passed at an answer of the threshold or more; an adult is challenged under it."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace
from itertools import pairwise
from typing import Any

import numpy as np
import pandas as pd

from ageaudit.engine.cases.answers import (
    answer_columns,
    answer_of,
    has_answer,
    passes,
    scale_of,
    usual_threshold,
)
from ageaudit.engine.cases.groups import By, clusters_of, groupings
from ageaudit.engine.cases.minors import (
    LEGAL_AGE,
    is_adult,
    is_minor,
    is_minor_group,
    is_oldest_minor,
    sides,
    tries_of,
)
from ageaudit.engine.cells import Column, Row, bound, exact, number, out_of, percent, text
from ageaudit.engine.stats.arrays import Floats
from ageaudit.engine.stats.clusters import Clusters
from ageaudit.engine.stats.curves import Answers, curve_thresholds, roundest_between
from ageaudit.engine.stats.intervals import rate_intervals
from ageaudit.engine.stats.summaries import spread_within_people
from ageaudit.engine.tables.shared import gate_notes
from ageaudit.engine.tables.shared.caveats import PER_PERSON, independence, memorised, other_age
from ageaudit.engine.tables.shared.request import Request
from ageaudit.engine.tables.shared.table import CasesTable, interval_cells

BUFFER = 12
"""By default, thresholds run from the legal age to this many years over it."""
SCORE_THRESHOLDS = 25
"""By default, a score gets at most this many thresholds."""

COLUMNS = (
    "group", "threshold",
    "minors", "minor_subjects", "minors_passed", "passed_rate", "passed_low", "passed_high",
    "oldest", "oldest_subjects", "oldest_passed", "oldest_rate", "oldest_low", "oldest_high",
    "adults", "adult_subjects", "adults_challenged", "challenged_rate", "challenged_low", "challenged_high",
    "no_estimate", "minors_no_estimate", "straddling", "reason",
    "per_person", "tries", "minors_too_few_photos", "oldest_too_few_photos", "person_sd",
)  # fmt: skip


@dataclass(frozen=True, kw_only=True)
class GateTable(CasesTable):
    """Minors passed and adults challenged, for each group and threshold.

    Counts are of photos, and each is in just one of `minors`, `adults`, `straddling` and `no_estimate`. The
    `oldest` minors are those in the last year under the legal age. With `tries`, `minors_too_few_photos`
    counts the people who are left out of the rate, and `person_sd` is the standard deviation of one minor's
    answers at one age.

    Args:
        legal_age: The age of adulthood.
        thresholds: By default, each year from the legal age to 12 years over it; for a score, up to 25 points
            along its curve; and by `subject`, just one. A decision has only its own.
        by: Give a row for each group of `age`, `age_band`, `skin_tone`, `source`, `subject` or an attribute.
            Several are crossed.
        per_person: Count each person once in the rates, however many photos they have.
        tries: Give the share of minors who pass at least once in this many photos at one age.
    """

    legal_age: int = LEGAL_AGE
    thresholds: tuple[float, ...] = ()
    by: By = None
    per_person: bool = False
    tries: int | None = None

    keys = ("provider", *COLUMNS)
    optional = ("challenged_high", "passed_high", "oldest_passed")
    columns = (
        text("group"), number("threshold", form=exact), out_of("minors_passed", "minors", "Minors passed"),
        number("passed_rate", "Rate", percent, glued=True), bound("passed_high"),
        out_of("oldest_passed", "oldest", "Oldest passed"),
        number("oldest_rate", "Rate", percent, glued=True), bound("oldest_high"),
        out_of("adults_challenged", "adults", "Adults challenged"),
        number("challenged_rate", "Rate", percent, glued=True),
        bound("challenged_high"),
    )  # fmt: skip
    needs_ages = False

    def needs(self) -> Sequence[By]:
        return [self.by]

    def rows(self, cases: pd.DataFrame, provider: str) -> pd.DataFrame:
        names, asked = clusters_of(cases, self.by)
        cases = cases[["subject", "age_low", "age_high", "age", "group", *answer_columns(cases)]]
        answered, minor = has_answer(cases), is_minor(cases, self.legal_age)
        minors = _Side(self, cases, asked, answered & minor)
        oldest = _Side(self, cases, asked, answered & is_oldest_minor(cases, self.legal_age))
        adults = _Side(replace(self, tries=None), cases, asked, answered & is_adult(cases, self.legal_age))

        by_group = {
            "group": names,
            "minors": minors.photos,
            "minor_subjects": minors.subjects,
            "oldest": oldest.photos,
            "oldest_subjects": oldest.subjects,
            "adults": adults.photos,
            "adult_subjects": adults.subjects,
            "no_estimate": asked.count(~answered),
            "minors_no_estimate": asked.count(~answered & minor),
            "straddling": asked.count(answered) - minors.photos - adults.photos,
            "reason": self._reasons(minors, oldest, adults),
            "per_person": self.per_person,
            "tries": self.tries,
            "minors_too_few_photos": minors.too_few_photos,
            "oldest_too_few_photos": oldest.too_few_photos,
            "person_sd": minors.person_sd() if self.tries else np.nan,
        }
        tables = [
            pd.DataFrame(
                {
                    **by_group,
                    "threshold": threshold,
                    **minors.rates(passes(minors.cases, threshold), "minors_passed", "passed"),
                    **oldest.rates(passes(oldest.cases, threshold), "oldest_passed", "oldest"),
                    **adults.rates(~passes(adults.cases, threshold), "adults_challenged", "challenged"),
                },
                columns=COLUMNS,
            )
            for threshold in self._thresholds(cases)
        ]
        if not tables:
            return pd.DataFrame(columns=COLUMNS)
        return pd.concat(tables).loc[self._group_order(names)].reset_index(drop=True)

    def _thresholds(self, cases: pd.DataFrame) -> list[float]:
        scale = scale_of(cases)
        if scale.gives == "decision":
            return [scale.threshold(None)]
        if self.thresholds:
            return sorted(set(map(scale.threshold, self.thresholds)))
        if "subject" in groupings(self.by):
            return [usual_threshold(cases, self.legal_age)]
        if scale.is_age:
            return list(range(self.legal_age, self.legal_age + BUFFER + 1))
        return _score_thresholds(cases, self.legal_age)

    def _group_order(self, names: list[int | str]) -> list[int]:
        places = list(range(len(names)))
        if self.by != "age":
            return places
        # The oldest minors lead, then the younger ones, then adults.
        young = [place for place in places if is_minor_group(names[place], self.legal_age)]
        return young[::-1] + [place for place in places if place not in young]

    def _reasons(self, minors: "_Side", oldest: "_Side", adults: "_Side") -> list[str | None]:
        """For each group, why a rate is missing."""
        last_year = self.legal_age - 1
        about_minors = np.select(
            [minors.photos == 0, minors.counted == 0, oldest.photos == 0, oldest.counted == 0],
            [
                "no minors",
                f"no minor has {self.tries} photos at one age",
                f"nobody aged {last_year}",
                f"nobody aged {last_year} has {self.tries} photos",
            ],
            "",
        )
        about_adults = np.where(adults.photos == 0, "no adults", "")
        pairs = zip(about_minors.tolist(), about_adults.tolist(), strict=True)
        return ["; ".join(filter(None, pair)) or None for pair in pairs]

    @classmethod
    def columns_for(cls, rows: pd.DataFrame) -> list[Column]:
        columns = {column.key: column for column in super().columns_for(rows)}
        tries = rows["tries"].iloc[0] if "tries" in rows and len(rows) else None
        if "per_person" in rows and rows["per_person"].any():
            columns |= _people_columns("Passed per person")
            columns["adults_challenged"] = _people("adults_challenged", "Adults", "adult_subjects")
            columns["challenged_rate"] = number(
                "challenged_rate", "Challenged per person", percent, glued=True
            )
        if tries:
            columns |= _people_columns(f"Passed in {gate_notes.tries_text(tries)}")
        if len(rows) > 1 and (rows[["minor_subjects", "adult_subjects"]] <= 1).all(axis=None):
            # Each row is one person, so no bound would say anything.
            return [column for key, column in columns.items() if not key.endswith("_high")]
        return list(columns.values())

    def headline(self, request: Request, rows: pd.DataFrame) -> Iterator[str]:
        if len(rows) == 1 and not self.by:
            by_band = replace(self, by="age_band", tries=None).frame_of(request)
            yield from gate_notes.challenged_by_age(by_band, request.scale())

    def warnings(self, request: Request, rows: pd.DataFrame) -> Iterator[str]:
        yield from memorised(request)
        yield from other_age(request, self.legal_age)

    def notes(self, request: Request, rows: pd.DataFrame) -> Iterator[str]:
        yield from gate_notes.about_thresholds(request.scale(), self.thresholds, rows)
        if self.tries:
            overall = replace(self, by=None).frame_of(request) if self.by else rows
            yield from gate_notes.about_tries(request, overall)
        if self.per_person:
            yield PER_PERSON
        yield from gate_notes.counted_apart(request.scale(), rows, self.legal_age)
        yield from independence(request)


class _Side:
    """The minors, the oldest minors or the adults, ready to be counted in every group at any threshold."""

    def __init__(self, table: GateTable, cases: pd.DataFrame, asked: Clusters, members: pd.Series) -> None:
        self.cases, self._clusters = cases[members], asked.among(members.to_numpy())
        self._per_person = table.per_person
        self._tries = None if table.tries is None else tries_of(self.cases, self._clusters, table.tries)
        self.photos, self.subjects = self._clusters.photos.astype(int), self._clusters.subjects.astype(int)
        self.too_few_photos = self._tries.too_few_photos if self._tries else np.zeros_like(self.subjects)
        self.counted = self.subjects - self.too_few_photos
        """The subjects who enter the rate."""

    def rates(self, events: pd.Series, count: str, prefix: str) -> dict[str, Any]:
        """The number of photos with the event under the key `count`, and its rate with bounds."""
        clusters = self._clusters
        if self._tries:
            rates = self._tries.passed(events)
        else:
            rates = rate_intervals(events, clusters, per_person=self._per_person)
        return {count: clusters.count(events), **interval_cells(rates, f"{prefix}_rate", prefix)}

    def person_sd(self) -> Floats | float:
        """A yes or a no has no spread to speak of."""
        if scale_of(self.cases).gives == "decision":
            return np.nan
        answers = answer_of(self.cases).where(self.cases["age"].notna())
        ages = self.cases["group"].cat.codes
        return spread_within_people(answers, ages, self._clusters, per_person=self._per_person)


def _score_thresholds(cases: pd.DataFrame, legal_age: int) -> list[float]:
    """Every score, if there are few. Else, round numbers that lie along the curve."""
    side = sides(cases, legal_age)
    minors, adults = Answers(side.minors["score"]), Answers(side.adults["score"])
    scores = np.union1d(minors.values, adults.values)
    if len(scores) <= SCORE_THRESHOLDS:
        return list(map(float, scores))
    along_curve = curve_thresholds(minors, adults, SCORE_THRESHOLDS + 1).tolist()
    return [roundest_between(below, up_to) for below, up_to in pairwise(along_curve)]


def _people(key: str, heading: str, subjects: str, left_out: str = "") -> Column:
    """The number of people behind a rate, in place of the count of photos under `key`."""

    def show(row: Row) -> str:
        return f"{row[subjects] - row.get(left_out, 0):,}" if row[subjects] else ""

    return Column(key, heading, show)


def _people_columns(rate_heading: str) -> dict[str, Column]:
    """The minors' columns, for rates that are of people and so do not follow from a count of photos."""
    return {
        "minors_passed": _people("minors_passed", "Minors", "minor_subjects", "minors_too_few_photos"),
        "passed_rate": number("passed_rate", rate_heading, percent, glued=True),
        "oldest_passed": _people(
            "oldest_passed", "Oldest minors", "oldest_subjects", "oldest_too_few_photos"
        ),
        "oldest_rate": number("oldest_rate", rate_heading, percent, glued=True),
    }
