"""A pass or fail for pipelines. What the data cannot show does not pass."""

import math
from collections.abc import Iterator
from dataclasses import dataclass

import pandas as pd

from ageaudit.engine.cases.answers import Scale, scale_of
from ageaudit.engine.cases.frame import answered, counted_subjects
from ageaudit.engine.cases.minors import LEGAL_AGE
from ageaudit.engine.cells import Column, number, plain, text
from ageaudit.engine.criteria import Limit
from ageaudit.engine.criteria.measuring import interval_outcome, measure_level, outcome_of
from ageaudit.engine.criteria.wording import TOO_CLOSE
from ageaudit.engine.errors import AuditError
from ageaudit.engine.reading.reader import View
from ageaudit.engine.tables.shared.gate_rules import GateRules, unanswered_verdicts
from ageaudit.engine.tables.shared.omissions import edits_note, omissions_of, refuse_circular
from ageaudit.engine.tables.shared.request import Request
from ageaudit.engine.tables.shared.table import ProviderTable
from ageaudit.engine.tables.shared.titles import in_words
from ageaudit.engine.tables.shared.verdicts import (
    FOR_THE_RECORD,
    MOST_UNANSWERED,
    NO_OMISSIONS,
    Omissions,
    Verdict,
    selection_notes,
    study_verdicts,
    valid_share,
)
from ageaudit.engine.text import counted

_NOTE = Column("reason", "Note", lambda row: in_words(plain(row["reason"])), numeric=False)


@dataclass(frozen=True, kw_only=True)
class CheckTable(ProviderTable):
    """A pass or fail for pipelines: a row for each limit, with `passed`. Nothing passes on no data.

    Args:
        max_mae: The upper bound allowed for the MAE, in years.
        threshold: The gate's threshold: an age, or a score. A provider that gives a decision needs none.
        max_minors_passed: The upper bound allowed for the oldest minors, and the rate for each younger age.
        max_unanswered: The share of photos that may lack an estimate, or have an unclear age or face.
        legal_age: The age of adulthood.
    """

    max_mae: float | None = None
    threshold: float | None = None
    max_minors_passed: float | None = None
    max_unanswered: float = MOST_UNANSWERED
    legal_age: int = LEGAL_AGE

    keys = ("provider", *Verdict._fields)
    columns = (text("check"), number("value"), number("limit"), text("passed"), _NOTE)

    needs_ages = False

    def providers(self, request: Request) -> list[str]:
        """A provider that has not been asked yet must fail, so it is not left out."""
        return request.reader.read(lambda view: view.providers(request.named, unasked=True))

    def frame_of(self, request: Request) -> pd.DataFrame:
        name, selection = request.provider, request.selection

        def judge(view: View) -> pd.DataFrame:
            refuse_circular(view, name, selection)
            cases, omissions = view.cases(name, selection, []), omissions_of(view, name, selection)
            return self.rows(cases, all_cases=view.cases(name, {}, []), omissions=omissions)

        return request.reader.read(judge)

    def rows(
        self,
        cases: pd.DataFrame,
        *,
        all_cases: pd.DataFrame | None = None,
        omissions: Omissions = NO_OMISSIONS,
    ) -> pd.DataFrame:
        """Where `cases` are filtered, `all_cases` are the provider's cases before that."""
        all_cases = cases if all_cases is None else all_cases
        scale, as_gate = scale_of(all_cases), self.max_minors_passed is not None
        has_threshold = self.threshold is not None or (as_gate and scale.gives == "decision")
        if has_threshold != as_gate:
            raise AuditError(
                "A threshold and a limit on minors passed go together.",
                "Give both, such as --threshold 25 --max-minors-passed 0.05.",
            )
        valid_share(self.max_unanswered, "photos with no estimate")
        verdicts = [
            *study_verdicts(all_cases, omissions, self.max_unanswered),
            *selection_notes(omissions),
            *unanswered_verdicts(cases, self.max_unanswered, self.legal_age, as_gate=as_gate),
        ]
        if self.max_mae is not None:
            verdicts.append(_mae(answered(cases), self.max_mae, scale))
        if self.max_minors_passed is not None:
            rules = GateRules(
                cases, all_cases, self.legal_age, valid_share(self.max_minors_passed, "minors passed")
            )
            verdicts += rules.verdicts(scale.threshold(self.threshold))
        return pd.DataFrame(verdicts)

    def headline(self, request: Request, rows: pd.DataFrame) -> Iterator[str]:
        limits = rows[~rows["check"].isin(FOR_THE_RECORD)]
        if self.fails(rows):
            yield f"Fails {(~limits['passed']).sum()} of {len(limits)} limits."
        elif self.max_mae is None and self.max_minors_passed is None:
            yield "No limit on the error is set."
        else:
            yield f"Passes all {len(limits)} limits."

    def notes(self, request: Request, rows: pd.DataFrame) -> Iterator[str]:
        yield from edits_note(request.reader.study)

    def fails(self, rows: pd.DataFrame) -> bool:
        return not rows["passed"].all()


def _mae(cases: pd.DataFrame, limit: float, scale: Scale) -> Verdict:
    """The upper bound of the MAE's interval is within the limit."""
    if not 0 <= limit < math.inf:
        raise AuditError(f"The limit on the MAE cannot be {limit:g}.", "Give 0 or more years.")
    if not scale.is_age:
        reason = f"an MAE needs ages, and the provider gives only {scale.description}"
        return Verdict("mae", math.nan, limit, False, reason)
    if cases.empty:
        return Verdict("mae", math.nan, limit, False, "no photo has an estimate")
    as_in_a_file = Limit(metric="mae", max=limit)
    mae = measure_level(as_in_a_file, cases)
    found = f"an MAE of {mae.value:.2f} over {counted(mae.n, 'photo')}"
    if cases["age"].isna().any():
        found = (
            f"an MAE between {mae.least:.2f} and {mae.most:.2f} over {counted(mae.n, 'photo')} "
            "with ages given as ranges"
        )
    if mae.subjects_short:
        needed = counted_subjects(mae.subjects + mae.subjects_short, cases["has_subject"])
        return Verdict("mae", math.nan, limit, False, f"{found}; an upper bound takes at least {needed}")
    if math.isnan(mae.high):
        return Verdict("mae", math.nan, limit, False, f"{found}; {mae.reason}")
    outcome, reason = outcome_of(as_in_a_file, mae), f"the upper bound of {found}"
    if outcome != interval_outcome(as_in_a_file, mae):
        reason += f"; {TOO_CLOSE}"
    return Verdict("mae", mae.high, limit, outcome == "pass", reason)
