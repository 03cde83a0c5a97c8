"""The threshold to recommend: the lowest at which `check` would pass."""

import math
from collections.abc import Iterable, Iterator
from dataclasses import dataclass

import pandas as pd

from ageaudit.engine.cases.frame import counted_subjects
from ageaudit.engine.cases.groups import parts
from ageaudit.engine.cases.minors import LEGAL_AGE, challenged, oldest_minors, passed, sides
from ageaudit.engine.cells import number, text
from ageaudit.engine.errors import AuditError
from ageaudit.engine.export import records
from ageaudit.engine.stats.intervals import subjects_for_rate
from ageaudit.engine.tables.shared.caveats import memorised
from ageaudit.engine.tables.shared.gate_rules import GateRules, unanswered_verdicts
from ageaudit.engine.tables.shared.omissions import circular_selection, omissions_of
from ageaudit.engine.tables.shared.request import Request
from ageaudit.engine.tables.shared.sentences import short_percent
from ageaudit.engine.tables.shared.table import ProviderTable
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


@dataclass(frozen=True, kw_only=True)
class SafeThresholdTable(ProviderTable):
    """The lowest whole threshold, from the legal age up, at which `check` passes.

    Args:
        legal_age: The age of adulthood.
        target: The share of minors that may pass, at any one age.
        max_unanswered: The share of photos that may lack an estimate, or have an unclear age or face.
        by: Give a row for each group of `skin_tone` or an attribute.
    """

    legal_age: int = LEGAL_AGE
    target: float = 0.05
    max_unanswered: float = MOST_UNANSWERED
    by: str | None = None

    keys = ("provider", *COLUMNS, "seen_before", "excluded", "filters")
    columns = (text("group"), number("threshold"), text("sentence", "Finding"))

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
        if not 0 < self.target < 1:
            raise AuditError(
                f"The target rate cannot be {self.target:g}.", "Give a share between 0 and 1, such as 0.05."
            )
        if self.by == "age":
            raise AuditError("A threshold is judged at one age.", "Split by an attribute, or by skin_tone.")
        valid_share(self.max_unanswered, "photos with no estimate")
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
            rules = GateRules(part, all_cases, self.legal_age, self.target)
            # The last of these rules is the one about the narrowest group, which says the most.
            row = _recommended(part, rules, obstacles + declined[-1:])
            if self.by:
                row["sentence"] = f"{self.by} {name}: {row['sentence']}"
            rows.append({"group": name, **row})
        return pd.DataFrame(rows, columns=COLUMNS).assign(
            seen_before=not study["seen_before"].passed,
            excluded=omissions.excluded,
            filters=" and ".join(omissions.filters) or None,
        )

    def headline(self, request: Request, rows: pd.DataFrame) -> Iterator[str]:
        yield from rows["sentence"]

    def warnings(self, request: Request, rows: pd.DataFrame) -> Iterator[str]:
        yield from memorised(request)

    def notes(self, request: Request, rows: pd.DataFrame) -> Iterator[str]:
        for row in records(rows.head(1)):
            if row["filters"]:
                yield f"This covers only photos with {row['filters']}."
            if row["excluded"]:
                yield f"It leaves out {counted(row['excluded'], 'excluded photo')}."


def _reasons(verdicts: Iterable[Verdict]) -> list[str]:
    return [verdict.reason for verdict in verdicts if not verdict.passed]


def _recommended(cases: pd.DataFrame, rules: GateRules, obstacles: list[str]) -> dict[str, object]:
    age = rules.legal_age - 1
    subjects = rules.oldest["subject"].nunique()
    declined = len(oldest_minors(cases, rules.legal_age)) - len(rules.oldest)
    row = {
        "target": rules.limit,
        "age": age,
        "subjects": subjects,
        "subjects_needed": subjects_for_rate(rules.limit),
        "no_estimate": declined,
    }
    if obstacles:
        return {**row, "sentence": _none_because(obstacles)}
    for_oldest = _lowest_for_oldest(rules)
    if for_oldest is None:
        return {**row, "sentence": _too_few(cases, rules, subjects)}
    threshold = for_oldest
    while not rules.younger_passed(threshold).passed:
        threshold += 1
    if obstacles := _reasons(rules.verdicts(threshold)):
        return {**row, "sentence": _none_because([f"stopping minors takes {threshold}", *obstacles])}
    oldest = passed(rules.oldest, threshold)
    adults = challenged(sides(cases, rules.legal_age).adults, threshold)
    people = counted_subjects(subjects, rules.oldest["has_subject"])
    sentences = [
        f"A threshold of {threshold} passes {short_percent(oldest.value)} of photos at age {age}, "
        f"at most {short_percent(oldest.high)}, from {people}.",
        f"It challenges {short_percent(adults.value)} of adults."
        if adults.n
        else "No adults show what it costs.",
    ]
    if declined:
        sentences.append(f"That leaves out {counted(declined, 'photo')} at age {age} with no estimate.")
    if threshold > for_oldest:
        sentences.append(
            f"Younger minors rule out a lower one: {rules.younger_passed(threshold - 1).reason}."
        )
    rates = {"oldest_rate": oldest.value, "oldest_high": oldest.high, "challenged_rate": adults.value}
    return {**row, **rates, "threshold": threshold, "sentence": " ".join(sentences)}


def _lowest_for_oldest(rules: GateRules) -> int | None:
    """The rule must hold at every higher threshold too, so that trying many does not add to the risk."""
    if rules.oldest.empty:
        return None
    highest = max(math.floor(rules.oldest["estimate"].max()) + 1, rules.legal_age)
    lowest = None
    for threshold in range(highest, rules.legal_age - 1, -1):
        if not rules.minors_passed(threshold).passed:
            break
        lowest = threshold
    return lowest


def _none_because(reasons: list[str]) -> str:
    sentences = [f"{reason[0].upper()}{reason[1:].removesuffix('.')}." for reason in reasons]
    return " ".join(["No threshold can be recommended.", *sentences])


def _too_few(cases: pd.DataFrame, rules: GateRules, subjects: int) -> str:
    needed = subjects_for_rate(rules.limit)
    even = ", each with about as many photos" if subjects >= needed else ""
    have = counted_subjects(subjects, rules.oldest["has_subject"])
    sentence = (
        f"No threshold can be recommended from {have} at age {rules.legal_age - 1}: showing that "
        f"at most {short_percent(rules.limit)} are passed takes at least {needed:,}{even}."
    )
    if not subjects and cases["age"].isna().any():
        sentence += " Ages given as ranges do not say who is that old."
    return sentence
