"""The threshold to recommend: the lowest at which `check` would pass."""

from collections.abc import Iterable, Iterator
from dataclasses import dataclass

import pandas as pd

from ageaudit.engine.cases.answers import ANSWER_COLUMNS, Scale, scale_of
from ageaudit.engine.cases.frame import counted_subjects
from ageaudit.engine.cases.groups import BY_AGE, By, groupings, levels_of, parts
from ageaudit.engine.cases.minors import LEGAL_AGE, challenged, oldest_minors, sides
from ageaudit.engine.cells import exact, is_missing, number, text
from ageaudit.engine.criteria.wording import as_sentence
from ageaudit.engine.errors import AuditError
from ageaudit.engine.export import records
from ageaudit.engine.stats.intervals import subjects_for_rate
from ageaudit.engine.tables.gate import GateTable
from ageaudit.engine.tables.shared.caveats import memorised, other_age
from ageaudit.engine.tables.shared.gate_notes import challenged_by_age, tries_text
from ageaudit.engine.tables.shared.gate_rules import GateRules, unanswered_verdicts
from ageaudit.engine.tables.shared.omissions import circular_selection, omissions_of
from ageaudit.engine.tables.shared.request import Request
from ageaudit.engine.tables.shared.sentences import short_bound, short_percent
from ageaudit.engine.tables.shared.table import ProviderTable
from ageaudit.engine.tables.shared.threshold_search import ThresholdSearch
from ageaudit.engine.tables.shared.verdicts import (
    MOST_UNANSWERED,
    NO_OMISSIONS,
    Omissions,
    Verdict,
    study_verdicts,
    valid_share,
)
from ageaudit.engine.text import counted

COLUMNS = (
    "group", "threshold", "target", "age", "subjects", "subjects_needed", "no_estimate", "oldest_rate",
    "oldest_high", "challenged_rate", "sentence",
)  # fmt: skip
NO_THRESHOLD_BY = (*BY_AGE, "subject")
"""A gate cannot be set by these: it does not know who it is looking at, or how old they are."""


