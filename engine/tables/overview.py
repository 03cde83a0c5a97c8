"""The answer in a few sentences: what a newcomer should read first, each taken from the table behind it."""

from collections.abc import Iterator
from dataclasses import dataclass
from typing import Literal, NamedTuple

import pandas as pd

from ageaudit.engine.cases.answers import usual_threshold
from ageaudit.engine.cases.minors import LEGAL_AGE, minor_ages
from ageaudit.engine.cells import Row, exact, is_missing, is_vague_share, text
from ageaudit.engine.criteria import Criteria
from ageaudit.engine.criteria.wording import as_sentence
from ageaudit.engine.export import records
from ageaudit.engine.reading.reader import View
from ageaudit.engine.tables.accuracy import AccuracyTable
from ageaudit.engine.tables.criteria import CriteriaTable, overall_verdict, what_is_limited
from ageaudit.engine.tables.findings import FindingsTable
from ageaudit.engine.tables.gate import GateTable
from ageaudit.engine.tables.shared.caveats import other_age
from ageaudit.engine.tables.shared.omissions import omissions_of
from ageaudit.engine.tables.shared.request import Request
from ageaudit.engine.tables.shared.table import ProviderTable
from ageaudit.engine.tables.shared.verdicts import MOST_UNANSWERED, study_verdicts
from ageaudit.engine.text import counted

MOST_FINDINGS = 3
FEW_MINORS = 30
"""Under this many minors, the overview says that its figures are rough."""
MANY_PASSED = 0.05
"""The share of minors passed from which that line is marked as bad news. It is no verdict."""

Tone = Literal["good", "bad", "warning", "plain"]
_TONES: dict[str, Tone] = {"pass": "good", "fail": "bad", "not_shown": "warning"}


class Line(NamedTuple):
    topic: str
    sentence: str
    tone: Tone = "plain"
    attribute: str | None = None
    shape: str | None = None
    ages: str | None = None
    threshold: float | None = None
    check: str | None = None
    command: str | None = None
    brief: str | None = None


@dataclass(frozen=True, kw_only=True)
class OverviewTable(ProviderTable):
    """The main results as plain sentences, in reading order.

    `topic` is `verdict`, `minors_passed`, `adults_challenged`, `error`, `finding`, `doubt` or `next`. `tone`
    is `good`, `bad`, `warning` or `plain`. The other keys say where a sentence's evidence is: the `attribute`
    and `shape` of a finding, the `ages` and `threshold` that it is about, the rule of `check` behind a doubt,
    and the `command` that shows more. `brief` is the sentence without its intervals and caveats.

    Args:
        legal_age: The age of adulthood. A criteria file's own counts first.
        threshold: By default that of the criteria file, or else the legal age.
        criteria: A criteria file, for a verdict.
    """

    legal_age: int = LEGAL_AGE
    threshold: float | None = None
    criteria: Criteria | None = None

    keys = ("provider", *Line._fields)
    columns = (text("sentence", "Overview"),)
    needs_ages = False

    @property
    def _legal_age(self) -> int:
        return self.criteria.legal_age if self.criteria else self.legal_age

    def frame_of(self, request: Request) -> pd.DataFrame:
        threshold = self._threshold(request)
        [gate] = records(GateTable(legal_age=self._legal_age, thresholds=(threshold,)).frame_of(request))
        # Minors are what matters, so adults are covered only where there are no minors.
        ages = minor_ages(self._legal_age, request.ages) if gate["minors"] else request.ages
        lead = Request(request.reader, request.named, ages, request.where)
        whose = "minors" if gate["minors"] else "these photos"
        findings = list(self._findings(lead, threshold))
        lines = [
            *self._verdict(request),
            *self._gate(request, gate, threshold),
            *(_error(lead, whose) if request.scale().is_age else ()),
            *findings,
            *self._doubts(request, gate),
            self._next(has_findings=any(line.attribute for line in findings)),
        ]
        lines = [line._replace(brief=line.brief or line.sentence) for line in lines]
        return pd.DataFrame(lines).astype({"threshold": float})

    def _threshold(self, request: Request) -> float:
        scale = request.scale()
        given = self.criteria.threshold if self.threshold is None and self.criteria else self.threshold
        if scale.gives == "decision":
            return scale.threshold(None)
        if given is not None or scale.is_age:
            return scale.threshold(self._legal_age if given is None else given)
        return request.reader.read(
            lambda view: usual_threshold(view.cases(request.provider, {}, []), self._legal_age)
        )

    def _verdict(self, request: Request) -> Iterator[Line]:
        if self.criteria:
            table = CriteriaTable(criteria=self.criteria)
            rows = table.frame_of(request)
            sentence = " ".join([*table.headline(request, rows), *_broken_limit(rows)])
            yield Line("verdict", sentence, _TONES[overall_verdict(rows)], command="check")

    def _gate(self, request: Request, gate: Row, threshold: float) -> Iterator[Line]:
        scale = request.scale()
        if scale.gives == "decision":
            passed, challenged = "are let through", "are refused"
        elif scale.gives == "score":
            passed, challenged = f"score {exact(threshold)} or more", "score less"
        elif threshold == self._legal_age:
            passed, challenged = "are taken for adults", "are taken for minors"
        else:
            passed, challenged = f"pass as {threshold:g} or over", f"are taken for under {threshold:g}"
        if gate["minors"]:
            sentence, brief = _share(gate, "passed", f"of minors {passed}", "minors_passed", "minors")
            tone: Tone = "bad" if gate["passed_rate"] > MANY_PASSED else "plain"
            yield Line("minors_passed", sentence, tone, threshold=threshold, command="gate", brief=brief)
        if gate["adults"]:
            sentence, brief = _share(
                gate, "challenged", f"of adults {challenged}", "adults_challenged", "adults"
            )
            yield Line("adults_challenged", sentence, threshold=threshold, command="gate", brief=brief)

    def _findings(self, request: Request, threshold: float) -> Iterator[Line]:
        is_age = request.scale().is_age
        table = FindingsTable(legal_age=self._legal_age, threshold=None if is_age else threshold)
        rows = table.frame_of(request)
        # That a provider errs when it is unsure of itself is no news.
        leads = rows[rows["leads"] & ~rows["own"]]
        about = Line("finding", "", ages=request.ages, threshold=table.threshold, command="findings")
        for row in records(leads.head(MOST_FINDINGS)):
            yield about._replace(
                sentence=row["sentence"], brief=row["claim"], attribute=row["attribute"], shape=row["shape"]
            )
        if leads.empty and len(rows):
            outcome = "a larger error" if is_age else "minors getting through"
            tested = rows["attribute"].nunique()
            if tested == 1:
                sentence = f"The one thing tested is not shown to go with {outcome}."
            else:
                sentence = f"None of the {tested:,} things tested is shown to go with {outcome}."
            if (rows["verdict"] == "unclear").mean() > 0.5:
                sentence += f" {'There' if tested == 1 else 'For most, there'} are too few photos to tell."
            yield about._replace(sentence=sentence)

    def _doubts(self, request: Request, gate: Row) -> Iterator[Line]:
        name = request.provider
        omissions = request.reader.read(lambda view: omissions_of(view, name, request.selection))

        def broken(view: View) -> pd.DataFrame:
            verdicts = pd.DataFrame(study_verdicts(view.cases(name, {}, []), omissions, MOST_UNANSWERED))
            return verdicts.loc[~verdicts["passed"], ["check", "reason"]]

        for row in records(request.cached(("doubts", omissions), broken)):
            yield Line("doubt", as_sentence(row["reason"]), "warning", check=row["check"], command="check")
        for sentence in other_age(request, self._legal_age):
            yield Line("doubt", sentence, "warning", command="gate")
        asked = gate["minors"] + gate["adults"] + gate["straddling"] + gate["no_estimate"]
        if gate["no_estimate"] > MOST_UNANSWERED * asked:
            sentence = (
                f"{gate['no_estimate']:,} of {counted(asked, 'photo')} got no answer, and are left out."
            )
            yield Line("doubt", sentence, "warning", check="unanswered", command="status --left-out")
        if not gate["minors"]:
            yield Line(
                "doubt", "No minor has an answer here, so this says nothing about children.", "warning"
            )
        elif gate["minor_subjects"] < FEW_MINORS:
            sentence = (
                f"These figures are rough: they rest on only {counted(gate['minor_subjects'], 'minor')}."
            )
            yield Line("doubt", sentence, "warning", command="coverage")

    def _next(self, *, has_findings: bool) -> Line:
        if self.criteria:
            return Line("next", "Write the report, for the lab to sign.", command="report")
        if has_findings:
            return Line(
                "next", "Look at the photos behind a finding before you trust it.", command="findings"
            )
        return Line("next", "See which threshold keeps minors out, and what it costs adults.", command="gate")


