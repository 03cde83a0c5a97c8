"""The rules that any pass rests on: the audit is whole, and the estimates are real attempts at an age."""

import math
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass, field
from typing import NamedTuple

import pandas as pd

from ageaudit.engine.cases.answers import answer_of
from ageaudit.engine.cases.columns import column, column_names
from ageaudit.engine.cases.echoes import EchoDetector, is_own
from ageaudit.engine.cases.seen_before import sign_of_memorising
from ageaudit.engine.criteria import limits
from ageaudit.engine.errors import AuditError
from ageaudit.engine.stats.intervals import FEW_SUBJECTS
from ageaudit.engine.text import counted, printable

MOST_UNANSWERED = limits.MOST_UNANSWERED
FOR_THE_RECORD = ("excluded", "filters")
"""The rows of `selection_notes`, which are not limits."""
FROM_THE_ESTIMATE = ("estimate", "error", "absolute", "score", "decision")


class Verdict(NamedTuple):
    """One row of `check`. Where it fails, `reason` also says why no threshold is recommended."""

    check: str
    value: float
    limit: float
    passed: bool
    reason: str


@dataclass(frozen=True)
class Omissions:
    """What a provider's cases cannot show: the photos that are not among them, and stale answers."""

    pending: int = 0
    failed: int = 0
    not_asked: int = 0
    lost: Mapping[str, int] = field(default_factory=dict)
    """Labelled photos whose file cannot be used, by outcome."""
    ambiguous: Mapping[str, int] = field(default_factory=dict)
    """Photos whose label cannot be tied to one age and one face, by outcome."""
    changed: Sequence[str] = ()
    """The provider's files that are no longer as they were when it answered."""
    changed_labels: int = 0
    """The label tables that have changed since they were last read."""
    excluded: int = 0
    filters: Sequence[str] = ()


NO_OMISSIONS = Omissions()


def valid_share(limit: float, what: str) -> float:
    if not 0 <= limit <= 1:
        raise AuditError(f"The limit on {what} cannot be {limit:g}.", "Give a share from 0 to 1: 5% is 0.05.")
    return limit


def study_verdicts(all_cases: pd.DataFrame, omissions: Omissions, max_unanswered: float) -> Iterator[Verdict]:
    """The rules that are judged on the whole study, whatever the filters."""
    yield from _unfinished(omissions)
    yield _lost(omissions.lost)
    if omissions.ambiguous:
        yield _ambiguous(omissions.ambiguous, len(all_cases), max_unanswered)
    if all_cases["estimate"].max() <= 1 and all_cases["age_low"].max() >= 2:
        reason = (
            "no estimate is over 1, so these are decisions or scores; give ages in years, "
            "or import them with --decision or --score"
        )
        yield Verdict("estimates_are_ages", all_cases["estimate"].max(), 1, False, reason)
    if sign := sign_of_memorising(all_cases):
        yield Verdict("seen_before", 1, 0, False, sign)
    else:
        yield Verdict("seen_before", 0, 0, True, "no sign that the provider has memorised the photos")


def _unfinished(omissions: Omissions) -> Iterator[Verdict]:
    pending, failed, not_asked = omissions.pending, omissions.failed, omissions.not_asked
    reason = f"{counted(pending, 'photo')} still to be measured or asked about"
    yield Verdict("pending", pending, 0, pending == 0, reason)
    if failed:
        reason = (
            f"measuring or asking failed for {counted(failed, 'photo')}; "
            "use `ageaudit run --retry-failed`, or `ageaudit exclude` with a reason"
        )
        yield Verdict("failed", failed, 0, False, reason)
    if not_asked:
        reason = f"this earlier version never saw {counted(not_asked, 'photo')}; judge the current one"
        yield Verdict("not_asked", not_asked, 0, False, reason)
    if omissions.changed:
        files = ", ".join(omissions.changed)
        reason = f"{files} changed after these answers were given; `ageaudit run` asks again"
        yield Verdict("unchanged", len(omissions.changed), 0, False, reason)
    if omissions.changed_labels:
        changed = counted(omissions.changed_labels, "label table")
        reason = f"{changed} changed since the `ageaudit run` or `import` that read it; repeat that"
        yield Verdict("labels_unchanged", omissions.changed_labels, 0, False, reason)


def _lost(lost: Mapping[str, int]) -> Verdict:
    count = sum(lost.values())
    if not count:
        return Verdict("lost_photos", 0, 0, True, "no labelled photo is missing or unreadable")
    reason = (
        f"{counted(count, 'labelled photo')} cannot be used ({_by_outcome(lost)}); restore each file that "
        "`ageaudit status --left-out` lists, or use `ageaudit exclude` with a reason"
    )
    return Verdict("lost_photos", count, 0, False, reason)


def _ambiguous(ambiguous: Mapping[str, int], usable: int, limit: float) -> Verdict:
    count = sum(ambiguous.values())
    share = count / (count + usable)
    reason = (
        f"{count:,} of {counted(count + usable, 'photo')} left out for an unclear age or face "
        f"({_by_outcome(ambiguous)})"
    )
    if share > limit:
        reason += "; correct the labels, or use `ageaudit exclude` with a reason"
    return Verdict("ambiguous", share, limit, share <= limit, reason)


def _by_outcome(counts: Mapping[str, int]) -> str:
    return ", ".join(f"{count:,} {outcome}" for outcome, count in counts.items())


def selection_notes(omissions: Omissions) -> Iterator[Verdict]:
    """Rows that always pass. They put on record what the user chose to leave out."""
    if omissions.excluded:
        reason = f"{counted(omissions.excluded, 'photo')} left out with `ageaudit exclude`"
        yield Verdict("excluded", omissions.excluded, math.nan, True, reason)
    if omissions.filters:
        reason = f"only photos with {' and '.join(omissions.filters)}"
        yield Verdict("filters", len(omissions.filters), math.nan, True, reason)


def circular_choice(all_cases: pd.DataFrame, provider: str, names: Sequence[str]) -> str | None:
    """Why choosing photos by one of these attributes would let the provider pick its own test, if so."""
    for name in names:
        if name in FROM_THE_ESTIMATE:
            return f"choosing photos by `{name}` would hide the very errors that are being judged"
        if name not in all_cases or "." not in name:
            continue
        if is_own(name, provider):
            return f"the provider reports `{printable(name)}` itself, so it would be choosing its own test"
        is_echo = EchoDetector(all_cases.assign(estimate=answer_of(all_cases)))
        for level in column_names(all_cases[[name]]):
            values = column(all_cases, level)
            if is_echo(values) or _settles_the_decision(values, all_cases):
                return f"`{printable(name)}` is worked out from the estimate or the error"
    return None


def _settles_the_decision(values: pd.Series, cases: pd.DataFrame) -> bool:
    """Whether one cut in these values gives every decision, as a cut in the score behind it would."""
    if "decision" not in cases:
        return False
    yes, no = (values[cases["decision"] == decision].dropna() for decision in (1, 0))
    return min(len(yes), len(no)) >= FEW_SUBJECTS and (yes.min() > no.max() or no.min() > yes.max())