@dataclass(frozen=True, kw_only=True)
class SafeThresholdTable(ProviderTable):
    """The lowest threshold at which `check` passes: whole years from the legal age up, or a score.

    A decision has no threshold to move. If it meets the target, `threshold` is the age that it is about.

    Args:
        legal_age: The age of adulthood.
        target: The share of minors that may pass, at any one age.
        max_unanswered: The share of photos that may lack an estimate, or have an unclear age or face.
        by: Give a row for each group of `skin_tone`, `source` or an attribute. Several are crossed.
        per_person: Count each person once in the rates, however many photos they have.
        tries: The oldest minors must also meet the target when they may try this many photos.
    """

    legal_age: int = LEGAL_AGE
    target: float = 0.05
    max_unanswered: float = MOST_UNANSWERED
    by: By = None
    per_person: bool = False
    tries: int | None = None

    keys = ("provider", *COLUMNS, "seen_before", "excluded", "filters", "per_person", "tries")
    columns = (text("group"), number("threshold", form=exact), text("sentence", "Finding"))
    needs_ages = False

    def frame_of(self, request: Request) -> pd.DataFrame:
        name, selection = request.provider, request.selection
        # These can change while the cases stay the same, so they are part of the cache's key.
        omissions = request.reader.read(lambda view: omissions_of(view, name, selection))
        return request.cached(
            (self, omissions),
            lambda view: self.rows(
                view.cases(name, selection, [self.by]),
                all_cases=view.cases(name, {}, []),
                omissions=omissions,
                refusal=circular_selection(view, name, selection, self.by),
            ),
        )

    def rows(
        self,
        cases: pd.DataFrame,
        *,
        all_cases: pd.DataFrame | None = None,
        omissions: Omissions = NO_OMISSIONS,
        refusal: str | None = None,
    ) -> pd.DataFrame:
        """`refusal` is a reason to recommend none, because of how the cases were chosen."""
        self._refuse_bad_options()
        all_cases = cases if all_cases is None else all_cases
        study = {
            verdict.check: verdict for verdict in study_verdicts(all_cases, omissions, self.max_unanswered)
        }
        obstacles = _reasons(study.values())
        if refusal:
            obstacles.insert(0, refusal)
        rows = []
        for name, part in parts(cases, self.by):
            declined = _reasons(unanswered_verdicts(part, self.max_unanswered, self.legal_age, as_gate=True))
            # The last of these rules is the one about the narrowest group, which says the most.
            row = self._row(part, all_cases, obstacles + declined[-1:])
            if self.by:
                title = ", ".join(f"{by} {level}" for by, level in levels_of(name, self.by).items())
                row["sentence"] = f"{title}: {row['sentence']}"
            rows.append({"group": name, **row})
        return pd.DataFrame(rows, columns=COLUMNS).assign(
            seen_before=not study["seen_before"].passed,
            excluded=omissions.excluded,
            filters=" and ".join(omissions.filters) or None,
            per_person=self.per_person,
            tries=self.tries,
        )

    def _refuse_bad_options(self) -> None:
        if not 0 < self.target < 1:
            raise AuditError(
                f"The target rate cannot be {self.target:g}.", "Give a share between 0 and 1, such as 0.05."
            )
        if set(groupings(self.by)) & set(NO_THRESHOLD_BY):
            raise AuditError(
                "A threshold is judged at one age, over many people.",
                "Split by an attribute, skin_tone or source.",
            )
        valid_share(self.max_unanswered, "photos with no estimate")

    def _row(self, cases: pd.DataFrame, all_cases: pd.DataFrame, obstacles: list[str]) -> dict[str, object]:
        rules, scale = GateRules(cases, all_cases, self.legal_age, self.target), scale_of(all_cases)
        search = ThresholdSearch(cases, rules, scale, per_person=self.per_person, tries=self.tries)
        declined = len(oldest_minors(cases, self.legal_age)) - len(rules.oldest)
        row = {
            "target": self.target,
            "age": self.legal_age - 1,
            "subjects": search.subjects,
            "subjects_needed": subjects_for_rate(self.target),
            "no_estimate": declined,
        }
        if obstacles:
            return {**row, "sentence": _none_because(scale, obstacles)}
        for_oldest = search.lowest_for_oldest()
        if for_oldest is None:
            return {**row, "sentence": self._oldest_not_stopped(cases, search, scale)}
        threshold = search.lowest_for_younger(for_oldest)
        if obstacles := _reasons([rules.adults_passed(threshold), rules.younger_passed(threshold)]):
            if scale.gives != "decision":
                obstacles.insert(0, f"stopping minors takes {exact(threshold)}")
            return {**row, "sentence": _none_because(scale, obstacles)}

        oldest = search.oldest_passed(threshold)
        adults = challenged(sides(cases, self.legal_age).adults, threshold, per_person=self.per_person)
        gate = (
            "The decision meets the target. It"
            if scale.gives == "decision"
            else f"A threshold of {exact(threshold)}"
        )
        sentences = [f"{gate} {self._passes(search, threshold)}."]
        if adults.n:
            sentences.append(f"It challenges {short_percent(adults.value)} of adults.")
        else:
            sentences.append("No adults show what it costs.")
        if declined:
            photos, answer = counted(declined, "photo"), ANSWER_COLUMNS[scale.gives]
            sentences.append(f"That leaves out {photos} at age {self.legal_age - 1} with no {answer}.")
        if threshold > for_oldest:
            lower = rules.younger_passed(threshold - 1 if scale.is_age else for_oldest)
            sentences.append(f"Younger minors rule out a lower one: {lower.reason}.")
        rates = {"oldest_rate": oldest.value, "oldest_high": oldest.high, "challenged_rate": adults.value}
        return {**row, **rates, "threshold": threshold, "sentence": " ".join(sentences)}

    def _passes(self, search: ThresholdSearch, threshold: float) -> str:
        """Such as `passes 2% of photos at age 17, at most 4.1%, from 300 people`."""
        rate, age = search.oldest_passed(threshold), self.legal_age - 1
        if self.tries:
            whom = f"people aged {age} in {tries_text(self.tries)}"
        elif self.per_person:
            whom = f"photos at age {age} with each person counted once"
        else:
            whom = f"photos at age {age}"
        people = counted_subjects(rate.subjects, search.rules.oldest["has_subject"])
        return (
            f"passes {short_percent(rate.value)} of {whom}{short_bound(rate.low, rate.high)}, from {people}"
        )

    def _oldest_not_stopped(self, cases: pd.DataFrame, search: ThresholdSearch, scale: Scale) -> str:
        needed, age, target = subjects_for_rate(self.target), self.legal_age - 1, short_percent(self.target)
        if scale.gives == "decision" and search.subjects:
            threshold = scale.threshold(None)
            if search.subjects >= needed or search.oldest_passed(threshold).value > self.target:
                reason = f"it {self._passes(search, threshold)}, and the target is at most {target}"
                return _none_because(scale, [reason])
        if self.tries:
            people = counted(search.subjects, "person", "people")
            have = f"{people} at age {age} with {counted(self.tries, 'photo')} or more"
        else:
            have = f"{counted_subjects(search.subjects, search.rules.oldest['has_subject'])} at age {age}"
        even = ", each with about as many photos" if search.subjects >= needed else ""
        reasons = [
            f"the study has {have}, and it takes at least {needed:,}{even} to show that at most {target} pass"
        ]
        if search.rules.oldest.empty and cases["age"].isna().any():
            reasons.append("ages given as ranges do not say who is that old")
        return _none_because(scale, reasons)

    def headline(self, request: Request, rows: pd.DataFrame) -> Iterator[str]:
        yield from rows["sentence"]

    def warnings(self, request: Request, rows: pd.DataFrame) -> Iterator[str]:
        yield from memorised(request)
        yield from other_age(request, self.legal_age)

    def notes(self, request: Request, rows: pd.DataFrame) -> Iterator[str]:
        for row in records(rows.head(1)):
            scale = request.scale()
            if not (self.by or is_missing(row["threshold"]) or scale.gives == "decision"):
                thresholds = (row["threshold"],)
                by_band = GateTable(
                    legal_age=self.legal_age, thresholds=thresholds, by="age_band", per_person=self.per_person
                )
                yield from challenged_by_age(by_band.frame_of(request), scale)
            if row["filters"]:
                yield f"This covers only photos with {row['filters']}."
            if row["excluded"]:
                yield f"It leaves out {counted(row['excluded'], 'excluded photo')}."


def _reasons(verdicts: Iterable[Verdict]) -> list[str]:
    return [verdict.reason for verdict in verdicts if not verdict.passed]


def _none_because(scale: Scale, reasons: list[str]) -> str:
    sentences = map(as_sentence, reasons)
    if scale.gives == "decision":
        return " ".join(["The decision is not shown to meet the target.", *sentences])
    return " ".join(["No threshold can be recommended.", *sentences])