def _broken_limit(rows: pd.DataFrame) -> Iterator[str]:
    """A failure says what failed. The first is enough here, since `check` lists them all."""
    failed = rows[rows["verdict"] == "fail"]
    for row in records(failed.head(1)):
        yield f"{'Broken' if len(failed) == 1 else 'First broken'}: {what_is_limited(row)}."


def _share(gate: Row, prefix: str, what: str, count: str, total: str) -> tuple[str, str]:
    """Such as `17% of minors pass (likely 14% to 21%): 93 of 549 photos.`, and that without its interval."""
    low, high = gate[f"{prefix}_low"], gate[f"{prefix}_high"]
    likely = "" if is_vague_share(low, high) else f" (likely {_percent(low)} to {_percent(high)})"
    photos = f"{gate[count]:,} of {counted(gate[total], 'photo')}"
    share = f"{_percent(gate[f'{prefix}_rate'])} {what}"
    return f"{share}{likely}: {photos}.", f"{share}: {photos}."


def _percent(share: float) -> str:
    """Whole numbers, but a rare event never rounds to none, nor a common one to all."""
    if 0 < share < 0.0005 or 0.9995 <= share < 1:
        return "under 0.1%" if share < 0.5 else "over 99.9%"
    return f"{share:.1%}" if 0 < share < 0.1 or 0.99 < share < 1 else f"{share:.0%}"


def _error(request: Request, whose: str) -> Iterator[Line]:
    for row in records(AccuracyTable().frame_of(request)):
        if not row["n"]:
            continue
        size = f"{'at least ' if row['lower_bound'] else ''}{row['mae']:.1f} years"
        start, likely, end = f"Estimates for {whose} are {size} off on average", "", "."
        if not is_missing(row["mae_low"]):
            likely = f" (MAE, likely {row['mae_low']:.1f} to {row['mae_high']:.1f})"
        if not is_missing(row["bias_low"]) and (row["bias_low"] > 0 or row["bias_high"] < 0):
            lean = f"{abs(row['bias']):.1f} years too {'old' if row['bias'] > 0 else 'young'}"
            end = f", and lean {lean}." if abs(row["bias"]) >= 0.05 else "."
        yield Line("error", start + likely + end, ages=request.ages, command="accuracy", brief=start + end)
